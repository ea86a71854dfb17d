"""The simulator's scoring and its people, on hand-built events. Times are in minutes."""

from dataclasses import replace
from math import inf
from types import SimpleNamespace

import pytest

from earshot_core.common.clock import MINUTE
from earshot_core.common.observations import Acknowledge, Answer, Resolve
from earshot_core.detection.detection import Kind
from earshot_core.incidents.events import EventType, RoomEvent
from model_tools.simulation.carers import CarerProfile, Carers
from model_tools.simulation.check_ins import answer_check_in
from model_tools.simulation.outcomes import Arrival, MissReason, score_events, score_timer
from model_tools.simulation.person import Collapse, Cue, Scene

ORDINARY_VISIT = Scene(10 * MINUTE, 30 * MINUTE, "shower", shuts_door=True)
ORDINARY_VISIT.cues.append(Cue(15 * MINUTE, "shower", 20 * MINUTE))
COLLAPSE_VISIT = Scene(95 * MINUTE, 155 * MINUTE, "toilet", shuts_door=True)
COLLAPSE_VISIT.collapse = Collapse.FALL
COLLAPSE_VISIT.collapsed_at, COLLAPSE_VISIT.helped_at = 100 * MINUTE, 150 * MINUTE
HOUSEHOLD = SimpleNamespace(start=0, end=300 * MINUTE, scenes=[ORDINARY_VISIT, COLLAPSE_VISIT])
RELIABLE_CARERS = CarerProfile(
    answer_probability=1,
    answer_delay_s=60,
    no_show_probability=0,
    travel_time_s=5 * MINUTE,
    false_alarm_probability=1,
    noise_probability=1,
)


def build_events(script):
    """Parse "MINUTE TYPE [KIND], ...". The kind, `fall` by default, is also the incident's id."""
    events = []
    for entry in filter(None, script.split(",")):
        minute, event_type, kind = [*entry.split(), "fall"][:3]
        incident = SimpleNamespace(id=kind, kind=Kind(kind))
        time = float(minute) * MINUTE
        events.append(RoomEvent(time, EventType(event_type), incident, contact="Ann"))
    return events


def score_collapse(script, arrival_minute=None):
    arrivals = [] if arrival_minute is None else [Arrival(arrival_minute * MINUTE, "fall")]
    (result,) = score_events(HOUSEHOLD, build_events(script), arrivals).collapses
    return result


@pytest.mark.parametrize(
    ("script", "arrival_minute", "expected_minutes"),
    [
        pytest.param("104 alert, 105 call, 106 call", None, 5, id="first call"),
        pytest.param("130 call", None, 30, id="at the deadline"),
        pytest.param("105 call, 152 resolved", None, 5, id="ended after help"),
        pytest.param("105 call, 106 call distress, 107 resolved", None, 5, id="other alert open"),
        pytest.param("105 call, 106 resolved, 120 call distress", None, 5, id="alerted again"),
        pytest.param("105 call, 106 acknowledged, 120 resolved", 115, 5, id="carer arrived"),
        pytest.param("105 call, 106 acknowledged, 126 call", None, 5, id="calls restarted"),
        pytest.param("105 call, 140 acknowledged", None, 5, id="helped before restart was due"),
        pytest.param("90 call, 110 call", None, 10, id="earlier alert calls again"),
        pytest.param("99 call, 101 acknowledged", 110, 1, id="earlier alert answered"),
    ],
)
def test_collapse_is_detected(script, arrival_minute, expected_minutes):
    result = score_collapse(script, arrival_minute)
    assert (result.delay_s, result.miss_reason) == (expected_minutes * MINUTE, None)


