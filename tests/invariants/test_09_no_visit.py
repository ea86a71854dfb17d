"""Invariant 9: only a confirmed visit or a mode restarts the `no_visit` clock."""

from hypothesis import given
from hypothesis import strategies as st

from earshot_core.common.clock import HOUR, MINUTE
from earshot_core.common.observations import Mode, Resolve, Sensor
from earshot_core.common.sounds import Sound
from earshot_core.incidents.events import EventType
from tests.invariants import actions, strategies
from tests.invariants.assertions import assert_called_within, assert_no_event
from tests.invariants.configuration import configure_property, with_each_model
from tests.invariants.home import RECOMMENDED_SENSORS
from tests.invariants.scenario import COLLAPSE_KINDS, RoomScenario

_NO_VISIT = frozenset({"no_visit"})
# Covers the time from an exit to the detected end of its visit.
_CLOCK_TOLERANCE_S = 20 * MINUTE
_CAT_SOUNDS = (Sound.HANDLING, Sound.OTHER, Sound.KNOCK)


def generate_homes(required_sensors=frozenset(), **overrides):
    """Homes with at least one visit, and a slow CO2 sensor so that a day is quick to simulate."""
    return strategies.generate_homes(
        required_sensors,
        earlier_visit_count=st.sampled_from([1, 3]),
        co2_interval_s=st.just(600),
        **overrides,
    )


def dismiss_collapse_alerts(scenario):
    """Have a carer resolve every collapse alert as a false alarm, without visiting the room."""

    def dismiss_alert(event):
        if event.type is EventType.ALERT and event.incident.kind in COLLAPSE_KINDS:
            resolve = Resolve("anna", event.incident.id, false_alarm=True)
            scenario.driver.call_later(MINUTE, scenario.submit, resolve)

    scenario.event_listeners.append(dismiss_alert)


def assert_no_visit_alert(scenario, clock_started_at, max_delay_s=0):
    timeout_s = scenario.view.no_visit_limit_s + max_delay_s + _CLOCK_TOLERANCE_S
    return assert_called_within(scenario, clock_started_at, timeout_s, _NO_VISIT)


def assert_clock_starts_at(scenario, clock_started_at):
    earliest_at = clock_started_at + scenario.view.no_visit_limit_s - _CLOCK_TOLERANCE_S
    scenario.wait(earliest_at - scenario.now)
    assert_no_event(scenario, EventType.ALERT, scenario.last_exit_at, _NO_VISIT)
    assert_no_visit_alert(scenario, clock_started_at)


@with_each_model
@configure_property(5)
@given(
    home=generate_homes(),
    outage=strategies.outages,
    outage_hour=st.integers(1, 15),
    data=st.data(),
)
def test_errors_and_outages_do_not_restart_the_clock(model_name, home, outage, outage_hour, data):
    errors = data.draw(st.lists(strategies.generate_errors(home), max_size=5), label="errors")
    scenario = RoomScenario(model_name, home)
    dismiss_collapse_alerts(scenario)
    scenario.schedule((index * 3 * HOUR + HOUR / 2, error) for index, error in enumerate(errors))
    scenario.schedule([(outage_hour * HOUR, outage)])
    assert_no_visit_alert(scenario, scenario.last_exit_at, outage.duration_s)


@with_each_model
@configure_property(5)
@given(
    home=generate_homes(RECOMMENDED_SENSORS, lamp_timeout_s=st.integers(90, 600)),
    cat_visit=st.builds(
        actions.CatVisit,
        st.integers(40, 300),
        st.lists(st.sampled_from(_CAT_SOUNDS), min_size=2, max_size=8).map(tuple),
    ),
    interval_hours=st.integers(3, 8),
)
def test_cat_visits_do_not_restart_the_clock(model_name, home, cat_visit, interval_hours):
    scenario = RoomScenario(model_name, home)
    dismiss_collapse_alerts(scenario)
    scenario.schedule((hour * HOUR, cat_visit) for hour in range(1, 18, interval_hours))
    assert_no_visit_alert(scenario, scenario.last_exit_at)


@with_each_model
@configure_property(3)
@given(home=generate_homes(), delay_hours=st.integers(1, 17))
def test_visit_restarts_the_clock(model_name, home, delay_hours):
    scenario = RoomScenario(model_name, home)
    scenario.wait(delay_hours * HOUR)
    scenario.make_visit()
    assert_clock_starts_at(scenario, scenario.last_exit_at)


@with_each_model
@configure_property(3)
@given(home=generate_homes(), mode=st.sampled_from(Mode), delay_hours=st.integers(1, 17))
def test_mode_restarts_the_clock(model_name, home, mode, delay_hours):
    scenario = RoomScenario(model_name, home)
    scenario.wait(delay_hours * HOUR)
    actions.ModePeriod(mode, HOUR).apply(scenario)
    assert_clock_starts_at(scenario, scenario.now + HOUR)


@with_each_model
@configure_property(3)
@given(
    home=generate_homes({Sensor.PERSON}),
    delay_hours=st.integers(1, 15),
    absence_s=st.sampled_from([3 * HOUR, MINUTE, 26 * HOUR]),
)
def test_time_out_of_the_home_stops_the_clock(model_name, home, delay_hours, absence_s):
    scenario = RoomScenario(model_name, home)
    scenario.wait(delay_hours * HOUR)
    scenario.sensors.set_value(Sensor.PERSON, 0)
    scenario.wait(absence_s)
    scenario.sensors.set_value(Sensor.PERSON, 1)
    assert_clock_starts_at(scenario, scenario.last_exit_at + absence_s)
