"""The one reader, and the commands that share it."""

import gzip
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from zoneinfo import ZoneInfo

import pytest

from earshot_core.common.errors import EarshotError
from earshot_core.common.observations import Sensor
from model_tools import table as tables
from model_tools.activities.diary import read_diary
from model_tools.history import History
from model_tools.occupancy.recording import read_recording
from model_tools.simulation.diaries import load_diaries
from model_tools.sound_log import read_sound_log
from model_tools.table import Table

DATA = Path(__file__).parents[1] / "data"
LONDON = ZoneInfo("Europe/London")
RUSSIAN = ["зубы", "ужин", "душ", "сон", "туалет", "ванная"]


@pytest.fixture
def saved(tmp_path):
    def save(*lines, name="table.csv", encoding="utf-8"):
        (path := tmp_path / name).write_bytes("\r\n".join(lines).encode(encoding))
        return path

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1251"])
def test_labels_never_merge(saved, encoding):
    rows = [f"2027-01-01 {n:02}:00\t2027-01-01 {n:02}:30\t{RUSSIAN[n % 6]}" for n in range(24)]
    activities = saved("start\tend\tactivity", *rows, encoding=encoding)
    sensors = saved("start,end,sensor", "2027-01-01 00:00,2027-01-01 00:01,a", name="s.csv")
    assert [each.name for each in read_diary(activities, sensors).activities] == RUSSIAN * 4


@pytest.mark.parametrize("text", ["Susu 👩\u200d🔧 ✅", "°", "tür", "µ³ €™", "洗澡"])
def test_utf8_is_never_taken_for_something_else(saved, text):
    assert list(Table(saved("a,b", f"1,{text}"), ("b",)).rows("b")) == [(2, [text])]


def test_a_title_in_an_old_encoding_is_no_obstacle(saved):
    path = saved("Température, °C", "a;b", "1;2", encoding="cp1252")
    assert list(Table(path, ("a", "b")).rows("b", "a")) == [(3, ["2", "1"])]


def test_sounds_are_read_as_powershell_saves_them(saved):
    lines = (DATA / "sounds.jsonl").read_text().splitlines()
    assert read_sound_log(saved(*lines, encoding="utf-16")) == read_sound_log(DATA / "sounds.jsonl")


@pytest.mark.parametrize(
    ("sensor", "cells", "values"),
    [
        (Sensor.LIGHT, ["1.120,5", "0,5"], [1120.5, 0.5]),
        (Sensor.LIGHT, ["1.120", "0,5"], [1120, 0.5]),
        (Sensor.LIGHT, ["1.120", "0.5"], [1.12, 0.5]),
        (Sensor.LIGHT, ["1,120", "1,120.5"], [1120, 1120.5]),
        (Sensor.LIGHT, ["1\u202f120,5", "1'120.5"], [1120.5, 1120.5]),
        (Sensor.CO2, ["612.5", "1.650", "1,750"], [612.5, 1650, 1750]),
        (Sensor.HUMIDITY, ["40,125", "40.125"], [40.125, 40.125]),
    ],
)
def test_replay_and_occupancy_agree_on_numbers(saved, sensor, cells, values):
    rows = [f"x;{cell};2027-01-01 00:0{n};1" for n, cell in enumerate(cells)]
    history = History(saved("entity_id;state;last_changed;z", *rows), {sensor: ["x"]}, UTC)
    recording = read_recording(saved(f"z;{sensor};date;occupancy", *rows))
    assert [each.value for _, each in history] == recording.measures[sensor].tolist() == values


