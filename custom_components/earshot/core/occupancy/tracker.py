"""Start and end visits by the occupancy probability."""

from dataclasses import dataclass
from typing import Any

from ..adaptation.profile import HomeProfile
from ..common.clock import MINUTE, NEVER
from ..common.observations import Mode, Sensor
from ..common.sounds import Sound
from ..features.counters import FeatureEvent as Event
from ..features.counters import RuleEvent
from ..features.environment import ENVIRONMENT_FEATURE_NAMES
from ..features.snapshot import Features
from .evidence import (
    ENTRY_WINDOW_S,
    FIXTURE_SOUNDS,
    INSIDE_SOUNDS,
    get_arrival_evidence,
    get_stay_evidence,
)
from .logistic import Evidence, Logistic
from .visit import Occupancy, Visit

_NEGLIGIBLE, _EMPTY, _OCCUPIED, _CERTAIN = 0.05, 0.2, 0.75, 0.9
REOPEN_WINDOW_S = 20 * MINUTE
"""For this long after a visit, new evidence can show that the person never left."""
_CO2_SURGE_SUM, _CO2_SURGE_S, _MAX_CO2_BACKGROUND_RATE = 5, 13 * MINUTE, 0.03
_CISTERN_REFILL_S, _EXIT_NOISE_S, _DOOR_NOISE_S, _ENTRY_S = 90, 10, 15, 30
_MIN_QUIET_S, _MIN_QUIET_IF_UNHEARD_S = 15 * MINUTE, 3 * MINUTE
_MAX_STAY_GAP_S = 5 * MINUTE
_SENSED_ENTRY = (Event.LAMP_ON, Event.DOOR_OPENED, Event.DOOR_SHUT, Event.MOTION, Event.RADAR_ON)
_HEARD_ENTRY = (Event.ACTIVITY, Event.USED_DOOR, Event.WALKED, Sound.FALL, Event.VOCALIZATION)
_SENSED_EXIT = ("light_switched_off", "door_opened", "motion_elsewhere", "radar_empty")
_LIKELY_EXIT = ("sounds_of_leaving", "steps_last", "co2_nobody", "light_went_out", "finished")


@dataclass(frozen=True)
class OccupancyModel:
    readings: Logistic
    """Over the environment features. Its output is one input of the other two."""
    arrival: Logistic
    stay: Logistic


