"""Measure false alerts, misses and delays in simulated homes that nothing was fitted to."""

import json
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path
from random import Random
from typing import Any

from earshot_core.common.clock import MINUTE, MONTH
from earshot_core.common.observations import Sensor
from earshot_core.detection.detection import Kind
from earshot_core.detection.model import SHIPPED_DETECTION_MODEL, DetectionModel

from ..extras import blank_figure, save_figure
from ..parallel import parallel_map
from ..simulation.diaries import load_diaries
from ..simulation.homes import Home, Plan
from ..simulation.model_file import shifted
from ..simulation.outcomes import MissReason, Outcome, score_events
from ..simulation.person import Collapse
from ..simulation.routine import measure_routine
from ..simulation.runner import Setup, run_pipeline
from ..simulation.takes import HELD_BACK_ROOMS, hear_rooms, load_takes
from ..simulation.timers import evaluate_timers, select_best_timer
from ..simulation.traits import Quirk, draw_quirks
from ..table import markdown

_DEFAULT_SETUPS = ("light-radar-hall", "light-co2", "light-motion-door", "light", "microphone")
_ALIASES = {"radar": Sensor.PRESENCE, "hall": Sensor.MOTION_ELSEWHERE}
_SENSORS = {str(sensor): sensor for sensor in Sensor} | _ALIASES
_COLLAPSE_SHARE = 0.1
_THRESHOLD_SHIFTS = (-2, -1, 0, 1, 2)
_COLUMNS = {
    "name": "Simulated",
    "false_alerts": "False alerts a month",
    "check_ins": "Check-ins a month",
    "missed": "Missed, %",
    "missed_alert_ended": "Alert ended, %",
    "missed_no_show": "Nobody came, %",
    "silent": "Silent, minutes",
    "no_breath": "No breath",
    "fall": "Fall",
    "help": "Calls for help",
    "awake": "Awake",
    "collapses": "Collapses",
}

