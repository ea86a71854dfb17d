import json
import re
from datetime import datetime
from pathlib import Path
from random import Random
from zoneinfo import ZoneInfo

import pytest

from earshot_core.common.errors import EarshotError
from earshot_core.common.observations import Sensor
from model_tools.history import History

DATA = Path(__file__).parents[1] / "data"
CLEAN = (DATA / "history.csv").read_text()
HEADER, *ROWS = CLEAN.splitlines()
ZONE = ZoneInfo("America/New_York")  # its clocks go forward during this history
EXPECTED = [
    ("2027-03-14T01:50:01-05:00", "visit_started", None),
    ("2027-03-14T03:57:31-04:00", "visit_ended", None),
    ("2027-03-14T04:00:00-04:00", "notice", "cold_room"),
]


@pytest.fixture
def replay(earshot, tmp_path):
    def run(text, *more, fails=False):
        (path := tmp_path / "history.csv").write_bytes(text.encode())
        sensors = "--light", "sensor.lux", "--temperature", "sensor.temperature"
        sounds = "--sounds", DATA / "sounds.jsonl", "--start", "2027-03-14 01:00"
        result = earshot("replay", path, *sensors, *sounds, "--time-zone", ZONE, *more, fails=fails)
        return result if fails else [(line["time"], line["event"], line["kind"]) for line in result]

    return run


def format_local_times(pattern):
    def reformat(match):
        return datetime.fromisoformat(match[0]).astimezone(ZONE).strftime(pattern)

    return re.sub(r"2027\S+Z", reformat, CLEAN)


HISTORY_FORMATS = {
    "clean": CLEAN,
    "unsorted": "\n".join([HEADER, *Random(0).sample(ROWS, len(ROWS))]),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "title and gaps": "My history\n\n" + CLEAN.replace("\n", "\n,,\n"),
    "capitals": CLEAN.upper(),
    "other columns": "\n".join(",".join(["x", *row.split(",")[::-1]]) for row in [HEADER, *ROWS]),
    "continental": re.sub(r"(\d)\.(\d;)", r"\1,\2", CLEAN.replace(",", ";")),
    "local time": format_local_times("%Y-%m-%d %H:%M"),
    "day first": format_local_times("%d/%m/%Y %H:%M"),
    "month first": format_local_times("%m/%d/%y %I:%M %p"),
    "in words": format_local_times("%d %b %Y %H:%M:%S"),
    "fahrenheit": CLEAN.replace(",20.5", ",69").replace("16.5", "62").replace("16.2", "61"),
}


@pytest.mark.parametrize("name", HISTORY_FORMATS)
def test_history_format_does_not_change_the_replay(replay, name):
    lines = replay(HISTORY_FORMATS[name])
    assert lines == replay(CLEAN)
    assert [line for line in lines if line[1] not in ("alert", "resolved")] == EXPECTED
    # Footsteps and the lamp are only two kinds of recovery evidence, so the alert stays open.
    assert [event for _, event, kind in lines if kind == "fall"] == ["alert"]


def test_speaker_option_starts_a_check_in(replay):
    assert [event for _, event, _ in replay(CLEAN, "--speaker")][1:3] == ["check_in", "alert"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("2027-03-14T06:50", "teatime"), "line 3: 'teatime:00.000Z' is not a"),
        (
            CLEAN.replace("2027-03-14T06:50:00.000Z", "06:50"),
            "line 3: '06:50' is not a likely time",
        ),
        (CLEAN.replace(",118,", ",bright,"), "line 5: 'bright' is not a state of a light sensor"),
        (CLEAN.replace(",118,", ',"1,180",'), "line 5: the comma in '1,180' may mark"),
        (CLEAN + "sensor.lux,4\n", "line 10: expected entity_id, state, last_changed"),
        (
            format_local_times("%m/03/%Y %H:%M").replace("03/03", "03/04"),
            "line 2: .* day or the month first",
        ),
        (CLEAN.replace("sensor.lux", "sensor.lamp"), "no rows for sensor.lux. It has: sensor.lamp"),
        (CLEAN.replace("2027-03-14T08", "2127-03-14T08"), "more than 5 years"),
        ("", "no header"),
    ],
)
def test_history_error_names_the_line(replay, text, message):
    assert re.search(message, replay(text, fails=True))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("[1, 2]", "not a line of"),
        ('{"label": "door", "start": 1}', "'end' is missing"),
        ('{"label": "kazoo", "start": 1, "end": 2}', "'kazoo' is not a sound"),
        ('{"label": "door", "start": 1, "end": 2, "score": 90}', "between 0 and 1"),
        ('{"label": "door", "start": NaN, "end": 2}', "cannot start at nan"),
    ],
)
def test_sound_error_names_the_line(replay, tmp_path, line, message):
    (sounds := tmp_path / "sounds.jsonl").write_text(f"\n{line}\n")
    assert re.search(f"line 2: .*{message}", replay(CLEAN, "--sounds", sounds, fails=True))


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--end", "2020-01-01", "before the data begins"),
        ("--start", "2026-03-14", "over a month apart"),
        ("--door", "sensor.lux", "which is on or off"),
    ],
)
def test_invalid_option_is_refused(replay, option, value, message):
    assert message in replay(CLEAN, option, value, fails=True)


