"""When a person uses the bathroom, and when they are out: from real logs, or drawn at random."""

from dataclasses import dataclass
from math import log
from pathlib import Path
from random import Random

from earshot_core.common.clock import DAY, HOUR, MINUTE
from earshot_core.common.errors import EarshotError

from ..cells import heading
from ..table import Table, at_line
from .traits import Quirk, draw_log_uniform

_OUT = {"leave_house", "going_out", "leaving"}
_KINDS = ("toilet", "wash", "shower")
_SHORTEST_STAY_S = 20
_LONGEST_STAY_S = 65 * MINUTE
_MOST_DAYS = 400
_FIRST_DAY = 20_458 * DAY  # 5 January 2026


@dataclass(frozen=True, order=True)
class DiaryVisit:
    start: float
    end: float
    kind: str


@dataclass(frozen=True)
class Diary:
    name: str
    visits: list[DiaryVisit]
    outings: list[DiaryVisit]


def draw_diary(rng: Random, days: int, quirks: frozenset[Quirk]) -> Diary:
    """The ranges of lengths cover those of the Kasteren, ARAS and Ordóñez logs."""
    slow = Quirk.LONG_VISITS in quirks
    minutes = {
        "toilet": draw_log_uniform(rng, 2, 5) if slow else draw_log_uniform(rng, 1, 3.5),
        "wash": draw_log_uniform(rng, 3, 9) if slow else draw_log_uniform(rng, 1.5, 5),
        "shower": draw_log_uniform(rng, 12, 28) if slow else draw_log_uniform(rng, 7, 15),
        "bath": draw_log_uniform(rng, 18, 32),
    }
    tail = rng.uniform(0.6, 0.9) if slow else rng.uniform(0.35, 0.7)
    by_day, at_night, bathes = rng.uniform(3, 7), rng.uniform(0, 2), rng.uniform(0.25, 0.9)
    sits_long = rng.choice([0, rng.uniform(0, 0.15)])
    stays, outings = [], []
    for day in range(days):
        midnight, up = _FIRST_DAY + day * DAY, rng.gauss(7.3, 0.6)
        bath = Quirk.BATHS in quirks and rng.random() < 0.6
        plan = [(up, "toilet"), (up + rng.uniform(0.3, 2), "wash"), (rng.gauss(22.3, 0.6), "wash")]
        if rng.random() < bathes:
            plan[rng.choice([1, 1, 2])] = rng.uniform(8, 21), "bath" if bath else "shower"
        plan += [(rng.uniform(9, 22), "toilet") for _ in range(round(rng.gauss(by_day, 1)))]
        plan += [(rng.uniform(0.5, 5.5), "toilet") for _ in range(round(rng.gauss(at_night, 0.6)))]
        if rng.random() < 0.4:
            out = rng.uniform(10, 15)
            back = out + rng.uniform(1, 4)
            outings.append(DiaryVisit(midnight + out * HOUR, midnight + back * HOUR, "going_out"))
            plan = [(hour, kind) for hour, kind in plan if not out - 1 < hour < back]
        for hour, kind in plan:
            sigma = tail if kind in ("toilet", "wash") else 0.35
            seconds = rng.lognormvariate(log(minutes[kind] * MINUTE), sigma)
            if kind == "toilet" and rng.random() < sits_long:
                seconds += rng.uniform(3, 12) * MINUTE
            seconds = min(max(seconds, _SHORTEST_STAY_S), _LONGEST_STAY_S)
            stays.append(DiaryVisit(midnight + hour * HOUR, midnight + hour * HOUR + seconds, kind))
    return Diary("drawn", sorted(stays), outings)


def load_diaries(folder: Path) -> list[Diary]:
    """Each `NAME.visits.csv`, with the outings in `NAME.activities.csv` if there is one."""
    homes = []
    for path in sorted(folder.glob("*.visits.csv")) if folder.is_dir() else [folder]:
        name = path.name.removesuffix(".visits.csv")
        diary = path.with_name(f"{name}.activities.csv")
        activities = _stays(diary, "activity") if diary.exists() else {}
        outings = {line: each for line, each in activities.items() if each.kind in _OUT}
        if stays := _stays(path, "kind"):
            _check_span({path: stays, diary: outings})
            homes.append(Diary(name, sorted(stays.values()), sorted(outings.values())))
    if not homes:
        raise EarshotError(f"{folder} holds no visits. They belong in files named *.visits.csv.")
    return homes


def _stays(path: Path, column: str) -> dict[int, DiaryVisit]:
    """By line."""
    table, stays = Table(path, ("start", "end", column)), {}
    seconds = table.wall_seconds("start", "end").one
    for line, (*times, name) in table.rows("start", "end", column):
        with at_line(path, line):
            (start, end), kind = map(seconds, times), heading(name)
            if column == "kind" and kind not in _KINDS:
                raise ValueError(f"{name[:40]!r} is not one of {', '.join(_KINDS)}")
            if end < start and (column == "kind" or kind in _OUT):
                raise ValueError(f"it ends at {times[1]}, before it starts")
        stays[line] = DiaryVisit(start, max(end, start + _SHORTEST_STAY_S), kind)
    return stays


def _check_span(files: dict[Path, dict[int, DiaryVisit]]) -> None:
    """Every day between the first row and the last is simulated, so a mistyped year costs hours."""
    times = [
        (time, path, line)
        for path, stays in files.items()
        for line, stay in stays.items()
        for time in (stay.start, stay.end)
    ]
    times.sort()
    first, middle, last = times[0], times[(len(times) - 1) // 2], times[-1]
    if (days := (last[0] - first[0]) / DAY) > _MOST_DAYS:
        _, path, line = max(last, first, key=lambda each: abs(each[0] - middle[0]))
        raise EarshotError(
            f"{path}, line {line}: with this row the home spans {days:,.0f} days, and the most "
            f"is {_MOST_DAYS}. Is its year right?"
        )
