import json
from dataclasses import replace
from random import Random

import pytest

from earshot_core.common.clock import MINUTE
from earshot_core.common.observations import Sensor
from earshot_core.common.settings import Settings
from earshot_core.detection.feature_vector import INPUT_NAMES
from earshot_core.detection.model import SHIPPED_DETECTION_MODEL, DetectionModel
from earshot_core.hearing.model import SoundModel
from earshot_core.incidents.events import EventType
from earshot_core.pipeline import RoomPipeline
from model_tools.cli import main
from model_tools.playback import moments, play
from model_tools.simulation.carers import CONTACTS
from model_tools.simulation.homes import Home, Plan
from model_tools.simulation.runner import Setup, run_pipeline
from model_tools.simulation.takes import load_takes
from model_tools.simulation.traits import Quirk, draw_quirks

ROOMS, SOUND_MODEL_CHECKSUM = load_takes()
RECOMMENDED_SETUP = Setup(frozenset({Sensor.LIGHT, Sensor.PRESENCE, Sensor.MOTION_ELSEWHERE}))


def test_detection_model_and_cached_detections_match_the_sound_model():
    """If this fails, run `scripts/train classifier`."""
    assert DetectionModel.load().sound_model == SOUND_MODEL_CHECKSUM == SoundModel().checksum


def test_product_figures_stay_within_bounds(earshot):
    """The only bounds on the shipped model's false alerts, misses and delays."""
    options = "--setup", "light-radar-hall", "--homes", 4, "--days", 14
    result, timer = earshot("simulate", *options)
    assert result["collapses"] == timer["collapses"] > 30
    assert result["missed"] < min(20, timer["missed"])
    assert result["false_alerts"] < 25
    assert result["help"] <= 1.5
    assert result["awake"] <= 7
    assert result["fall"] <= 10  # the median of about eight falls, some of them unheard


def test_real_visit_times_work_with_any_sensors(earshot, homes):
    setups = "--setup", "Door, humidity + motion-elsewhere", "--setup", "light-co2-speaker"
    silent, _, spoken, _ = earshot("simulate", homes / "ordonez_A.visits.csv", *setups)
    assert silent["collapses"] == spoken["collapses"] > spoken["never"]
    assert spoken["check_ins"] > silent["check_ins"] == 0


def build_home(days=2, perturbations=()):
    return Home(Plan("test", ROOMS[0], frozenset(perturbations), 0.3, days))


def test_carers_are_called_and_answer_unless_disabled():
    home, model = build_home(), DetectionModel.load()
    answered = run_pipeline(home, RECOMMENDED_SETUP, model)
    unanswered = run_pipeline(home, replace(RECOMMENDED_SETUP, carers_answer=False), model)
    assert answered.arrivals
    assert EventType.ACKNOWLEDGED in {event.type for event in answered.events}
    assert EventType.CALL in {event.type for event in unanswered.events}
    assert EventType.ACKNOWLEDGED not in {event.type for event in unanswered.events}


def test_extra_empty_process_calls_change_no_event():
    home, model = build_home(days=3), DetectionModel.load()
    observations = home.observations(RECOMMENDED_SETUP.sensors)
    settings, end = Settings(speaker=True, contacts=CONTACTS), home.truth.end
    expected = list(play(RoomPipeline(model, settings), observations, end))
    assert EventType.CALL in {event.type for event in expected}

    room, events, poll_at = RoomPipeline(model, settings), [], home.truth.start + 5
    for now, batch in moments(room, observations, end):
        while poll_at < now:
            events += room.process(poll_at, [])
            poll_at += 5
        events += room.process(now, batch)
    assert events == expected