@dataclass(slots=True)
class VisitTracker:
    model: OccupancyModel
    occupancy: Occupancy = Occupancy()  # noqa: RUF009 - immutable
    calibration: Logistic | None = None
    """This home's replacement for `model.readings`."""
    _hold_until: float = NEVER
    _event_count: int = 0
    _readings_cache: tuple[Logistic | None, tuple[float, ...], float] = (None, (), 0.0)

    def update(self, features: Features, profile: HomeProfile, now: float) -> Occupancy:
        if visit := self.occupancy.open_visit:
            self._update_open_visit(features, profile, visit, now)
        elif Mode.PAUSE not in features.modes:
            self._update_empty_room(features, profile, now)
        if self.occupancy.open_visit and (features.modes or features.outage.is_ongoing(now)):
            self.exclude_from_training()
        return self.occupancy

    def hold_visit(self, until_at: float) -> None:
        """End no visit before `until_at`."""
        self._hold_until = until_at

    def reopen_visit(self, features: Features, profile: HomeProfile, now: float) -> None:
        """Someone is inside after all."""
        if self.occupancy.last_visit and now - self.occupancy.empty_since < 2 * REOPEN_WINDOW_S:
            self._replace_visit(ended_at=None)
        else:
            self._start_visit(features, profile, now)

    def record_alert(self, now: float) -> None:
        if (visit := self.occupancy.open_visit) and visit.alerted_at is None:
            self._replace_visit(alerted_at=now)

    def confirm_well(self, now: float) -> None:
        self._replace_visit(confirmed_well_at=now)

    def exclude_from_training(self) -> None:
        self._replace_visit(exclude_from_training=True)

    def discard_visit(self, now: float) -> None:
        """End the visit on a person's word, so that no evidence can reopen it."""
        self.occupancy = Occupancy(None, now, self.occupancy.last_activity_at)

    def _replace_visit(self, **changes: Any) -> None:
        if visit := self.occupancy.last_visit:
            self.occupancy = Occupancy(visit._replace(**changes), *self.occupancy[1:])

    def _update_open_visit(
        self, features: Features, profile: HomeProfile, visit: Visit, now: float
    ) -> None:
        visit = self._refresh_visit(features, visit)
        evidence = get_stay_evidence(features, profile, visit, now)
        if self._predict(self.model.stay, evidence, features) > _EMPTY or now < self._hold_until:
            return
        is_exit_sensed = any(evidence[name] for name in _SENSED_EXIT)
        is_only_lamp = evidence["light_went_out"] and not visit.is_heard
        # Silence alone ends a visit late, and only the silence that was observed.
        quiet_s = now - max(visit.last_activity_at, features.audio_restored_at)
        is_quiet = quiet_s >= (_MIN_QUIET_S if visit.is_heard else _MIN_QUIET_IF_UNHEARD_S)
        is_exit_likely = is_quiet or any(evidence[name] for name in _LIKELY_EXIT)
        if is_exit_sensed or is_only_lamp or (features.can_infer_stillness and is_exit_likely):
            self._replace_visit(ended_at=now, is_exit_sensed=is_exit_sensed)
            self.occupancy = self.occupancy._replace(empty_since=now + _EXIT_NOISE_S)

    def _update_empty_room(self, features: Features, profile: HomeProfile, now: float) -> None:
        """Resume the last visit or start a new one. After a sensed exit, prefer a new one."""
        last_visit, empty_since, last_activity_at, probability, _ = self.occupancy
        has_new_events = features.event_count != self._event_count
        self._event_count = features.event_count
        recent = last_visit if now - empty_since < REOPEN_WINDOW_S else None
        is_uncertain = recent and (probability >= _NEGLIGIBLE or features.co2.is_working(now))
        self.occupancy = Occupancy(last_visit, empty_since, last_activity_at)
        if not (has_new_events or is_uncertain):
            return
        if recent and not recent.is_exit_sensed and self._resume(features, profile, recent, now):
            return
        if self._detect_arrival(features, profile, now):
            self._start_visit(features, profile, now)
        elif recent and recent.is_exit_sensed:
            self._resume(features, profile, recent, now)

    def _detect_arrival(self, features: Features, profile: HomeProfile, now: float) -> bool:
        counters, empty_since = features.counters, self.occupancy.empty_since
        since = max(empty_since, now - ENTRY_WINDOW_S)
        if counters.get_latest(*_SENSED_ENTRY, *_HEARD_ENTRY, Event.CO2_RISE) <= since:
            return False
        evidence = get_arrival_evidence(features, profile, empty_since, now)
        # Without audio, no sound can confirm what a sensor reports.
        threshold = _OCCUPIED if features.has_audio else _EMPTY
        if self._predict(self.model.arrival, evidence, features) >= threshold:
            return True
        # A fall or a call with any evidence of entry starts a visit, whatever the model says.
        is_sensed_empty = False in map(features.switches.get, (Sensor.PRESENCE, Sensor.MOTION))
        has_entered = counters.get_latest(*_SENSED_ENTRY, RuleEvent.FALL_SENSED) > since or (
            counters.last_activity_at > since and not is_sensed_empty
        )
        is_hurt = counters.get_latest(Sound.FALL, Sound.HELP) > since
        return (is_hurt and has_entered) or self._is_co2_surging(features, profile, now)

    def _is_co2_surging(self, features: Features, profile: HomeProfile, now: float) -> bool:
        """Whether CO2 has risen for long, in a room where it does not rise by itself."""
        rise = features.counters[Event.CO2_RISE]
        return (
            now - rise.at < MINUTE
            and rise.long_sum >= _CO2_SURGE_SUM
            and now - self.occupancy.empty_since > _CO2_SURGE_S
            and profile.get_mean("stray_co2_rise", 0.1) < _MAX_CO2_BACKGROUND_RATE
        )

    def _start_visit(self, features: Features, profile: HomeProfile, now: float) -> None:
        since = max(self.occupancy.empty_since, now - ENTRY_WINDOW_S)
        times = (features.counters[name].at for name in (*_SENSED_ENTRY, *_HEARD_ENTRY))
        started_at = min((at for at in times if at > since), default=now)
        if self._is_co2_surging(features, profile, now):
            started_at = now - _CO2_SURGE_S
        empty_ppm = min(features.co2.trend.values) if features.co2.is_working(now) else None
        visit, last = Visit(started_at, started_at, empty_ppm=empty_ppm), self.occupancy.last_visit
        if last and last.is_confirmed and started_at - last.last_activity_at < _MAX_STAY_GAP_S:
            stay_s = started_at - last.started_at + last.earlier_stay_s
            visit = visit._replace(earlier_stay_s=stay_s)
        self._refresh_visit(features, visit)

    def _resume(self, features: Features, profile: HomeProfile, visit: Visit, now: float) -> bool:
        evidence = get_stay_evidence(features, profile, visit, now)
        threshold = _CERTAIN if visit.is_exit_sensed else _OCCUPIED
        if is_resumed := self._predict(self.model.stay, evidence, features) >= threshold:
            self._refresh_visit(features, visit._replace(ended_at=None))
        return is_resumed

    def _predict(self, model: Logistic, evidence: Evidence, features: Features) -> float:
        readings = self.calibration or self.model.readings
        if self._readings_cache[:2] != (readings, features.environment):
            environment = dict(zip(ENVIRONMENT_FEATURE_NAMES, features.environment, strict=True))
            self._readings_cache = readings, features.environment, readings.predict(environment)
        # The readings count only towards presence, since a person can collapse in the dark.
        evidence["readings"] = max(2 * self._readings_cache[2] - 1, 0)
        self.occupancy = Occupancy(*self.occupancy[:3], *model.explain(evidence))
        return self.occupancy.probability

    def _refresh_visit(self, features: Features, visit: Visit) -> Visit:
        counters, started_at = features.counters, visit.started_at
        _, empty_since, last_activity_at, probability, contributions = self.occupancy
        if (active_at := counters[Event.ACTIVITY].at) >= started_at:
            visit, last_activity_at = Visit(started_at, active_at, *visit[2:]), active_at
        if Sensor.DOOR in features.switches:
            visit = visit._replace(is_shut_in=_is_shut_in(features, visit, empty_since))
        if not visit.is_by_person:
            visit = _confirm_visit(features, visit)
        self.occupancy = Occupancy(visit, empty_since, last_activity_at, probability, contributions)
        return visit


