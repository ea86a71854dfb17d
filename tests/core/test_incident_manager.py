"""Which detections open an incident, which are covered by one, and which raise one again."""

import pytest

from earshot_core.common.clock import DAY, MINUTE
from earshot_core.common.words import Phrase
from earshot_core.detection.config import DEFAULT_CONFIG
from earshot_core.detection.detection import Detection, Kind, Stage
from earshot_core.incidents.manager import IncidentManager
from earshot_core.incidents.state_machine import Acknowledge, Close, RecordRecovery
from earshot_core.stages import Stages
from tests.room_scenario import RULES_ONLY, START


class ManagerDriver:
    """Each step returns its events as "type kind"."""

    def __init__(self):
        self.manager, self.now = IncidentManager(DEFAULT_CONFIG), START

    def report(self, kind, minutes=0, stage="alert", *, since=None, is_inferred=False):
        self.now += minutes * MINUTE
        reason = Phrase("{reason}", reason=f"A {kind}.")
        detection = Detection(Kind(kind), since or self.now, reason, Stage(stage), is_inferred)
        return format_events(self.manager.report(detection, self.now))

    def apply(self, kind, command):
        return format_events(self.manager.apply(self.manager.open[kind], command, self.now))

    def advance(self, seconds):
        self.now += seconds
        context = Stages.create(RULES_ONLY, DEFAULT_CONFIG).get_context(self.now)
        return format_events(self.manager.advance(context, []))


def format_events(events):
    return [f"{event.type} {event.incident.kind}" for event in events]


@pytest.fixture
def driver():
    return ManagerDriver()


@pytest.mark.parametrize(
    ("first", "command", "minutes", "second", "is_raised"),
    [
        ("fall", None, 8, "fall", False),
        ("fall", None, 10, "fall", True),
        ("distress", Acknowledge("Kim"), 8, "fall", False),
        ("distress", Acknowledge("Kim"), 10, "fall", True),
        ("fall", None, 29, "distress", False),
        ("fall", None, 31, "distress", True),
        ("no_movement", None, 1, "fall", True),
        ("no_movement", Acknowledge("Kim"), 1, "distress", True),
        ("call", None, 1, "fall", True),
        ("call", None, 1, "distress", True),
        ("fall", RecordRecovery(), 1, "fall", True),
        ("fall", RecordRecovery(), 1, "distress", True),
        ("distress", RecordRecovery(), 1, "fall", True),
        ("distress", RecordRecovery(), 8, "distress", False),
        ("distress", RecordRecovery(), 10, "distress", True),
        ("call", None, 9, "call", False),
        ("call", None, 11, "call", True),
        ("call", RecordRecovery(), 1, "call", True),
        ("fall", None, 1, "call", True),
    ],
)
def test_second_detection_alerts_unless_covered(driver, first, command, minutes, second, is_raised):
    driver.report(first)
    if command:
        driver.apply(first, command)
    assert driver.report(second, minutes) == ([f"alert {second}"] if is_raised else [])


def test_cord_repeat_interval_starts_at_the_acknowledgement(driver):
    driver.report("call")
    driver.advance(5 * MINUTE)
    driver.apply("call", Acknowledge("Kim"))
    assert not driver.report("call", 9)
    assert driver.report("call", 2) == ["alert call"]


def test_stillness_is_covered_unless_it_starts_after_recovery_evidence(driver):
    driver.report("fall")
    assert not driver.report("no_movement", 60, is_inferred=True)
    driver.apply("fall", RecordRecovery())
    assert not driver.report("no_movement", since=START, is_inferred=True)
    assert not driver.report("no_movement", 4, is_inferred=True)
    assert driver.report("no_movement", 2, is_inferred=True) == ["alert no_movement"]


def test_simultaneous_incidents_have_different_ids(driver):
    driver.report("fall")
    driver.report("call")
    assert len({incident.id for incident in driver.manager.open.values()}) == 2


def test_check_in_becomes_an_alert_after_its_timeout(driver):
    assert driver.report("fall", stage="check_in") == ["check_in fall"]
    assert not driver.report("distress", stage="check_in") + driver.advance(44)
    assert driver.advance(1) == ["alert fall"]
    expected = "A fall. A check-in did not confirm that they are all right."
    assert str(driver.manager.open["fall"].reason) == expected


def test_alert_detection_promotes_an_open_check_in(driver):
    driver.report("no_movement", stage="check_in")
    assert driver.report("fall")[0] == "alert no_movement"


@pytest.mark.parametrize(("has_recovered", "expected"), [(False, "alert"), (True, "check_in")])
def test_check_in_is_skipped_while_an_alert_awaits_help(driver, has_recovered, expected):
    driver.report("long_stay")
    if has_recovered:
        driver.apply("long_stay", RecordRecovery())
    assert driver.report("fall", 1, "check_in") == [f"{expected} fall"]


def test_notice_becomes_an_alert_once(driver):
    driver.report("water_running", stage="notice")
    assert driver.report("water_running", 1) == ["alert water_running"]
    driver.apply("water_running", Acknowledge("Kim"))
    assert not driver.report("water_running", 30)


def test_comfort_notice_repeats_only_after_a_day(driver):
    for hours, expected in (0, ["notice damp"]), (23, []), (2, ["notice damp"]):
        assert driver.report("damp", 60 * hours, "notice") == expected
        driver.advance(0)


@pytest.mark.parametrize(
    ("kind", "seconds"),
    [("drill", 15 * MINUTE), ("routine_change", 7 * DAY), ("trial_over", 7 * DAY)],
)
def test_incident_without_a_continuing_cause_expires(driver, kind, seconds):
    driver.report(kind)
    assert not driver.advance(seconds - 1)
    assert driver.advance(1) == [f"resolved {kind}"]


def test_dismissed_drill_does_not_suppress_the_next(driver):
    driver.report("drill")
    driver.apply("drill", Close(Phrase("Done."), "Kim"))
    assert driver.report("drill") == ["alert drill"]
