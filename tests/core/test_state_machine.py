"""Properties of `apply_command` for seeded random command sequences."""

from copy import deepcopy
from random import Random

import pytest

from earshot_core.common.words import Phrase
from earshot_core.detection.config import DEFAULT_CONFIG
from earshot_core.detection.detection import Kind, Stage
from earshot_core.incidents.incident import Incident
from earshot_core.incidents.state_machine import (
    Acknowledge,
    Close,
    Escalate,
    Raise,
    RecordDelivery,
    RecordRecovery,
    apply_command,
    get_escalation_due_at,
)
from tests.room_scenario import START

REASON = Phrase("A reason.")
CONTACTS = ("first", "second", "third")


def create_alert(kind):
    return Incident("1", kind, Stage.ALERT, START, REASON, START)


def draw_command(rng, roster, now):
    contact = rng.choice([*CONTACTS, ""])
    weights = [
        (Escalate(roster), 12),
        (RecordDelivery(roster, rng.choice(CONTACTS), rng.random() < 0.5), 4),
        (Acknowledge(rng.choice(["Kim", "Lee"]), contact), 3),
        (RecordRecovery(), 1),
        (Raise(Stage.ALERT, REASON, now), 1),
        (Close(REASON, "Kim"), 0.3),
    ]
    return rng.choices(*zip(*weights, strict=True))[0]


@pytest.fixture(scope="module")
def transitions():
    """Return (before, command, after, event types, time, roster) for every step."""
    rng, steps = Random(0), []
    for _ in range(60):
        incident = create_alert(rng.choice([Kind.CALL, Kind.FALL, Kind.NO_VISIT]))
        roster, now = CONTACTS[: rng.randint(1, 3)], START
        while incident:
            now += rng.choice([1, 30, 60, 400, 1300])
            command, original = draw_command(rng, roster, now), deepcopy(incident)
            after, events = apply_command(incident, command, now, DEFAULT_CONFIG)
            assert incident == original
            steps.append((incident, command, after, [event.type for event in events], now, roster))
            incident = after
    assert {"arrived", "not_arrived", "resolved"} <= {name for step in steps for name in step[3]}
    return steps


def test_only_close_ends_an_incident(transitions):
    for _, command, after, event_types, _, _ in transitions:
        assert (after is None) == (event_types == ["resolved"]) == isinstance(command, Close)


def test_identity_and_history_are_kept(transitions):
    for before, _, after, _, _, _ in transitions:
        if after:
            assert (after.id, after.kind, after.stage) == (before.id, before.kind, Stage.ALERT)
            assert set(before.called) <= set(after.called)
            assert set(before.reached) <= set(after.reached)
            assert set(before.never_came) <= set(after.never_came)


def test_call_is_due_within_the_arrival_timeout_unless_the_responder_arrived(transitions):
    for _, _, after, _, now, roster in transitions:
        if after and not (after.acknowledged and after.has_arrival):
            due_at = get_escalation_due_at(after, roster, DEFAULT_CONFIG)
            assert due_at <= now + DEFAULT_CONFIG.arrival_timeout_s
            _, events = apply_command(after, Escalate(roster), max(due_at, now), DEFAULT_CONFIG)
            assert (events[-1].type, events[-1].contact in roster) == ("call", True)


def test_acknowledgement_postpones_calls_until_the_arrival_timeout(transitions):
    for before, command, after, event_types, now, _ in transitions:
        if before.acknowledged and isinstance(command, Escalate):
            is_timed_out = now >= before.acknowledged_at + DEFAULT_CONFIG.arrival_timeout_s
            if is_timed_out and not before.has_arrival:
                assert event_types == ["not_arrived", "alert", "call"]
                assert before.acknowledged_by in after.never_came
            else:
                assert (after, event_types) == (before, [])


def test_acknowledgement_never_overwrites_another_or_inherits_an_arrival(transitions):
    for before, command, after, event_types, _, _ in transitions:
        if isinstance(command, Acknowledge) and before.acknowledged:
            assert (after, event_types) == (before, [])
        elif isinstance(command, Acknowledge):
            assert (after.acknowledged_by, after.has_arrival) == (command.by, False)


def test_raise_voids_the_acknowledgement_and_the_recovery(transitions):
    for _, command, after, event_types, _, _ in transitions:
        if isinstance(command, Raise):
            assert (after.acknowledged, after.attended, event_types) == (False, False, ["alert"])


@pytest.mark.parametrize(("contact", "expected"), [("a", "It worked."), ("", "their own device.")])
def test_drill_succeeds_only_if_a_contact_device_acknowledges_it(contact, expected):
    command = Acknowledge("Kim", contact)
    after, (event,) = apply_command(create_alert(Kind.DRILL), command, START, DEFAULT_CONFIG)
    assert after is None
    assert str(event.outcome).endswith(expected)