def _confirm_visit(features: Features, visit: Visit) -> Visit:
    counters = features.counters
    events = {name for name, counter in counters.items() if counter.at >= visit.started_at}
    inside_count = len(events.intersection(INSIDE_SOUNDS))
    is_supported = not events.isdisjoint((*_SENSED_ENTRY, Event.FLUSHED))
    is_confirmed = visit.is_confirmed or inside_count > 1 or (inside_count > 0 and is_supported)
    # A pet trips sensors and moves objects. It uses no fixture, but one label may be wrong.
    fixtures = events.intersection(FIXTURE_SOUNDS)
    human_sounds = fixtures | events.intersection((Sound.FOOTSTEPS, Sound.DOOR, Sound.COUGH))
    is_active = counters.last_activity_at >= visit.started_at
    return visit._replace(
        is_heard=is_confirmed or inside_count > 0 or Sound.FALL in events or Sound.HELP in events,
        is_confirmed=is_confirmed,
        is_by_person=is_confirmed and is_active and bool(fixtures) and len(human_sounds) > 1,
    )


def _is_shut_in(features: Features, visit: Visit, empty_since: float) -> bool:
    counters, shut_at = features.counters, features.counters[Event.DOOR_SHUT].at
    entered_at = max(visit.started_at - _EXIT_NOISE_S, NEVER if visit.is_shut_in else empty_since)
    if features.switches[Sensor.DOOR] or shut_at < entered_at:
        return False
    settled_at = shut_at + _DOOR_NOISE_S
    if visit.is_shut_in or visit.last_activity_at <= settled_at:
        return visit.is_shut_in
    # A door that shuts late may be the exit, and one sound after it may come from the hall.
    is_entry = shut_at < visit.started_at + _ENTRY_S and visit.is_confirmed
    is_cistern_full = counters[Event.FLUSHED].at < shut_at - _CISTERN_REFILL_S
    is_active = counters[Event.ACTIVITY].short_sum > 1.5 and is_cistern_full
    return is_entry or is_active or counters.get_latest(Event.MOTION, Event.FLUSHED) > settled_at
