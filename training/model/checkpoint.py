"""Load an exported model back into PyTorch, so that its file is also its checkpoint."""

import json
from pathlib import Path

import torch
from torch import Tensor, nn

from earshot_core.common.errors import EarshotError
from earshot_core.hearing.model import METADATA_KEY, SoundModel
from earshot_core.hearing.onnx_file import read_graph

from .network import DEFAULT_CHANNELS, Network
from .outputs import OUTPUTS

_KERNEL_RMS = 0.08  # about where the optimiser holds them, so that its steps are of the usual size


@torch.no_grad()
def load_network(path: Path, log_mel: Tensor) -> Network:
    """Export folded each batch norm into its convolution. Refit the norms to `log_mel`."""
    known, graph = SoundModel(path).outputs, read_graph(path.read_bytes())
    saved = [
        [torch.tensor(graph.constants.get(name, ())) for name in node.inputs[1:]]
        for node in graph.nodes
        if node.operator == "Conv"
    ]
    channels = [len(weights[0]) for weights in saved[: len(DEFAULT_CHANNELS)]]
    error = EarshotError(f"{path} is not an unquantised network from `scripts/train model`.")
    if len(channels) < len(DEFAULT_CHANNELS) or not all(channels):
        raise error
    network = Network(channels).eval()
    blocks = [*(layer.layers for layer in network.spectral), network.collapse]
    blocks += [layer.layers for layer in network.temporal]
    shapes = [block.get_parameter("0.weight").shape for block in blocks]
    if (
        len(saved) <= len(blocks)
        or [weights[0].shape for weights in saved[: len(blocks)]] != shapes
    ):
        raise error
    hooks = [
        _unfold_batch_norm(block, *weights) for block, weights in zip(blocks, saved, strict=False)
    ]
    network(log_mel)
    for hook in hooks:
        hook.remove()
    weight, bias = saved[len(blocks)]
    offsets = json.loads(graph.metadata[METADATA_KEY]).get("offsets", [])
    bias[: len(offsets)] -= torch.tensor(offsets)
    rows = [OUTPUTS.index(name) for name in known]
    network.classify.weight[rows], network.classify.get_parameter("bias")[rows] = weight, bias
    embedding = [
        weights
        for weights in saved[len(blocks) + 1 :]
        if weights[0].shape == network.embed.weight.shape
    ]
    if embedding:
        network.embed.load_state_dict(dict(zip(("weight", "bias"), embedding[0], strict=True)))
    return network.train()


def _unfold_batch_norm(
    block: nn.Sequential, weight: Tensor, bias: Tensor
) -> torch.utils.hooks.RemovableHandle:
    scale = weight.square().mean((1, 2, 3)).sqrt().clamp(min=1e-8) / _KERNEL_RMS
    block.get_parameter("0.weight").copy_(weight / scale[:, None, None, None])

    def fit(norm: nn.Module, inputs: tuple[Tensor]) -> None:
        variance, mean = torch.var_mean(inputs[0], (0, 2, 3))
        norm.get_buffer("running_mean").copy_(mean)
        norm.get_buffer("running_var").copy_(variance)
        norm.get_parameter("weight").copy_(scale * (variance + 1e-5).sqrt())
        norm.get_parameter("bias").copy_(bias + scale * mean)

    return block[1].register_forward_pre_hook(fit)
