"""The comparison as Markdown: our figures beside the paper's, and a verdict on each claim."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import stats

from model_tools.metrics import NAMES
from model_tools.table import markdown

_BEST = "Balanced two thresholds + MixStyle"
_PAPER = {
    "MT": (0.369, 0.581, 0.720),
    "CMT": (0.297, 0.600, 0.689),
    "Two thresholds, unbalanced": (0.369, 0.543, 0.661),
    "Two thresholds, balanced": (0.368, 0.621, 0.699),
    "MT + MixStyle": (0.375, 0.581, 0.709),
    "MT + CNN MixStyle": (0.373, 0.596, 0.745),
    "CMT + MixStyle": (0.387, 0.637, 0.722),
    _BEST: (0.393, 0.632, 0.727),
}
# The first of each pair is said to beat the second on that metric.
_CLAIMS = [
    ("MT", "Supervised", "psds1"),
    ("MT", "Supervised", "psds2"),
    ("MT", "CMT", "psds1"),
    ("Two thresholds, balanced", "CMT", "psds1"),
    ("Two thresholds, balanced", "MT", "psds2"),
    ("MT", "Two thresholds, balanced", "mpauc"),
    ("Two thresholds, balanced", "Two thresholds, unbalanced", "psds2"),
    ("MT + CNN MixStyle", "MT + MixStyle", "psds2"),
    ("MT + CNN MixStyle", "MT + MixStyle", "mpauc"),
    ("CMT + MixStyle", "CMT", "psds1"),
    (_BEST, "MT", "psds1"),
    (_BEST, "MT", "psds2"),
]
_FOOTSTEPS = {"quiet": "Footsteps", "fan": "With a fan"}

Results = dict[str, list[dict[str, Any]]]


def report(results: Results) -> str:
    """`results` holds each method's runs, in the order of their seeds."""
    columns = {key: name for key, name in (NAMES | _FOOTSTEPS).items() if key in results["MT"][0]}
    methods = [
        [
            name,
            *(_spread(run[key] for run in runs) for key in columns),
            " / ".join(f"{figure:.3f}" for figure in _PAPER.get(name, ())),
        ]
        for name, runs in results.items()
    ]
    claims = [_judge(results, *claim) for claim in _CLAIMS]
    winner = max(results, key=lambda name: np.mean([r[m] for r in results[name] for m in NAMES]))
    return "\n\n".join(
        [
            markdown(["Method", *columns.values(), "The paper's three"], methods),
            markdown(["Claim", "Metric", "The paper", "Ours, 95% interval", "Verdict"], claims),
            f"The best mean of the three metrics: {winner}. Against MT it gains "
            + " and ".join(
                f"{_judge(results, winner, 'MT', metric)[3]} in {NAMES[metric]}"
                for metric in ("psds1", "psds2")
            )
            + ", where the paper's best gained +0.024 and +0.051.\n",
        ]
    )


def _spread(figures: Iterable[float]) -> str:
    values = list(figures)
    deviation = f" ± {np.std(values, ddof=1):.3f}" if values[1:] else ""
    return f"{np.mean(values):.3f}{deviation}"


def _judge(results: Results, better: str, worse: str, metric: str) -> list[str]:
    """Runs are paired by seed, which gives them the same first weights."""
    gains = [a[metric] - b[metric] for a, b in zip(results[better], results[worse], strict=True)]
    mean, count = np.mean(gains), len(gains)
    margin = stats.t.ppf(0.975, count - 1) * stats.sem(gains) if count > 1 else np.inf
    verdict = "cannot be told apart" if abs(mean) <= margin else "holds" if mean > 0 else "reversed"
    column = list(NAMES).index(metric)
    theirs = (
        f"{_PAPER[better][column] - _PAPER[worse][column]:+.3f}"
        if {better, worse} <= _PAPER.keys()
        else ""
    )
    return [
        f"{better} beats {worse}",
        NAMES[metric],
        theirs,
        f"{mean:+.3f} ± {margin:.3f}",
        verdict,
    ]
