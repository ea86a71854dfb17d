"""How a home's carers respond to calls. They act only through their phones, never on a sensor."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from random import Random
from typing import Self

from earshot_core.common.clock import MINUTE
from earshot_core.common.observations import Acknowledge, Resolve
from earshot_core.detection.detection import Kind
from earshot_core.incidents.events import EventType, RoomEvent
from earshot_core.incidents.incident import Incident

from ..playback import Timed
from .household import Household
from .outcomes import Arrival, find_collapse
from .traits import draw_log_uniform

CONTACTS = ("first carer", "second carer")
# Each delay is the home's typical delay times a factor in this range. The longest travel time,
# 24 minutes, stays below RESTART_TIMEOUT_S, so a slow carer is not scored as an absent one.
_DELAY_FACTORS = (0.5, 1.6)
_TRAVEL_TIMES_S = (3 * MINUTE, 15 * MINUTE)


@dataclass(frozen=True)
class CarerProfile:
    """The ranges in `draw` are assumptions. None of them is fitted to data."""

    answer_probability: float
    """Of each call."""
    answer_delay_s: float
    no_show_probability: float
    """That a carer who said "I'm going" does not come."""
    travel_time_s: float
    false_alarm_probability: float
    """That a false alert is marked as false, and not only resolved."""
    noise_probability: float
    """That the mark on a false `fall` alert is "That was only a noise"."""

    @classmethod
    def draw(cls, rng: Random) -> Self:
        return cls(
            answer_probability=rng.uniform(0.3, 0.9),
            answer_delay_s=draw_log_uniform(rng, 15, 120),
            no_show_probability=rng.uniform(0.05, 0.3),
            travel_time_s=draw_log_uniform(rng, *_TRAVEL_TIMES_S),
            false_alarm_probability=rng.uniform(0.2, 0.9),
            noise_probability=rng.uniform(0, 0.6),
        )


class Carers:
    """`respond` is a `Responder` for one run of one home."""

    def __init__(self, household: Household, profile: CarerProfile, seed: str) -> None:
        self.arrivals: list[Arrival] = []
        self._household, self._profile, self._seed = household, profile, seed
        self._answers: dict[str, tuple[float, str]] = {}
        """The time and the contact of the latest answer, by incident id."""
        self._real_incident_ids: set[str] = set()

    def respond(self, event: RoomEvent) -> Iterator[Timed]:
        if event.incident is None:
            return
        if event.type is EventType.ALERT and find_collapse(self._household, event.time):
            self._real_incident_ids.add(event.incident.id)
        elif event.type is EventType.CALL:
            yield from self._answer_call(event.time, event.incident, event.contact)
        elif event.type is EventType.ACKNOWLEDGED:
            yield from self._visit_home(event.time, event.incident)

    def _answer_call(self, now: float, incident: Incident, contact: str) -> Iterator[Timed]:
        answered_at, _ = self._answers.get(incident.id, (-inf, ""))
        if now <= answered_at:  # an answer to an earlier call is already scheduled
            return
        rng = Random(f"{self._seed} call {now}")
        if rng.random() < self._profile.answer_probability:
            answered_at = now + self._profile.answer_delay_s * rng.uniform(*_DELAY_FACTORS)
            self._answers[incident.id] = answered_at, contact
            yield answered_at, Acknowledge(contact, incident.id, contact)

    def _visit_home(self, now: float, incident: Incident) -> Iterator[Timed]:
        # Seeded by time, so that incidents acknowledged together share one journey.
        rng, profile = Random(f"{self._seed} visit {now}"), self._profile
        if rng.random() < profile.no_show_probability:
            return
        _, contact = self._answers.get(incident.id, (now, CONTACTS[0]))
        arrived_at = now + profile.travel_time_s * rng.uniform(*_DELAY_FACTORS)
        self.arrivals.append(Arrival(arrived_at, incident.id))
        if scene := find_collapse(self._household, arrived_at):
            yield scene.end, Resolve(contact, incident.id)
        elif incident.id in self._real_incident_ids:
            yield arrived_at, Resolve(contact, incident.id)
        else:
            is_marked = rng.random() < profile.false_alarm_probability
            is_noise = incident.kind is Kind.FALL and rng.random() < profile.noise_probability
            resolve = Resolve(
                contact, incident.id, false_alarm=is_marked, only_a_noise=is_marked and is_noise
            )
            yield arrived_at, resolve