def test_sensor_option_accepts_several_entities(replay):
    rows = CLEAN + "".join(
        f"binary_sensor.{name},{state},2027-03-14T{time}:00Z\n"
        for time, state, names in (
            ("06:00", "off", "ab"),
            ("06:50", "on", "ab"),
            ("07:21", "off", "a"),
        )
        for name in names
    )
    both = "--presence", "binary_sensor.a", "--presence", "binary_sensor.b"
    early_rows = rows.replace("b,on,2027-03-14T06:50", "b,on,2027-03-14T06:20")
    one, combined = (replay(early_rows, *options) for options in (both[:2], both))
    assert one != combined == replay(early_rows, *both[2:], *both[:2])


def test_unknown_time_zone_is_refused(replay):
    assert "'Mars/Olympus' is not a time zone" in replay(
        CLEAN, "--time-zone", "Mars/Olympus", fails=True
    )


def test_repeated_local_hour_is_ordered(tmp_path):
    rows = [
        f"a,1,2027-11-07 {time}" for time in ("00:50", "01:20", "01:50", "01:20", "01:50", "02:20")
    ]
    (path := tmp_path / "history.csv").write_text("\n".join([HEADER, *rows]))
    times = [time for time, _ in History(path, {Sensor.LIGHT: ["a"]}, ZONE)]
    assert [time - times[0] for time in times] == list(range(0, 6 * 1800, 1800))


@pytest.mark.parametrize("seed", range(5))
def test_corrupted_history_is_read_or_refused(tmp_path, seed):
    rng, outcomes = Random(seed), set()
    for _ in range(100):
        data = bytearray(CLEAN.encode())
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.choice(b'\0\xff\n",;:-/9Z ')
        (path := tmp_path / "history.csv").write_bytes(data)
        try:
            outcomes.add(bool(list(History(path, {Sensor.LIGHT: ["sensor.lux"]}, ZONE))))
        except EarshotError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


@pytest.mark.parametrize(
    ("flag", "state", "kind"),
    [
        ("--call", "on", "call"),
        ("--call", "2027-03-14T10:00:00+00:00", "call"),
        ("--fall", "on", "fall"),
    ],
)
def test_cord_or_sensed_fall_alerts(replay, flag, state, kind):
    rows = f"{CLEAN}x.y,unknown,2027-03-14T09:00:00Z\nx.y,{state},2027-03-14T10:00:00Z\n"
    alerts = [
        event
        for event in replay(rows, flag, "x.y", "--end", "2027-03-14 06:10")
        if event[1] == "alert"
    ]
    assert [each[2] for each in alerts if each[0] >= "2027-03-14T06"] == [kind]
    assert "is not on, off" in replay(rows.replace(f"y,{state}", "y,7"), flag, "x.y", fails=True)


def test_replay_learns_an_impact_from_its_signature(earshot, tmp_path):
    def visit(hour, shape, *after):
        sounds = [(0, "door"), (4, "footsteps"), (8, "handling"), (50, "fall"), *after]
        for at, label in sounds:
            line = {"label": label, "start": 3600 * hour + at, "end": 3600 * hour + at + 1}
            yield json.dumps(line | {"shape": shape} if label == "fall" else line)

    lid, body = list(range(17)), list(range(34, 0, -2))
    leaves = (80, "toilet_flush"), (100, "footsteps"), (103, "door")
    busy = [(65, "toilet_flush"), *((at, "handling") for at in range(80, 700, 30))]
    lines = [line for hour in range(0, 12, 2) for line in visit(hour, lid, *leaves)]
    (history := tmp_path / "history.csv").write_text(HEADER)
    alerts = []
    for shape in lid, body:
        (sounds := tmp_path / "sounds.jsonl").write_text(
            "\n".join(
                [*lines, *visit(12, shape, *busy, *((at + 700, sound) for at, sound in leaves))]
            )
        )
        events = earshot(
            "replay",
            history,
            "--sounds",
            sounds,
            "--start",
            "2027-03-01 08:00",
            "--time-zone",
            "UTC",
        )
        alerts.append(
            sum(event["kind"] == "fall" and event["event"] == "alert" for event in events)
        )
    assert alerts == [0, 1]


@pytest.mark.parametrize(("state", "expected"), [("ON", "resolved"), ("off", "alert")])
def test_responsive_entity_answers_a_check_in_while_it_is_on(replay, state, expected):
    history = f"{CLEAN.rstrip()}\ninput_boolean.awake,{state},2027-03-14T06:30:00Z\n"
    lines = replay(history, "--speaker", "--responsive", "input_boolean.awake")
    assert [event for _, event, _ in lines][1:3] == ["check_in", expected]
    assert "needs --speaker" in replay(history, "--responsive", "input_boolean.awake", fails=True)
