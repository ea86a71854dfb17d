"""Logistic regression over named features."""

from dataclasses import dataclass
from math import exp
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Evidence = dict[str, float]
"""Named features, each from 0 to about 1."""
Array = NDArray[np.float64]
_MAX_ITERATIONS = 200
_TOLERANCE = 1e-10


@dataclass(frozen=True)
class Logistic:
    bias: float
    weights: dict[str, float]

    def explain(self, evidence: Evidence) -> tuple[float, dict[str, float]]:
        """Return the probability, and each feature's contribution to the log-odds."""
        contributions = {
            name: self.weights[name] * value for name, value in evidence.items() if value
        }
        return 1 / (1 + exp(-self.bias - sum(contributions.values()))), contributions

    def predict(self, evidence: Evidence) -> float:
        return self.explain(evidence)[0]

    def get_log_odds(self, rows: Array) -> Array:
        """The columns are in the order of `weights`."""
        return np.asarray(self.bias + rows @ list(self.weights.values()))

    def get_loss(self, rows: Array, truth: NDArray[np.bool_], sample_weights: ArrayLike) -> float:
        return _get_cross_entropy(self.get_log_odds(rows), truth, sample_weights)

    def fit(
        self,
        rows: Array,
        truth: NDArray[np.bool_],
        sample_weights: ArrayLike = 1.0,
        *,
        l2_penalty: ArrayLike = 1.0,
        bias_l2_penalty: float = 0.0,
    ) -> Self:
        """Newton's method, with each weight held to this model's by a Gaussian prior.

        The prior is why it converges where the classes can be separated. From zero weights,
        `l2_penalty` is scikit-learn's 1/C.
        """
        design = np.column_stack([np.ones(len(rows)), rows])
        # Products of raw readings span twenty orders of magnitude.
        scale = np.abs(design).max(0, initial=1)
        design /= scale
        penalty = np.append(bias_l2_penalty, np.broadcast_to(l2_penalty, rows.shape[1])) / scale**2
        theta = prior = np.array([self.bias, *self.weights.values()]) * scale

        def get_cost(values: Array) -> float:
            return (
                _get_cross_entropy(design @ values, truth, sample_weights)
                + float(penalty @ (values - prior) ** 2) / 2
            )

        best = get_cost(theta)
        for _ in range(_MAX_ITERATIONS):
            predicted = (1 + np.tanh(design @ theta / 2)) / 2
            gradient = design.T @ ((predicted - truth) * sample_weights) + penalty * (theta - prior)
            hessian = (
                design.T * (predicted * (1 - predicted) * sample_weights)
            ) @ design + np.diag(penalty)
            step = np.linalg.lstsq(hessian, gradient)[0]
            while (cost := get_cost(theta - step)) > best:
                step /= 2
            theta, gain, best = theta - step, best - cost, cost
            if gain <= _TOLERANCE * (1 + best):
                break
        bias, *weights = (theta / scale).tolist()
        return type(self)(bias, dict(zip(self.weights, weights, strict=True)))


def _get_cross_entropy(
    log_odds: Array, truth: NDArray[np.bool_], sample_weights: ArrayLike
) -> float:
    margin = np.where(truth, -log_odds, log_odds)
    return float(
        ((np.maximum(margin, 0) + np.log1p(np.exp(-np.abs(margin)))) * sample_weights).sum()
    )
