"""A replay file runs to the decisions that its home made."""

import gzip
import json
from pathlib import Path

import pytest

from earshot_core.common.observations import Acknowledge, RaiseAlert, Resolve
from earshot_core.detection.model import SHIPPED_DETECTION_MODEL
from earshot_core.diagnostics.replay_log import FORMAT, VERSION, ReplayLog
from model_tools.cli import main
from model_tools.simulation.model_file import save
from tests.room_scenario import RULES_ONLY, START, RoomScenario

SAMPLE = Path(__file__).parents[1] / "data/replay_v1.jsonl"


class LoggedScenario(RoomScenario):
    log = None

    def submit(self, *observations):
        if not self.log:
            self.log = ReplayLog(self.room, [])
            self.log.begin(self.now)
        self._clock_offset_s = 0
        self.events += self.log.update(self.now, observations)
        return self


@pytest.fixture(scope="module")
def rows():
    scenario = (
        LoggedScenario(lux=0, contacts=("Dora",))
        .run_visits(7, lux=120)
        .enter_room(lux=120)
        .play_sounds("fall")
    )
    scenario.wait_for_alert()
    fall = scenario.get_events("alert")[-1]
    scenario.submit(Acknowledge("Dora", fall.incident.id, "Dora")).submit(
        RaiseAlert("Edna is stuck")
    )
    scenario.wait(60).submit(Resolve("Dora", note="Edna is well")).leave_room(lux=0).run_visits(
        2, lux=120
    )
    marks = [{"time": fall.time, "kind": "fall", "stage": "alert", "is": "real"}]
    marks.append({"time": fall.time - 60, "kind": "fall", "stage": "missed", "is": "real"})
    head = {"format": FORMAT, "version": VERSION, "earshot": "1", "time_zone": "Europe/London"}
    return [head | {"from": START, "marks": marks}, *scenario.log.take_rows()]


@pytest.fixture
def write_replay(tmp_path):
    def save(rows):
        text = "".join(json.dumps(row) + "\n" for row in rows)
        (path := tmp_path / "replay.jsonl.gz").write_bytes(gzip.compress(text.encode()))
        return path

    return save


def test_replay_reproduces_the_decisions_and_contains_no_names(rows, write_replay, earshot, capsys):
    assert not any(name in json.dumps(rows) for name in ("Dora", "Edna"))
    assert [e["kind"] for e in earshot("replay", write_replay(rows)) if e["event"] == "alert"] == [
        "fall",
        "call",
    ]
    main(["replay", str(write_replay(rows))])
    out = capsys.readouterr().out
    assert "This replay makes the same." in out
    assert "a fall that a carer reported. The replay alerts after 60 seconds" in out


def test_replay_can_start_at_a_later_checkpoint(rows, write_replay, earshot):
    later = [index for index, row in enumerate(rows) if "follows" in row][1]
    assert rows[later]["follows"]
    assert not earshot(
        "replay", write_replay([rows[0] | {"marks": []}, *rows[later:]]), "--differences"
    )


def test_other_model_reports_differences(rows, write_replay, earshot, tmp_path):
    save(RULES_ONLY, model_path := tmp_path / "blind.json")
    found = earshot("replay", write_replay(rows), "--judgement", model_path, "--differences")
    fall = next(line for line in found if (line["event"], line["kind"]) == ("alert", "fall"))
    assert fall["mark"] == "real"
    assert fall["replay"] is None or fall["replay"] > fall["home"]


def test_version_1_sample_replays(earshot):
    lines = [(line["event"], line["kind"]) for line in earshot("replay", SAMPLE)]
    assert {("alert", "call"), ("acknowledged", "call"), ("resolved", "call")} <= set(lines)


@pytest.mark.parametrize(
    ("damage", "expected_message"),
    [
        (lambda rows: [rows[0] | {"version": 99}], "from a newer Earshot"),
        (lambda rows: rows[1:], "not an Earshot replay file"),
        (lambda rows: [rows[0], *rows[2:]], "line 2"),
        (lambda rows: [*rows[:3], [float("nan")]], "line 4"),
        (lambda rows: [*rows[:3], [START + 1, [{"type": "smell"}]]], "line 4"),
    ],
)
def test_corrupted_file_is_refused_with_its_line(
    rows, write_replay, earshot, damage, expected_message
):
    assert expected_message in earshot("replay", write_replay(damage(rows)), fails=True)


def test_truncated_file_and_inapplicable_option_are_refused(rows, write_replay, earshot):
    path = write_replay(rows)
    assert "--light" in earshot("replay", path, "--light", "sensor.lux", fails=True)
    path.write_bytes(path.read_bytes()[:-100])
    assert "cut short" in earshot("replay", path, fails=True)


@pytest.mark.parametrize(
    ("corrupt", "expected_message"),
    [
        (lambda file: file["down"][0][0].pop("occupancy"), "missing: ['occupancy']"),
        (lambda file: file["down"][0][0].update(smell=[0]), "unknown: ['smell']"),
        (lambda file: file["occupancy"]["stay"]["weights"].pop("radar"), "missing: ['radar']"),
        (lambda file: file["occupancy"]["arrival"]["weights"].update(a=1), "unknown: ['a']"),
        (lambda file: file.update(format=1), "its format is 1, expected"),
        (lambda file: file["down"][-1][0].pop(), "is not a usable model"),
        (lambda file: file.clear(), "is not a usable model"),
    ],
)
def test_incompatible_model_is_refused_in_one_line(earshot, tmp_path, corrupt, expected_message):
    corrupt(file := json.loads(SHIPPED_DETECTION_MODEL.read_bytes()))
    (path := tmp_path / "model.json").write_text(json.dumps(file))
    error = earshot("replay", SAMPLE, "--judgement", path, fails=True)
    assert expected_message in error
    assert str(path) in error
