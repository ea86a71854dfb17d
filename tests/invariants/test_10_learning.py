"""Invariant 10: learning never disables an alert, and an incident marked real is unlearned."""

from hypothesis import given
from hypothesis import strategies as st

from earshot_core.common.clock import HOUR, MINUTE
from earshot_core.common.observations import Mode, Resolve, Sensor, UnlearnPeriod
from earshot_core.common.sounds import Sound
from earshot_core.incidents.events import EventType
from tests.invariants import actions, strategies
from tests.invariants.assertions import (
    CLEAR_EVENT_TIMEOUT_S,
    STILLNESS_TIMEOUT_S,
    TOLERANCE_S,
    assert_alert_stays_open,
    assert_called_within,
    assert_no_event,
)
from tests.invariants.configuration import RULES_ONLY_MODEL, configure_property, with_each_model
from tests.invariants.emergencies import Emergency
from tests.invariants.home import BODY_SHAPE, LID_SHAPE, Impact
from tests.invariants.scenario import RoomScenario

_LID = Impact(0.9, LID_SHAPE)


def generate_homes_with_a_familiar_lid(visit_counts):
    return strategies.generate_homes(
        {Sensor.PRESENCE}, earlier_visit_count=visit_counts, harmless_impact=st.just(_LID)
    )


@with_each_model
@configure_property(5)
@given(
    home=strategies.generate_homes({Sensor.PRESENCE}),
    interruption=st.one_of(
        strategies.microphone_outages,
        strategies.restarts,
        st.builds(actions.ModePeriod, st.just(Mode.VISITORS), st.sampled_from([60, 600])),
    ),
    delay_s=st.integers(60, 2400),
)
def test_visit_excluded_from_learning_still_raises_long_stay(
    model_name, home, interruption, delay_s
):
    scenario = RoomScenario(model_name, home)
    entered_at = scenario.now
    timeout_s = scenario.view.stay_limit_s + interruption.duration_s + 2 * TOLERANCE_S
    scenario.schedule([(delay_s, interruption)])
    scenario.enter()
    scenario.stay_active(timeout_s)
    assert_called_within(scenario, entered_at, timeout_s, {"long_stay"})


@with_each_model
@configure_property(5)
@given(
    home=generate_homes_with_a_familiar_lid(st.integers(4, 5)),
    emergency=strategies.generate_emergencies(st.just(_LID)),
)
def test_familiar_impact_does_not_hide_the_stillness_after_it(model_name, home, emergency):
    scenario = RoomScenario(model_name, home)
    assert scenario.view.familiar_sounds
    onset_at = emergency.start(scenario)
    assert_called_within(scenario, onset_at, STILLNESS_TIMEOUT_S + TOLERANCE_S)
    assert_alert_stays_open(scenario)


@configure_property(3)
@given(home=generate_homes_with_a_familiar_lid(st.integers(4, 5)))
def test_familiar_impact_followed_by_activity_triggers_no_rule(home):
    scenario = RoomScenario(RULES_ONLY_MODEL, home)
    onset_at = Emergency(_LID).start(scenario)
    for _ in range(20):
        scenario.stay_active(40)  # Only `handling`, which is not recovery evidence.
    assert_no_event(scenario, EventType.ALERT, onset_at)


@with_each_model
@configure_property(3)
@given(
    home=generate_homes_with_a_familiar_lid(st.just(2)),
    restarts_first=st.booleans(),
    floor_activity=strategies.floor_activity,
)
def test_unlearned_visits_no_longer_make_an_impact_familiar(
    model_name, home, restarts_first, floor_activity
):
    scenario = RoomScenario(model_name, home)
    entered_at = scenario.now
    scenario.make_visit()
    scenario.wait(HOUR)
    scenario.make_visit()
    if restarts_first:
        scenario.schedule([(HOUR / 2, actions.Restart(20))])
    scenario.wait(HOUR)
    assert scenario.view.familiar_sounds
    scenario.submit(UnlearnPeriod(entered_at, scenario.last_exit_at))
    assert not scenario.view.familiar_sounds
    onset_at = Emergency(_LID).start(scenario)
    scenario.schedule(floor_activity)
    assert_called_within(scenario, onset_at, CLEAR_EVENT_TIMEOUT_S)


@with_each_model
@configure_property(3)
@given(
    home=generate_homes_with_a_familiar_lid(st.just(4)),
    emergency=strategies.generate_emergencies(
        st.builds(Impact, strategies.clear_scores, st.just(BODY_SHAPE)), shower_runs=st.just(False)
    ),
)
def test_unlearning_reverts_only_the_noise_mark_of_that_incident(model_name, home, emergency):
    scenario = RoomScenario(model_name, home)
    onset_at = emergency.start(scenario)
    call = assert_called_within(scenario, onset_at, CLEAR_EVENT_TIMEOUT_S, {"fall"})
    scenario.submit(Resolve("anna", call.incident.id, only_a_noise=True))
    resolved_at = scenario.now
    scenario.recover_and_leave()
    scenario.wait(HOUR)
    assert len(scenario.view.familiar_sounds) == 2
    scenario.submit(UnlearnPeriod(onset_at, resolved_at))
    assert len(scenario.view.familiar_sounds) == 1


@configure_property(3)
@given(home=strategies.generate_homes({Sensor.PRESENCE}), stay_minutes=st.integers(61, 66))
def test_unlearned_visit_no_longer_raises_the_stay_limit(home, stay_minutes):
    scenario = RoomScenario(RULES_ONLY_MODEL, home)
    initial_limit_s = scenario.view.stay_limit_s
    for _ in range(3):
        entered_at = scenario.now
        scenario.enter()
        scenario.stay_active(stay_minutes * MINUTE)
        scenario.make_sound(Sound.HELP)
        scenario.make_sound(Sound.HELP)
        scenario.recover_and_leave()
        scenario.wait(HOUR)
    period = UnlearnPeriod(entered_at, scenario.last_exit_at)
    scenario.make_visit()  # a visit is learned once the next one is complete
    scenario.wait(HOUR)
    assert scenario.view.stay_limit_s > initial_limit_s
    scenario.submit(period)
    assert scenario.view.stay_limit_s == initial_limit_s