@pytest.mark.parametrize(
    ("script", "arrival_minute", "expected_reason"),
    [
        ("", None, MissReason.NO_CALL),
        ("105 alert", None, MissReason.NO_CALL),
        ("131 call", None, MissReason.NO_CALL),
        ("105 call no_visit", None, MissReason.NO_CALL),
        ("50 call, 51 acknowledged", None, MissReason.NO_CALL),
        ("105 call, 140 resolved", None, MissReason.ALERT_ENDED),
        ("105 call, 106 acknowledged, 110 resolved", 115, MissReason.ALERT_ENDED),
        ("99 call, 101 resolved, 140 call distress", None, MissReason.ALERT_ENDED),
        ("105 call, 106 acknowledged", None, MissReason.NO_SHOW),
        ("105 call, 106 acknowledged, 110 arrived", None, MissReason.NO_SHOW),
    ],
)
def test_collapse_is_missed(script, arrival_minute, expected_reason):
    result = score_collapse(script, arrival_minute)
    assert (result.delay_s, result.miss_reason) == (inf, expected_reason)


def test_only_an_unacknowledged_earlier_alert_is_already_ringing():
    assert score_collapse("90 call").already_ringing
    assert not score_collapse("90 call, 91 acknowledged").already_ringing
    assert not score_collapse("90 call, 91 resolved").already_ringing


def test_alert_repeated_because_nobody_came_is_not_another_false_alert():
    script = "12 alert, 33 not_arrived, 33 alert, 60 alert, 97 alert distress, 105 alert call"
    assert score_events(HOUSEHOLD, build_events(script)).false_alerts == {"fall": 2, "distress": 1}


def test_check_in_during_a_collapse_is_not_counted():
    events = build_events("12 check_in, 60 check_in, 105 check_in")
    assert score_events(HOUSEHOLD, events).check_in_count == 2


@pytest.mark.parametrize(("alert_minute", "expected_delay_s"), [(115, 15 * MINUTE), (135, inf)])
def test_timer_has_the_same_deadline(alert_minute, expected_delay_s):
    outcome = score_timer(HOUSEHOLD, [25 * MINUTE, alert_minute * MINUTE])
    assert outcome.false_alerts == {"timer": 1}
    assert [result.delay_s for result in outcome.collapses] == [expected_delay_s]


def collect_responses(script, **overrides):
    carers = Carers(HOUSEHOLD, replace(RELIABLE_CARERS, **overrides), "seed")
    responses = [timed for event in build_events(script) for timed in carers.respond(event)]
    return responses, carers.arrivals


def test_carer_answers_once_and_again_when_calls_restart():
    responses, _ = collect_responses("40 call, 40.4 call, 62 call")
    assert [response for _, response in responses] == [Acknowledge("Ann", "fall", "Ann")] * 2
    assert 40 * MINUTE < responses[0][0] < 62 * MINUTE < responses[1][0]


def test_carer_may_not_answer_or_not_come():
    assert collect_responses("40 call", answer_probability=0) == ([], [])
    assert collect_responses("41 acknowledged", no_show_probability=1) == ([], [])


@pytest.mark.parametrize(("kind", "expected_noise"), [("fall", True), ("distress", False)])
def test_carer_marks_a_false_alert_on_arrival(kind, expected_noise):
    ((resolved_at, resolve),), (arrival,) = collect_responses(f"41 acknowledged {kind}")
    assert resolved_at == arrival.time > 41 * MINUTE
    assert (resolve.false_alarm, resolve.only_a_noise) == (True, expected_noise)


def test_carer_who_finds_her_down_resolves_after_she_is_helped_out():
    responses, _ = collect_responses("98 alert, 99 acknowledged")
    assert responses == [(COLLAPSE_VISIT.end, Resolve("first carer", "fall"))]


def test_carer_who_comes_late_does_not_mark_a_real_alert_as_false():
    ((_, resolve),), _ = collect_responses("105 alert, 160 acknowledged")
    assert not resolve.false_alarm


@pytest.mark.parametrize(
    ("minute", "expected_rate"),
    [(12, 0.9), (17, 0.6), (29.99, 0), (60, 0), (99.99, 0), (120, 0)],
    ids=["inside", "showering", "leaving", "outside", "collapsing", "down"],
)
def test_check_in_answer_rate(minute, expected_rate):
    (event,) = build_events(f"{minute} check_in")
    answers = [timed for seed in range(1000) for timed in answer_check_in(HOUSEHOLD, seed, event)]
    assert len(answers) / 1000 == pytest.approx(expected_rate, rel=0.06)
    assert all(at > event.time and answer == Answer("fall", fine=True) for at, answer in answers)
