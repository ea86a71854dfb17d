"""Decide when a visit is complete, and whether the home's profile learns from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile

from ..adaptation.profile import CompletedVisit, HomeProfile
from ..adaptation.sound_memory import SoundExample, SoundMemory, select_harmless
from ..adaptation.traits import SETTLING_S, measure_traits
from ..common.clock import NEVER
from ..common.sounds import Sound
from ..features.snapshot import Features
from .evidence import get_co2_climb
from .visit import Visit

_SOUND_MARGIN_S = 30
_EXIT_DELAY_S = 15
_CRIES = (Sound.HELP, Sound.DISTRESS)


@dataclass(slots=True)
class VisitLearner:
    profile: HomeProfile = field(default_factory=HomeProfile)
    deferred_visit: CompletedVisit | None = None
    """Learned when the next visit is measured, since a carer may yet report an incident."""
    _measured_until: float | None = None
    _visit: Visit | None = None
    """The latest visit, as last seen."""
    _is_measured: bool = True

    def update(
        self, features: Features, visit: Visit | None, log: Sequence[tuple[float, str]], now: float
    ) -> None:
        previous, self._visit = self._visit, visit
        if previous and visit and previous.started_at != visit.started_at:
            self._measure_visit(previous, features, log, visit.started_at - 1)
        if not visit or visit.ended_at is None:
            self._is_measured = not visit
        elif visit is previous and now - visit.last_activity_at >= SETTLING_S:
            self._measure_visit(visit, features, log, now)
        deferred = self.deferred_visit
        if visit and deferred and deferred.started_at == visit.started_at and not visit.is_ordinary:
            self.deferred_visit = None

    def discard_visit(self, now: float) -> None:
        """Learn nothing from the latest visit, or from any event before `now`."""
        if (
            self._visit
            and self.deferred_visit
            and self.deferred_visit.started_at == self._visit.started_at
        ):
            self.deferred_visit = None
        self._visit, self._measured_until = None, now

    def replace_sounds(self, sounds: SoundMemory) -> None:
        self.profile = replace(self.profile, sounds=sounds)

    def learn_check_in(self, start_at: float, asked_at: float, cried_at: float) -> None:
        """She said that she was fine, so the sounds that caused the question are examples."""
        recent = select_harmless(self.profile.sounds.get_recent(start_at, asked_at), cried_at)
        examples = [example for example in recent if example.sound is not Sound.OTHER]
        visit_started_at = self._visit.started_at if self._visit else start_at
        self.replace_sounds(self.profile.sounds.learn_visit(examples, visit_started_at))

    def revert_check_ins(self) -> None:
        """The open visit has had a real incident."""
        if self._visit and self._visit.ended_at is None:
            start_at = self._visit.started_at - _SOUND_MARGIN_S
            self.replace_sounds(self.profile.sounds.revert_visit(start_at))

    def unlearn_period(self, start_at: float, end_at: float) -> None:
        self.profile = self.profile.unlearn_period(start_at, end_at)
        deferred = self.deferred_visit
        if deferred and deferred.started_at <= end_at and deferred.ended_at >= start_at:
            self.deferred_visit = None

    def _measure_visit(
        self, visit: Visit, features: Features, log: Sequence[tuple[float, str]], until_at: float
    ) -> None:
        was_measured, self._is_measured = self._is_measured, True
        if was_measured or visit.ended_at is None or not visit.is_confirmed:
            return  # the events of an unconfirmed visit count as the empty room's
        if self.deferred_visit and self.deferred_visit.started_at != visit.started_at:
            self.profile = self.profile.update(self.deferred_visit)
        empty_since, self._measured_until, self.deferred_visit = (
            self._measured_until,
            until_at,
            None,
        )
        # If CO2 has kept rising, the person may not have left.
        if not visit.is_ordinary or get_co2_climb(features, self.profile, visit, until_at) >= 1:
            return
        start_at = empty_since or NEVER
        recent = takewhile(lambda event: event[0] > start_at - _SOUND_MARGIN_S, reversed(log))
        events = [(at, name) for at, name in recent if start_at < at <= until_at][::-1]
        log_period = empty_since or (events[0][0] if events else until_at), until_at
        started_at, active_at = visit.started_at, visit.last_activity_at
        traits = dict(measure_traits(events, log_period, started_at, active_at, visit.ended_at))
        cried_at = max((at for at, name in events if name in _CRIES), default=NEVER)
        examples = select_harmless(self._split_sounds(visit, start_at, until_at), cried_at)
        stay_s, had_alert = round(active_at - started_at, 0), visit.alerted_at is not None
        self.deferred_visit = CompletedVisit(
            started_at, visit.ended_at, stay_s, traits, tuple(examples), had_alert
        )
        if features.co2.is_working(until_at):
            response, left_at = self.profile.co2_response, active_at + _EXIT_DELAY_S
            response = response.fit_visit(features.co2.trend, started_at, left_at)
            self.profile = replace(self.profile, co2_response=response)

    def _split_sounds(self, visit: Visit, start_at: float, end_at: float) -> list[SoundExample]:
        """Return the visit's sounds. Forget the unnamed ones that also occurred outside it."""
        inside, outside = [], []
        for example in self.profile.sounds.get_recent(start_at, end_at):
            # A cistern or a fan goes on after she has left, and would after a collapse.
            is_unnamed = example.sound is Sound.OTHER
            last_at = visit.last_activity_at if is_unnamed else visit.ended_at or end_at
            if visit.started_at - _SOUND_MARGIN_S <= example.at <= last_at + _SOUND_MARGIN_S:
                inside.append(example)
            elif is_unnamed:
                outside.append(example)
        self.replace_sounds(self.profile.sounds.remove_matches(outside))
        return inside
