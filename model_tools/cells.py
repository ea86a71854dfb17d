"""What a cell says: a name, a number or a time. Each raises ValueError, with words for the user."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from functools import lru_cache
from math import isfinite, nan

import numpy as np
from numpy.typing import NDArray

NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "unavailable"}
# By the decimal mark, a number in which something else parts the thousands.
_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}([,'\u2019\s]\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}([.'\u2019\s]\d{3})+(,\d*)?"),
}
_DAY_OR_MONTH = re.compile(r"(\d\d?)([/.-])(\d\d?)\2\d\d")
_PAST_THE_HOUR = re.compile(r":[0-5]\d(:[0-5]\d(\.\d+)?)?")
_SPREADSHEET_DAYS = re.compile(r"[3-7]\d{4}([.,]\d+)?")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001
_YEARS = range(1971, 2200)


def heading(cell: str) -> str:
    """The one spelling of a column's or a class's name."""
    return "_".join(cell.lower().replace("-", " ").split())


def parse_number(text: str, what: str) -> float:
    """For seconds and scores, in which a lone dot or comma marks decimals."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = min(_meanings(text).values(), default=nan)
    if not isfinite(number):
        raise ValueError(f"{what} is {text[:40]!r}, which is not a number")
    return number


def parse_reading(
    mark: Callable[[str], str | None], plausible: tuple[float, float], text: str
) -> float:
    """NaN if there is none. 1.650 is settled by what is plausible, or else by the file.

    `mark` takes the dot or the comma that is in doubt, and gives the file's decimal mark.
    """
    if text[-4:-3] != ".":
        try:
            return float(text)
        except ValueError:
            if text.lower() in NO_VALUE:
                return nan
    if not (meanings := _meanings(text)):
        raise ValueError(f"{text[:40]!r} is not a number")
    lowest, highest = plausible
    likely = {each for each in meanings.values() if lowest <= each <= highest}
    if len(likely) < 2:
        return min(likely or meanings.values())
    if "." in text:
        return meanings[mark(".") or "."]
    if known := mark(","):
        return meanings[known]
    raise ValueError(f"the comma in {text!r} may mark thousands or decimals; use a decimal point")


def plain_readings(
    mark: Callable[[str], str | None], plausible: tuple[float, float], texts: list[str]
) -> NDArray[np.float64]:
    """As `parse_reading`, but only if no dot can mark thousands."""
    values, (lowest, highest) = np.fromiter(map(float, texts), float, len(texts)), plausible
    doubtful = values[(values >= max(lowest / 1000, 1)) & (values <= highest / 1000)]
    if len(doubtful) and "." in "".join(texts) and (doubtful.min() < lowest or mark(".") == ","):
        raise ValueError
    return values


def decimal_mark(numbers: Iterable[str]) -> str | None:
    """That of the first number that can be read only one way."""
    for meanings in map(_meanings, numbers):
        if len(meanings) == 1 and isfinite(*meanings.values()):
            return next(iter(meanings))
    return None


def _meanings(text: str) -> dict[str, float]:
    """What it is with each decimal mark that fits it."""
    text, meanings = text.replace("\u2212", "-"), {}
    for mark, other in ".,", ",.":
        digits = re.sub(rf"[^-+\d{mark}]", "", text) if _GROUPED[mark].fullmatch(text) else text
        if other not in digits:
            with suppress(ValueError):
                meanings[mark] = float(digits.replace(mark, "."))
    return meanings


def parse_time(text: str, zone: tzinfo) -> datetime:
    """A time that stands alone. Without an offset, it is in `zone`."""
    time = parse_written_time(lambda: day_comes_first([text]), text)
    return time if time.tzinfo else time.replace(tzinfo=zone)


def parse_written_time(day_first: Callable[[], bool | None], text: str) -> datetime:
    """With an offset only if it has one. `day_first` is asked about a date like 01/02/2027."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        time = _spelled_otherwise(day_first, text)
    if time.year not in _YEARS:
        raise ValueError(f"{text[:40]!r} is not a likely time")
    return time


def wall_seconds(time: datetime) -> float:
    """By the local clock, whatever its offset."""
    return ((time.replace(tzinfo=None) if time.tzinfo else time) - _EPOCH).total_seconds()


def iso_seconds(texts: list[str]) -> NDArray[np.float64]:
    """As `wall_seconds`, but only for likely ISO times with no offset."""
    try:
        times = list(map(datetime.fromisoformat, texts))
        if min(times).year in _YEARS and max(times).year in _YEARS:
            return np.array([(time - _EPOCH).total_seconds() for time in times])
    except TypeError:  # some have an offset
        pass
    raise ValueError


def day_comes_first(times: Iterable[str]) -> bool | None:
    """By the first date that can be read only one way. Those with dots have the day first."""
    for match in filter(None, map(_DAY_OR_MONTH.match, times)):
        first, second = int(match[1]), int(match[3])
        if match[2] == "." or max(first, second) > 12:
            return second <= 12
    return None


def _spelled_otherwise(day_first: Callable[[], bool | None], text: str) -> datetime:
    if not (past := _PAST_THE_HOUR.search(text)):
        if _SPREADSHEET_DAYS.fullmatch(text):
            return _SPREADSHEET_EPOCH + timedelta(0, round(parse_number(text, "it") * 86_400))
        return _by_dateutil(day_first, text)
    # dateutil is slow and an hour has many rows, so it is given only whole hours.
    try:
        hour = _by_dateutil(day_first, text.replace(past[0], ":00", 1))
    except ValueError:
        return _by_dateutil(day_first, text)  # for the message
    return hour + _past_the_hour(past[0])


@lru_cache(2**12)
def _past_the_hour(text: str) -> timedelta:
    _, minutes, seconds, *_ = f"{text}:0".split(":")
    return timedelta(minutes=int(minutes), seconds=float(seconds))


@lru_cache(2**14)
def _by_dateutil(day_first: Callable[[], bool | None], text: str) -> datetime:
    from dateutil import parser  # noqa: PLC0415 - slow to load, and ISO times do without it

    date = _DAY_OR_MONTH.match(text)
    if date and day_first() is None and int(date[1]) != int(date[3]):
        raise ValueError(f"{text[:40]!r} may have the day or the month first; write 2027-12-31")
    with suppress(ValueError, OverflowError):
        # Missing parts come from the default, whose year is then refused.
        order = bool(date and day_first())
        return parser.parse(text, default=datetime.min, dayfirst=order, tzinfos=_offset)  # noqa: DTZ901
    raise ValueError(f"{text[:40]!r} is not a date and time like 2027-12-31 23:59+01:00")


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:  # IST is Irish, Israeli and Indian time
        raise ValueError(name)
    return seconds