Row = dict[str, Any]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "diaries", type=Path, nargs="?", metavar="HOMES", help="real visit times (drawn at random)"
    )
    parser.add_argument(
        "--setup",
        type=_parse_setup,
        action="append",
        metavar="NAME",
        help="such as light-radar-speaker",
    )
    parser.add_argument(
        "--homes", type=_make_count_parser(1000), default=HELD_BACK_ROOMS, help="how many to draw"
    )
    parser.add_argument("--days", type=_make_count_parser(400), default=56, help="for each home")
    parser.add_argument(
        "--rounds", type=_make_count_parser(100), default=1, help="runs of each home"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--recordings", type=Path, help="run the sound model on these")
    parser.add_argument(
        "--judgement", type=Path, default=SHIPPED_DETECTION_MODEL, help="from `fit`"
    )
    parser.add_argument("--unanswered", action="store_true", help="no carer answers a call")
    parser.add_argument("--worse", action="store_true", help="apply each perturbation in turn")
    parser.add_argument("--plot", type=Path, metavar="IMAGE", help="false alerts against delay")
    parser.add_argument("--routine", action="store_true", help="measure the routine instead")


def _parse_setup(name: str) -> Setup:
    tokens = set(re.findall(r"motion.elsewhere|\w+", name.lower()))
    sensor_names = {token.replace("-", "_") for token in tokens} - {"microphone", "speaker"}
    if unknown := sensor_names - _SENSORS.keys():
        raise ArgumentTypeError(f"{min(unknown)!r} is none of {', '.join(_SENSORS)} or speaker")
    sensors = frozenset(_SENSORS[sensor_name] for sensor_name in sensor_names)
    return Setup(sensors, "speaker" in tokens, name)


def _make_count_parser(max_count: int) -> Callable[[str], int]:
    def count(text: str) -> int:  # argparse prints this name: "invalid count value"
        if not 1 <= (number := int(text)) <= max_count:
            raise ArgumentTypeError(f"it must be from 1 to {max_count}")
        return number

    return count


def run(args: Namespace) -> None:
    plans, model = _build_plans(args), DetectionModel.load(args.judgement)
    default_names = ["light-co2"] if args.worse or args.routine else _DEFAULT_SETUPS
    setups = [
        replace(setup, carers_answer=not args.unanswered)
        for setup in args.setup or map(_parse_setup, default_names)
    ]
    if args.routine:
        _print_routine(plans, setups, model, as_json=args.json)
    elif args.plot:
        _save_plot(plans, setups, model, args.plot)
    else:
        compare = _compare_perturbations if args.worse else _compare_with_timers
        rows = list(compare(plans, setups, model))
        cells = [["" if row[key] is None else str(row[key]) for key in _COLUMNS] for row in rows]
        table = markdown(list(_COLUMNS.values()), cells)
        print("\n".join(map(json.dumps, rows)) if args.json else table)


def _build_plans(args: Namespace) -> list[Plan]:
    diaries = load_diaries(args.diaries) if args.diaries else [None] * args.homes
    if args.recordings:
        rooms = hear_rooms(args.recordings, "dev", min(len(diaries), HELD_BACK_ROOMS))
    else:
        rooms, _ = load_takes()
    plans = []
    for index, diary in enumerate(diaries * args.rounds):
        seed, room = f"held back {args.seed} {index}", rooms[index % len(rooms)]
        perturbations = draw_quirks(Random(f"{seed} quirks"), held_back=True)
        plans.append(Plan(seed, room, perturbations, _COLLAPSE_SHARE, args.days, diary))
    return plans


def _evaluate_earshot(home: Home, setup: Setup, model: DetectionModel) -> Outcome:
    log = run_pipeline(home, setup, model)
    return score_events(home.truth, log.events, log.arrivals)


def _evaluate_with_timers(
    setups: list[Setup], model: DetectionModel, plan: Plan
) -> list[tuple[Outcome, dict[str, Outcome]]]:
    home = Home(plan)
    return [
        (_evaluate_earshot(home, setup, model), evaluate_timers(home, setup.sensors))
        for setup in setups
    ]


def _compare_with_timers(
    plans: list[Plan], setups: list[Setup], model: DetectionModel
) -> Iterator[Row]:
    by_home = parallel_map(partial(_evaluate_with_timers, setups, model), plans)
    for setup, *results in zip(setups, *by_home, strict=True):
        yield _build_row(setup.name, [outcome for outcome, _ in results])
        by_timer = {name: [timers[name] for _, timers in results] for name in results[0][1]}
        if by_timer:
            totals = {name: sum(outcomes, Outcome()) for name, outcomes in by_timer.items()}
            best_name = select_best_timer(totals)
            yield _build_row(f"timer: {best_name}", by_timer[best_name])


def _evaluate_perturbations(setup: Setup, model: DetectionModel, plan: Plan) -> list[Outcome]:
    """Return the outcome of `plan`, and then its outcome with each perturbation added."""
    baseline = _evaluate_earshot(Home(plan), setup, model)
    outcomes = [baseline]
    for perturbation in Quirk:
        if perturbation in plan.quirks:
            outcomes.append(baseline)
        else:
            home = Home(replace(plan, quirks=plan.quirks | {perturbation}))
            outcomes.append(_evaluate_earshot(home, setup, model))
    return outcomes


def _compare_perturbations(
    plans: list[Plan], setups: list[Setup], model: DetectionModel
) -> Iterator[Row]:
    for setup in setups:
        by_home = parallel_map(partial(_evaluate_perturbations, setup, model), plans)
        for name, *outcomes in zip([setup.name, *Quirk], *by_home, strict=True):
            yield _build_row(name, outcomes)


def _build_row(name: str, home_outcomes: list[Outcome]) -> Row:
    total = sum(home_outcomes, Outcome())
    medians = {kind.value: total.get_median_delay_s(kind) / MINUTE for kind in Collapse}
    miss_counts = {reason: total.count_misses(reason) for reason in MissReason}
    return {
        "name": name,
        "false_alerts": round(total.false_alerts_per_month, 1),
        "check_ins": round(total.get_monthly_rate(total.check_in_count), 1),
        "missed": round(100 * total.get_miss_rate(), 1),
        **{
            f"missed_{reason}": round(100 * miss_count / max(len(total.collapses), 1), 1)
            for reason, miss_count in miss_counts.items()
        },
        **{kind: round(delay, 1) if delay < inf else None for kind, delay in medians.items()},
        "collapses": len(total.collapses),
        "never": sum(miss_counts.values()),
        "already_ringing": sum(result.already_ringing for result in total.collapses),
        "missed_by_kind": {kind.value: round(100 * total.get_miss_rate(kind)) for kind in Collapse},
        "false_no_visit": round(total.get_monthly_rate(total.false_alerts[Kind.NO_VISIT]), 1),
        "false_by_kind": total.false_alerts,
        "false_by_home": sorted(round(home.false_alerts_per_month, 1) for home in home_outcomes),
    }


def _print_routine(
    plans: list[Plan], setups: list[Setup], model: DetectionModel, *, as_json: bool
) -> None:
    rows = []
    for setup in setups:
        measure_home = partial(measure_routine, setup=setup, model=model)
        counts = sum(parallel_map(measure_home, plans), Counter[str]())
        false_notices = round(counts["false_notices"] * MONTH / counts["seconds"], 2)
        totals = {key: counts[key] for key in ("noticed", "changes", "named_right", "visits")}
        rows.append({"name": setup.name, "false_notices": false_notices, **totals})
    header = ["Simulated", "False notices a month", "Noticed", "Of", "Named rightly", "Of"]
    cells = [list(map(str, row.values())) for row in rows]
    print("\n".join(map(json.dumps, rows)) if as_json else markdown(header, cells))


def _evaluate_thresholds(setup: Setup, model: DetectionModel, plan: Plan) -> list[Outcome]:
    home = Home(plan)
    return [_evaluate_earshot(home, setup, shifted(model, shift)) for shift in _THRESHOLD_SHIFTS]


def _save_plot(plans: list[Plan], setups: list[Setup], model: DetectionModel, path: Path) -> None:
    figure = blank_figure(10, 4.5)
    delay_axes, miss_axes = figure.subplots(1, 2, sharey=True)
    for setup in setups:
        by_home = parallel_map(partial(_evaluate_thresholds, setup, model), plans)
        rows = [_build_row(setup.name, list(outcomes)) for outcomes in zip(*by_home, strict=True)]
        for axes, key in (delay_axes, "silent"), (miss_axes, "missed"):
            points = [row[key] for row in rows], [row["false_alerts"] for row in rows]
            axes.plot(*points, "-o", markevery=[_THRESHOLD_SHIFTS.index(0)], label=setup.name)
            axes.grid(visible=True, alpha=0.3)
    delay_axes.set(xlabel="Median minutes from a silent collapse to its call", xlim=(0, None))
    delay_axes.set(ylabel="False alerts a month", ylim=(0, None))
    miss_axes.set(xlabel="Collapses missed, per cent", xlim=(0, None))
    miss_axes.legend()
    figure.suptitle("Simulation, as the network's threshold moves. Dots mark Earshot as it is.")
    save_figure(figure, path)