@pytest.mark.parametrize(
    ("perturbation", "faulty_sensor"),
    [(Quirk.SPURIOUS_HALL, Sensor.MOTION_ELSEWHERE), (Quirk.SPURIOUS_MOTION, Sensor.MOTION)],
)
def test_spurious_pulses_change_only_their_own_sensor(perturbation, faulty_sensor):
    baseline, faulty = build_home(), build_home(perturbations=[perturbation])
    assert faulty.sounds == baseline.sounds
    changed = [sensor for sensor in Sensor if faulty.readings(sensor) != baseline.readings(sensor)]
    assert changed == [faulty_sensor]
    extra_count = len(faulty.readings(faulty_sensor)) - len(baseline.readings(faulty_sensor))
    pulse_interval_s = (faulty.truth.end - faulty.truth.start) / (extra_count / 2)
    assert 2 * MINUTE < pulse_interval_s < 20 * MINUTE


def test_an_unknown_sensor_is_named(capsys):
    with pytest.raises(SystemExit):
        main(["simulate", "--setup", "light-sonar"])
    assert "'sonar' is none of" in capsys.readouterr().err


def test_cached_detections_match_recomputed_ones(earshot, recordings):
    options = "simulate", "--setup", "light", "--homes", 1, "--days", 7
    (cached, _), (recomputed, _) = earshot(*options), earshot(*options, "--recordings", recordings)
    assert recomputed["collapses"] == cached["collapses"]
    assert recomputed["never"] == pytest.approx(cached["never"], abs=2)


@pytest.mark.parametrize("seed", range(6))
def test_readings_are_sorted_and_independent_of_other_sensors(seed):
    plan = Plan(str(seed), ROOMS[seed], draw_quirks(Random(seed), held_back=True), 0.2, 3)
    home, reversed_home = Home(plan), Home(plan)
    expected = {sensor: home.readings(sensor) for sensor in Sensor}
    for sensor in reversed(Sensor):
        assert reversed_home.readings(sensor) == expected[sensor]
        times = [at for at, _ in expected[sensor]]
        assert times == sorted(times)


def test_fit_writes_a_usable_model(earshot, offices, tmp_path):
    rows = earshot("fit", offices / "datatraining.txt", "--output", path := tmp_path / "new.json")
    weights = {row["name"]: row["weight"] for row in rows if row["model"] == "readings"}
    assert weights["bias"] == DetectionModel.load(path).occupancy.readings.bias


@pytest.fixture
def single_visit_path(tmp_path):
    path = tmp_path / "flat.visits.csv"
    path.write_text("start,end,kind\n2027-01-01 08:00,2027-01-01 08:05,toilet\n")
    return path


def test_plot_is_saved(earshot, single_visit_path, tmp_path):
    earshot("simulate", single_visit_path, "--setup", "light", "--plot", tmp_path / "plot.svg")
    assert "<svg" in (tmp_path / "plot.svg").read_text()


def test_worse_prints_a_row_for_each_perturbation(earshot, single_visit_path):
    rows = earshot("simulate", single_visit_path, "--worse", "--unanswered")
    assert [row["name"] for row in rows] == ["light-co2", *Quirk]


def test_an_unknown_kind_of_visit_is_named(earshot, tmp_path):
    (tmp_path / "a.visits.csv").write_text("start,end,kind\n2027-01-01,2027-01-01,sauna\n")
    assert "line 2: 'sauna' is not one of" in earshot("simulate", tmp_path, fails=True)


def test_directory_without_visits_is_named(earshot, tmp_path):
    assert "holds no visits" in earshot("simulate", tmp_path, fails=True)


def test_extra_night_visits_are_noticed_in_a_real_home(earshot, homes):
    (row,) = earshot("simulate", homes / "kasteren_C.visits.csv", "--routine")
    assert row["noticed"] >= 0.6 * row["changes"] > 0
    assert row["named_right"] > 0.5 * row["visits"] > 40


def test_shipped_model_was_fitted_to_every_input():
    assert json.loads(SHIPPED_DETECTION_MODEL.read_text())["down"][0][0].keys() == set(INPUT_NAMES)
