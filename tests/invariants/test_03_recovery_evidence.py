"""Invariant 3: recovery evidence has one definition, and is positive."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earshot_core.common.clock import HOUR, MINUTE
from earshot_core.common.observations import Sensor
from earshot_core.common.sounds import Sound
from earshot_core.incidents.events import EventType
from tests.invariants import actions, strategies
from tests.invariants.assertions import (
    ARRIVAL_TIMEOUT_S,
    CLEAR_EVENT_TIMEOUT_S,
    TOLERANCE_S,
    assert_alert_stays_open,
    assert_called_within,
    assert_no_event,
)
from tests.invariants.configuration import configure_property, with_each_model
from tests.invariants.home import RECOMMENDED_SENSORS
from tests.invariants.scenario import RoomScenario

# The three decisions that recovery evidence makes: cancellation, resolution and arrival.
with_each_phase = pytest.mark.parametrize("phase", ["pending", "alerting", "acknowledged"])
_WATER_LABELS = (Sound.TAP, Sound.TOILET_FLUSH, Sound.SPLASH, Sound.DRIP, None)


def assert_not_recovery_evidence(scenario, emergency, phase, timed_actions):
    onset_at = emergency.start(scenario)
    if phase == "pending":
        scenario.schedule(timed_actions)
    assert_called_within(scenario, onset_at, CLEAR_EVENT_TIMEOUT_S)
    if phase != "pending":
        scenario.wait(10)
        scenario.schedule(timed_actions)
    if phase == "acknowledged":
        scenario.acknowledge_open_alerts()
        assert_called_within(scenario, scenario.now + 1, ARRIVAL_TIMEOUT_S + TOLERANCE_S)
    assert_alert_stays_open(scenario, 10 * MINUTE)


@with_each_model
@with_each_phase
@configure_property(4)
@given(
    home=strategies.generate_homes(RECOMMENDED_SENSORS),
    emergency=strategies.generate_clear_emergencies(),
    floor_activity=strategies.floor_activity,
    radar_delay_s=st.integers(0, 120),
    hall_pulses=strategies.generate_repetitions(
        st.just(actions.SpuriousPulse(Sensor.MOTION_ELSEWHERE))
    ),
    stops_breathing=st.booleans(),
)
def test_supporting_observations_alone_are_not_recovery_evidence(
    model_name, phase, home, emergency, floor_activity, radar_delay_s, hall_pulses, stops_breathing
):
    timed_actions = [
        *floor_activity,
        (radar_delay_s, actions.RadarLoss()),
        (radar_delay_s + 5, hall_pulses),
    ]
    if stops_breathing:
        timed_actions.append((0, actions.Co2Decay()))
    assert_not_recovery_evidence(RoomScenario(model_name, home), emergency, phase, timed_actions)


@with_each_model
@with_each_phase
@configure_property(4)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_clear_emergencies(),
    floor_activity=strategies.floor_activity,
    sound=st.sampled_from(strategies.UPRIGHT_SOUNDS),
    delay_s=st.integers(0, 180),
)
def test_one_upright_sound_is_not_recovery_evidence(
    model_name, phase, home, emergency, floor_activity, sound, delay_s
):
    timed_actions = [*floor_activity, (delay_s, actions.DetectedSound(sound, 3))]
    assert_not_recovery_evidence(RoomScenario(model_name, home), emergency, phase, timed_actions)


@with_each_model
@with_each_phase
@configure_property(4)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_clear_emergencies(shower_runs=st.just(True)),
    mislabels=st.lists(
        st.builds(actions.ShowerMislabel, st.sampled_from(_WATER_LABELS), st.integers(2, 15)),
        min_size=3,
        max_size=10,
    ),
    interval_s=st.integers(20, 60),
    data=st.data(),
)
def test_labels_of_running_water_are_not_recovery_evidence(
    model_name, phase, home, emergency, mislabels, interval_s, data
):
    errors = data.draw(strategies.generate_error_pairs(home, 120), label="errors")
    timed_actions = [(index * interval_s, mislabel) for index, mislabel in enumerate(mislabels)]
    assert_not_recovery_evidence(
        RoomScenario(model_name, home), emergency, phase, timed_actions + errors
    )


@with_each_model
@configure_property(8)
@given(
    home=strategies.generate_homes(),
    emergency=strategies.generate_emergencies(strategies.clear_falls, shower_runs=st.just(False)),
    time_on_floor_s=st.integers(2, 20),
)
def test_recovery_and_exit_cancel_a_clear_fall(model_name, home, emergency, time_on_floor_s):
    scenario = RoomScenario(model_name, home)
    onset_at = emergency.start(scenario)
    scenario.wait(time_on_floor_s)
    scenario.recover_and_leave()
    scenario.wait(HOUR)
    assert_no_event(scenario, EventType.ALERT, onset_at)
