"""Properties of `RoomPipeline` for seeded random observations."""

import json
from copy import deepcopy
from random import Random

import pytest

from earshot_core.common import observations as obs
from earshot_core.common.faults import Fault
from earshot_core.common.signals import Signal, Signalled
from earshot_core.common.sounds import Sound
from earshot_core.pipeline import RoomPipeline
from earshot_core.routine.journal import Journal
from earshot_core.storage import snapshot
from tests.room_scenario import RULES_ONLY, RoomScenario

RANGES = {"light": 300, "co2": 2000, "temperature": 30, "humidity": 100}


def draw_observation(rng):
    sensor, sound = rng.choice(list(obs.Sensor)), rng.choice(list(Sound))
    value = rng.uniform(0, RANGES[sensor]) if sensor in RANGES else float(rng.random() < 0.5)
    choices = {
        obs.SoundStarted(sound): 30,
        obs.SoundEnded(sound, shape=rng.choice([None, (0.0,) * 17])): 60,
        obs.Reading(sensor, value): 40,
        obs.Reading(sensor, None): 2,
        obs.MicrophoneState(rng.choice([None, None, Fault.STALLED])): 3,
        obs.SetMode(rng.choice(list(obs.Mode)), rng.choice([0, 300])): 1,
        obs.Acknowledge("Someone"): 1,
        obs.Resolve("Someone"): 1,
        obs.StartDrill(): 1,
        Signalled(rng.choice(list(Signal)), "a", rng.choice(["", "on"])): 2,
    }
    return rng.choices(list(choices), list(choices.values()))[0]


def run_random_scenario(seed, *, shuffled=False):
    rng, shuffle_rng = Random(seed), Random(0)
    scenario = RoomScenario(speaker=seed % 2 == 0, contacts=("first", "second"))
    for _ in range(150):
        drawn = [draw_observation(rng) for _ in range(3)]
        # A source reports at most one observation at a time.
        batch = list({(type(o), getattr(o, "sensor", None)): o for o in drawn}.values())
        if shuffled:
            shuffle_rng.shuffle(batch)
        scenario.submit(*batch).wait(rng.choice([1, 2, 10, 30, 60, 400]))
    return scenario.events


@pytest.mark.parametrize("seed", range(4))
def test_order_of_simultaneous_observations_has_no_effect(seed):
    assert run_random_scenario(seed) == run_random_scenario(seed, shuffled=True)


@pytest.mark.parametrize("seed", range(8, 16))
def test_visits_alternate_and_incident_events_follow_the_state_machine(seed):
    allowed_successors = {
        None: {"check_in", "alert", "notice"},
        "check_in": {"alert", "resolved"},
        "notice": {"alert", "resolved"},
        "alert": {"alert", "call", "acknowledged", "resolved"},
        "call": {"alert", "call", "acknowledged", "resolved"},
        "acknowledged": {"alert", "arrived", "not_arrived", "resolved"},
        "arrived": {"alert", "resolved"},
        "not_arrived": {"alert"},
        "resolved": set(),
    }
    events, latest = run_random_scenario(seed), {}
    visits = [event.type for event in events if not event.incident]
    assert set(visits[::2]) == {"visit_started"}
    assert set(visits[1::2]) <= {"visit_ended"}
    for event in events:
        if event.incident:
            assert event.type in allowed_successors[latest.get(event.incident.id)]
            latest[event.incident.id] = event.type


@pytest.mark.parametrize("seed", range(24, 26))
def test_restart_preserves_incidents_and_modes(seed):
    rng, scenario, incident_count = Random(seed), RoomScenario(contacts=("first", "second")), 0
    for _ in range(200):
        before = scenario.submit(draw_observation(rng)).wait(rng.choice([1, 10, 60, 400])).room.view
        room = RoomPipeline(scenario.room.model, scenario.room.settings)
        room.resume(snapshot.restore(json.loads(json.dumps(scenario.room.snapshot()))), Journal())
        for name in "incidents", "modes", "visit_started_at", "last_activity_at", "profile":
            assert getattr(room.view, name) == getattr(before, name)
        incident_count += len(before.incidents)
    assert incident_count


@pytest.mark.parametrize("seed", range(2))
def test_later_observations_do_not_change_earlier_results(seed):
    rng, scenario, results = Random(seed), RoomScenario(lux=0, contacts=("first",)), []
    for index in range(150):
        if index % 50 == 0:
            scenario.run_visits(2, lux=120)
        room = scenario.submit(draw_observation(rng)).wait(rng.choice([1, 10, 60])).room
        context = room._stages.get_context(scenario.now)
        result = context.features, context.occupancy, context.profile, room.view
        result += room.snapshot(), scenario.events[-1:]
        results.append((result, deepcopy(result)))
    assert len({result[0].event_count for result, _ in results}) > 20
    for result, expected in results:
        assert result == expected


def test_process_without_observations_does_nothing_before_the_next_evaluation():
    room = RoomScenario(model=RULES_ONLY, fall_wait_s=20).enter_room().play_sounds("fall").room
    due_at, expected = room.next_evaluation_at, room.snapshot()
    assert room.process(due_at - 1) == []
    expected["no_visit"]["elapsed_s"] += due_at - 1 - expected["time"]
    assert room.snapshot() == expected | {"time": due_at - 1}
    assert [event.type for event in room.process(due_at)] == ["alert"]
