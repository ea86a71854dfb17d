"""PSDS1, PSDS2 and mpAUC, which judge frame scores at all thresholds at once."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earshot_core.common.errors import EarshotError

from .annotations import Event, FrameScores, merged
from .cells import heading
from .extras import blank_figure, extra, save_figure
from .table import markdown

# The first asks for exact times, and the second for no confusion between classes.
_SCENARIOS = {
    "psds1": ({"dtc_threshold": 0.7, "gtc_threshold": 0.7}, {}),
    "psds2": (
        {"dtc_threshold": 0.1, "gtc_threshold": 0.1},
        {"cttc_threshold": 0.3, "alpha_ct": 0.5},
    ),
}
_MAX_FALSE_AN_HOUR = 100
_MAX_FALSE_SHARE = 0.1
_SOFT_LABEL_COUNTS_FROM = 0.5
NAMES = {"psds1": "PSDS1", "psds2": "PSDS2", "mpauc": "mpAUC"}

_Curve = tuple[NDArray[np.float64], ...]


@dataclass(frozen=True)
class Measures:
    overall: dict[str, float]
    classes: dict[str, dict[str, float]]
    curves: dict[str, tuple[_Curve, dict[str, _Curve]]]
    """For each scenario, hit rates and false rates: overall, and by class."""

    def table(self) -> str:
        named = [*self.classes.items(), ("Overall", self.overall)]
        rows = [[name, *(f"{figures[metric]:.3f}" for metric in NAMES)] for name, figures in named]
        return markdown(["Class", *NAMES.values()], rows)

    def plot(self, path: Path) -> None:
        """Draw the PSD-ROC of each scenario."""
        figure = blank_figure(11, 4.5)
        for axes, scenario in zip(figure.subplots(1, 2), self.curves, strict=True):
            (hit, false), by_class = self.curves[scenario]
            axes.step(false, hit, "k", where="post", linewidth=3, label="overall")
            for index, (name, (hit, false, *_)) in enumerate(by_class.items()):
                ends = np.append(false, _MAX_FALSE_AN_HOUR), np.append(hit, hit[-1])
                style = {"linestyle": ("-", "--", ":")[index // 10 % 3], "linewidth": 1}
                axes.step(*ends, where="post", label=name.replace("$", r"\$"), **style)
            axes.set(
                title=f"{NAMES[scenario]} {self.overall[scenario]:.3f}",
                xlabel="Effective false positives an hour",
                ylabel="Share of events found",
                xlim=(0, _MAX_FALSE_AN_HOUR),
                ylim=(0, 1.01),
            )
        figure.legend(*axes.get_legend_handles_labels(), loc="outside right upper", fontsize=8)
        save_figure(figure, path)


def measure(
    classes: list[str],
    scores: dict[str, FrameScores],
    truth: dict[str, list[Event]],
    durations: dict[str, float],
) -> Measures:
    """A class that never occurs in `truth` has no hit rate, and is left out."""
    library, pandas = extra("sed_scores_eval"), extra("pandas")
    sure = {
        name: merged(each for each in events if each.confidence >= _SOFT_LABEL_COUNTS_FROM)
        for name, events in truth.items()
    }
    occurring = {event.label for events in sure.values() for event in events}
    if unscored := occurring - set(map(heading, classes)):
        raise EarshotError(f"The truth has the class {min(unscored)}, but the scores do not.")
    if not occurring:
        raise EarshotError("The truth has no events, so there is nothing to find.")
    kept = [index for index, name in enumerate(classes) if heading(name) in occurring]
    # Numbers for names, since the library reserves some of its own.
    column = {heading(classes[index]): str(index) for index in kept}
    inputs = (
        {
            name: pandas.DataFrame(
                np.column_stack([each.edges[:-1], each.edges[1:], each.values[:, kept]]),
                columns=["onset", "offset", *column.values()],
            )
            for name, each in scores.items()
        },
        {name: [(e.onset, e.offset, column[e.label]) for e in sure[name]] for name in scores},
        {name: durations[name] for name in scores},
    )
    overall, by_class, curves = {}, {}, {}
    for metric, (overlap, confusion) in _SCENARIOS.items():
        settings = overlap | confusion if len(kept) > 1 else overlap
        overall[metric], by_class[metric], curve, each_curve = library.intersection_based.psds(
            *inputs, **settings, alpha_st=1, max_efpr=_MAX_FALSE_AN_HOUR
        )
        curves[metric] = curve, {classes[index]: each_curve[str(index)] for index in kept}
    with np.errstate(all="ignore"):
        by_class["mpauc"], rocs = library.segment_based.auroc(
            *inputs, segment_length=1, max_fpr=_MAX_FALSE_SHARE
        )
    for index, (hit, false, *_) in rocs.items():
        if np.isnan(hit + false).any():
            name = classes[int(index)]
            raise EarshotError(f"mpAUC needs both a second with {name} and a second without.")
    overall["mpauc"] = by_class["mpauc"]["mean"]
    return Measures(
        {metric: float(value) for metric, value in overall.items()},
        {classes[i]: {metric: float(by_class[metric][str(i)]) for metric in NAMES} for i in kept},
        curves,
    )
