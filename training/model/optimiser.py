"""Muon for the convolution kernels, and AdamW for the other parameters.

PyTorch's Muon always computes in bfloat16, which takes seconds on a CPU that must emulate it.
"""

from collections.abc import Callable
from math import sqrt
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _KERNEL_DECAY, _OTHER_DECAY = 0.95, 0.1, 0.01
# From K. Jordan and others, "Muon" (2024).
_NEWTON_SCHULZ_COEFFICIENTS, _NEWTON_SCHULZ_STEPS = (3.4445, -4.7750, 2.0315), 5
_UPDATE_RMS = 0.2  # AdamW's usual value, so that both share one learning rate


def orthogonalise(matrix: Tensor) -> Tensor:
    """Move every singular value to about 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    dtype = torch.bfloat16 if matrix.is_cuda else torch.float32
    x: Tensor = (matrix / (matrix.norm() + 1e-7)).to(dtype)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.T
        x = x.addmm(gram.addmm(gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x


class MuonAndAdam(torch.optim.AdamW):
    def __init__(self, kernels: list[Any], others: list[Any]) -> None:
        groups = [{"params": others}, {"params": kernels}]
        super().__init__(groups, weight_decay=_OTHER_DECAY, fused=True)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss, group = closure and closure(), self.param_groups[1]
        with torch.no_grad():
            for kernel in group["params"]:
                if kernel.grad is not None:
                    self._update_kernel(kernel, group["lr"])
                    kernel.grad = None  # AdamW skips a parameter without a gradient
        super().step()
        return loss

    def _update_kernel(self, kernel: Any, learning_rate: float) -> None:
        state = self.state[kernel]
        if not state:  # AdamW expects a step count when it loads a checkpoint
            state |= {"step": torch.zeros(()), "momentum": torch.zeros_like(kernel)}
        momentum = state["momentum"].lerp_(kernel.grad, 1 - _MOMENTUM)
        update = orthogonalise(kernel.grad.lerp(momentum, _MOMENTUM).flatten(1))
        step_size = learning_rate * _UPDATE_RMS * sqrt(max(update.shape))
        kernel.mul_(1 - learning_rate * _KERNEL_DECAY)
        kernel.sub_(update.reshape(kernel.shape), alpha=step_size)