@pytest.mark.parametrize("seed", range(5))
def test_any_spelling_of_times_and_numbers_reads_back(saved, seed):
    rng = Random(seed)
    for _ in range(10):
        day = rng.choice(["%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y"])
        spelling = f"{day} {rng.choice(['%H:%M:%S', '%I:%M:%S %p', '%H:%M:%S.%f'])}"
        marks = str.maketrans(dict(zip(",.", rng.choice([",.", ".,", " ,", "'."]), strict=True)))
        first = datetime(2027, 1, 20, tzinfo=UTC)
        times = [first, *(first + timedelta(seconds=rng.randrange(10**8)) for _ in range(20))]
        numbers = [rng.randrange(10**6) / 100 for _ in times]
        separator = rng.choice(",;\t|")
        rows = [
            f'"{time:{spelling}}"{separator}"{f"{number:,.2f}".translate(marks)}"'
            for time, number in zip(times, numbers, strict=True)
        ]
        table = Table(saved("A title", f"When{separator}Lux", *rows), ("when", "lux"))
        parsers = {"when": table.wall_seconds("when"), "lux": table.readings("lux", (0, 1e5))}
        _, seconds, read = table.columns(parsers)
        assert (seconds.tolist(), read.tolist()) == ([t.timestamp() for t in times], numbers)


def clock_change(saved, times):
    rows = [f"x,{state},2027-10-31 {time}" for state, time in times]
    path = saved("entity_id,state,last_changed", *rows)
    return list(History(path, {Sensor.LIGHT: ["x"]}, LONDON))


@pytest.mark.parametrize("times", ["00:30 01:10 01:14 02:30", "00:30 01:40 01:10 01:10 02:30"])
def test_newest_first_over_a_clock_change_is_the_same(saved, times):
    rows = list(enumerate(times.split()))
    assert clock_change(saved, rows[::-1]) == clock_change(saved, rows)
    assert [each.value for _, each in clock_change(saved, rows)] == list(range(len(rows)))


def test_a_repeated_hour_in_no_order_is_named(saved):
    with pytest.raises(EarshotError, match=r"line 5: 2027-10-31 01:10 is in the repeated hour"):
        clock_change(saved, enumerate(["00:10", "00:30", "02:30", "01:10", "03:00", "04:00"]))


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("2008-02-26 23:55,2008-02-26 00:15", "line 3: it ends at 2008-02-26 00:15, before"),
        ("2080-02-26 09:00,2080-02-26 09:05", "line 3: .* the most is 400"),
        ("1980-02-26 09:00,1980-02-26 09:05", "line 3: .* the most is 400"),
        ("2008-02-26 09:00,2080-02-26 09:05", "line 3: .* the most is 400"),
    ],
)
def test_a_visit_that_cannot_be_right_is_named(saved, row, message):
    good = "2008-02-25 09:00,2008-02-25 09:05,toilet"
    with pytest.raises(EarshotError, match=message):
        load_diaries(saved("start,end,kind", good, f"{row},wash", good, name="a.visits.csv"))


def test_one_visit_settles_that_days_come_first(saved):
    rows = "25/02/2008 09:00,25/02/2008 09:05,toilet", "02/03/2008 09:00,02/03/2008 09:05,toilet"
    (diary,) = load_diaries(saved("start,end,kind", *rows, name="a.visits.csv"))
    assert diary.visits[1].start - diary.visits[0].start == 6 * 86_400


def test_only_what_is_no_data_is_passed_over(saved):
    path = saved("a,b", "# a note", ",", "1,2", "A,B", "#DIV/0!,4")
    assert list(Table(path, ("a",)).rows("b")) == [(4, ["2"]), (6, ["4"])]
    assert list(Table(saved("file,b", "#1.wav,2"), ("b",)).rows("file")) == [(2, ["#1.wav"])]


def test_a_file_past_the_limit_or_cut_off_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_MOST_MEGABYTES", 1)
    (path := tmp_path / "a.csv.gz").write_bytes(packed := gzip.compress(b"a\n" * 10**6))
    with pytest.raises(EarshotError, match="more than 1 MB"):
        Table(path, ("a",))
    path.write_bytes(packed[:100])
    with pytest.raises(EarshotError, match="not a whole gzip file"):
        Table(path, ("a",))


@pytest.mark.parametrize("seed", range(5))
def test_noise_is_refused(tmp_path, seed):
    (path := tmp_path / "book.xlsx").write_bytes(Random(seed).randbytes(10**seed - 1))
    with pytest.raises(EarshotError, match="no header names the columns a"):
        Table(path, ("a", "b"))
