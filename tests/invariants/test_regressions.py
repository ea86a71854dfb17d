"""Sequences that left a resident on the floor with no call, in a home with the recommended kit."""

import pytest

from earshot_core.common.clock import HOUR, MINUTE
from earshot_core.common.observations import Mode, Resolve, Sensor
from earshot_core.common.sounds import Sound
from earshot_core.incidents.events import EventType
from tests.invariants import actions
from tests.invariants.assertions import (
    ARRIVAL_TIMEOUT_S,
    CLEAR_EVENT_TIMEOUT_S,
    TOLERANCE_S,
    assert_alert_stays_open,
    assert_called_within,
)
from tests.invariants.configuration import SHIPPED_MODEL
from tests.invariants.emergencies import Emergency
from tests.invariants.home import BODY_SHAPE, Home, Impact
from tests.invariants.scenario import RoomScenario

_FALL = Impact(0.9, BODY_SHAPE)
_RADAR_LOSS_AND_HALL_PULSE = [
    (40, actions.RadarLoss()),
    (50, actions.SpuriousPulse(Sensor.MOTION_ELSEWHERE)),
]


@pytest.fixture
def scenario():
    return RoomScenario(SHIPPED_MODEL, Home(earlier_visit_count=4))


def raise_fall_alert(scenario, *, shower_runs=False):
    onset_at = Emergency(_FALL, shower_runs=shower_runs).start(scenario)
    return assert_called_within(scenario, onset_at, CLEAR_EVENT_TIMEOUT_S, {"fall"}).incident


def test_radar_loss_and_hall_pulse_do_not_cancel_a_fall(scenario):
    onset_at = Emergency(_FALL).start(scenario)
    scenario.schedule(_RADAR_LOSS_AND_HALL_PULSE)
    assert_called_within(scenario, onset_at, CLEAR_EVENT_TIMEOUT_S)


def test_radar_loss_and_hall_pulse_do_not_end_an_open_alert(scenario):
    raise_fall_alert(scenario)
    scenario.schedule(_RADAR_LOSS_AND_HALL_PULSE)
    assert_alert_stays_open(scenario, 2 * HOUR)


def test_faint_earlier_impacts_do_not_delay_a_fall_followed_by_coughs():
    scenario = RoomScenario(SHIPPED_MODEL, Home(earlier_visit_count=3, harmless_impact=Impact(0.5)))
    scenario.home = Home()
    scenario.make_visit()
    scenario.wait(HOUR)
    onset_at = Emergency(Impact(0.75)).start(scenario)
    scenario.schedule(
        (delay_s, actions.RepeatedAction(actions.DetectedSound(sound), 100, 12))
        for delay_s, sound in [(20, Sound.COUGH), (70, Sound.HANDLING)]
    )
    assert_called_within(scenario, onset_at, CLEAR_EVENT_TIMEOUT_S)


@pytest.mark.parametrize(
    "interruption",
    [
        pytest.param(actions.MicrophoneOutage(3), id="dropout"),
        pytest.param(actions.Restart(30), id="restart"),
        pytest.param(actions.ModePeriod(Mode.VISITORS, 5 * MINUTE), id="visitors"),
    ],
)
def test_interruption_during_a_visit_does_not_disable_long_stay(scenario, interruption):
    entered_at = scenario.now
    timeout_s = scenario.view.stay_limit_s + interruption.duration_s + TOLERANCE_S
    scenario.schedule([(10 * MINUTE, interruption)])
    scenario.enter()
    scenario.stay_active(timeout_s)
    assert_called_within(scenario, entered_at, timeout_s, {"long_stay"})


def test_faint_footstep_after_acknowledgement_is_not_arrival(scenario):
    raise_fall_alert(scenario)
    scenario.acknowledge_open_alerts()
    scenario.schedule([(5 * MINUTE, actions.DetectedSound(Sound.FOOTSTEPS, score=0.4))])
    assert_called_within(scenario, scenario.now + 1, ARRIVAL_TIMEOUT_S + TOLERANCE_S, {"fall"})


def test_shower_heard_again_after_a_dropout_is_not_arrival(scenario):
    raise_fall_alert(scenario, shower_runs=True)
    scenario.acknowledge_open_alerts()
    outage = actions.MicrophoneOutage(150)
    scenario.schedule([(5 * MINUTE, outage)])
    timeout_s = ARRIVAL_TIMEOUT_S + outage.duration_s + TOLERANCE_S
    assert_called_within(scenario, scenario.now + 1, timeout_s, {"fall"})


@pytest.mark.parametrize("option", ["false_alarm", "only_a_noise"])
def test_dismissing_a_fall_does_not_end_the_cord_alert(scenario, option):
    fall = raise_fall_alert(scenario)
    scenario.wait(MINUTE)
    scenario.pull_cord()
    scenario.submit(Resolve("ben", fall.id, **{option: True}))
    assert_called_within(scenario, scenario.now + 1, TOLERANCE_S, {"call"})
    assert_alert_stays_open(scenario, HOUR, {"call"})


@pytest.mark.parametrize("option", ["false_alarm", "only_a_noise"])
def test_fall_followed_by_the_cord_is_not_learned_as_harmless(scenario, option):
    fall = raise_fall_alert(scenario)
    scenario.wait(MINUTE)
    scenario.pull_cord()
    scenario.submit(Resolve("ben", fall.id, **{option: True}))
    scenario.wait(HOUR)
    assert not scenario.view.familiar_sounds


def test_pause_warns_of_a_pending_fall_and_still_alerts(scenario):
    onset_at = Emergency(_FALL).start(scenario)
    scenario.wait(20)
    actions.ModePeriod(Mode.PAUSE, HOUR).apply(scenario)
    assert scenario.get_events(EventType.NOTICE, {"fall"}, scenario.now)
    assert_called_within(scenario, onset_at, CLEAR_EVENT_TIMEOUT_S, {"fall"})
