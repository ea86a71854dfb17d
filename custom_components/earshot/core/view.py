"""A read-only copy of a room's state, with wall-clock times."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from .common.clock import NEVER, Clock
from .common.faults import Fault
from .common.observations import Mode, Sensor
from .common.sounds import Sound
from .common.words import Phrase
from .detection.detection import Detection, Kind, Stage
from .detection.limits import compute_limit
from .features.sensors import SensorFault
from .incidents.incident import Incident
from .incidents.trial import Trial
from .occupancy.logistic import Logistic
from .stages import Stages


class FaultySensor(NamedTuple):
    sensor: Sensor
    entity: str
    fault: SensorFault
    duration_s: float


class FamiliarSound(NamedTuple):
    id: int
    sound: Sound
    visits: int
    marked: bool
    heard_at: float


@dataclass(frozen=True)
class RoomView:
    visit_started_at: float | None
    visit_confirmed: bool
    probability: float
    evidence: Mapping[str, float]
    """What each feature adds to the log-odds that someone is inside."""
    last_activity_at: float | None
    sounds: tuple[Sound, ...]
    """The ongoing sounds, oldest first."""
    incidents: Mapping[Kind, Incident]
    latest_reasons: Mapping[Kind, Phrase]
    modes: Mapping[Mode, float]
    """The end time of each active mode."""
    mode_owners: Mapping[Mode, str]
    trial: Trial | None
    time: float
    fault: Fault | None
    deaf: bool
    """Also true between the faults of one outage."""
    deaf_since: float
    doubt: Fault | None
    """A suspected fault of a microphone whose stream is healthy."""
    faulty_sensors: tuple[FaultySensor, ...]
    calibration: Logistic | None
    profile: Mapping[str, tuple[float, float]]
    familiar_sounds: tuple[FamiliarSound, ...]
    silence_limit_s: float
    stay_limit_s: float
    no_visit_limit_s: float

    @property
    def occupied(self) -> bool:
        return self.visit_started_at is not None

    @property
    def alerting(self) -> bool:
        return any(incident.stage is Stage.ALERT for incident in self.incidents.values())


def build_view(stages: Stages, detections: Iterable[Detection]) -> RoomView:
    extractor, occupancy, profile = (
        stages.extractor,
        stages.tracker.occupancy,
        stages.learner.profile,
    )
    now, outage, visit = extractor.updated_at, extractor.outage, occupancy.open_visit
    to_wall, config, trial = stages.clock.on_wall, stages.config, stages.trial_filter.trial
    is_suppressed = stages.trial_filter.is_suppressed
    is_long_outage = outage.is_ongoing(now) and outage.get_duration_s(now) >= config.outage_notice_s
    return RoomView(
        visit_started_at=to_wall(visit.started_at) if visit else None,
        visit_confirmed=bool(visit and visit.is_confirmed),
        probability=occupancy.probability,
        evidence=dict(occupancy.contributions),
        last_activity_at=None
        if occupancy.last_activity_at == NEVER
        else to_wall(occupancy.last_activity_at),
        sounds=tuple(extractor.events.ongoing),
        incidents={
            kind: convert_to_wall_time(
                replace(incident, suppressed=is_suppressed.get(incident.id, False)), stages.clock
            )
            for kind, incident in stages.incidents.open.items()
        },
        latest_reasons={detection.kind: detection.reason for detection in detections},
        modes={mode: to_wall(state.ends_at) for mode, state in stages.modes.active.items()},
        mode_owners={mode: state.by for mode, state in stages.modes.active.items()},
        trial=trial and Trial(to_wall(trial.started_at), to_wall(trial.ends_at), trial.over),
        time=to_wall(now),
        fault=outage.fault,
        deaf=bool(outage.fault) or is_long_outage,
        deaf_since=to_wall(outage.started_at),
        doubt=stages.detector.microphone.suspected_fault,
        faulty_sensors=tuple(
            FaultySensor(sensor, name, entity.fault, now - entity.since)
            for sensor, entities in extractor.sensors.entities.items()
            for name, entity in entities.items()
            if entity.fault
        ),
        calibration=stages.tracker.calibration,
        profile=dict(profile.means),
        familiar_sounds=tuple(
            FamiliarSound(
                known.id,
                known.sound,
                known.visit_count,
                known.is_marked,
                to_wall(known.heard_times[-1]),
            )
            for known in profile.sounds.known
            if known.is_familiar
        ),
        silence_limit_s=config.stillness_timeout_s,
        stay_limit_s=compute_limit(profile.stay_durations_s, config.stay_limit),
        no_visit_limit_s=compute_limit(stages.detector.no_visit.gaps_s, config.no_visit_limit),
    )


def convert_to_wall_time(incident: Incident, clock: Clock) -> Incident:
    """A suppressed alert also becomes a notice."""
    return replace(
        incident,
        stage=Stage.NOTICE if incident.suppressed else incident.stage,
        since=clock.on_wall(incident.since),
        opened_at=clock.on_wall(incident.opened_at),
        recovered_at=incident.recovered_at and clock.on_wall(incident.recovered_at),
        acknowledged_at=incident.acknowledged_at and clock.on_wall(incident.acknowledged_at),
    )
