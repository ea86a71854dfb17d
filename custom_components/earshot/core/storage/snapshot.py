"""Convert between a room's stages and `RoomRecord`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from typing import Any, TypeVar

from ..adaptation.co2_response import Co2Response
from ..adaptation.profile import CompletedVisit, HomeProfile
from ..adaptation.sound_memory import KnownSound, SoundExample, SoundMemory
from ..common.clock import NEVER, Clock
from ..common.signature import Signature
from ..detection.absence import NoVisitClock
from ..detection.microphone_check import FixtureLevel, MicrophoneCheck
from ..features.co2 import Co2
from ..features.counters import DecayingCounter
from ..features.light import Light
from ..features.outage import AudioOutage
from ..features.runs import Run
from ..features.sensors import EntityState
from ..features.snapshot import PendingEvent
from ..features.trend import Trend
from ..incidents.incident import Incident
from ..incidents.manager import Dismissal
from ..incidents.trial import Trial, TrialFilter
from ..modes import ActiveMode
from ..occupancy.logistic import Logistic
from ..occupancy.visit import Occupancy, Visit
from ..routine.habits import Habits
from ..stages import Stages
from . import room_schema as schema
from .phrase import decode_phrase, encode_phrase

_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


def dump(stages: Stages) -> dict[str, Any]:
    extractor, occupancy, profile = (
        stages.extractor,
        stages.tracker.occupancy,
        stages.learner.profile,
    )
    detector, incidents, trial = stages.detector, stages.incidents, stages.trial_filter.trial
    counters = {name: c for name, c in extractor.events.counters.items() if c.at != NEVER}
    entities = extractor.sensors.entities or extractor.sensors.restored
    levels = _encode_values(schema.LevelRecord, detector.microphone.levels)
    calibration, deferred = stages.tracker.calibration, stages.learner.deferred_visit
    elapsed_s = detector.no_visit.get_elapsed_s(extractor.updated_at)
    return schema.RoomRecord(
        time=extractor.updated_at,
        date_offset=stages.clock.journal_offset,
        modes=_encode_values(schema.ModeRecord, stages.modes.active),
        signal_states=stages.signal_states,
        counters=_encode_values(schema.CounterRecord, counters),
        runs=_encode_values(schema.RunRecord, extractor.events.runs),
        entities={s: _encode_values(schema.EntityRecord, states) for s, states in entities.items()},
        light=_encode(schema.LightRecord, extractor.light),
        co2=_encode(
            schema.Co2Record, extractor.co2, trend=_encode(schema.TrendRecord, extractor.co2.trend)
        ),
        outage=_encode(schema.OutageRecord, extractor.outage),
        visit=_encode(schema.VisitRecord, occupancy.last_visit) if occupancy.last_visit else None,
        empty_since=occupancy.empty_since,
        last_activity_at=occupancy.last_activity_at,
        calibration=_encode(schema.LogisticRecord, calibration) if calibration else None,
        trait_means=dict(profile.means),
        stay_durations_s=profile.stay_durations_s,
        known_sounds=_encode_sounds(schema.KnownSoundRecord, profile.sounds.known),
        recent_sounds=_encode_sounds(schema.SoundExampleRecord, profile.sounds.recent),
        last_sound_id=profile.sounds.last_id,
        co2_response=_encode(schema.Co2ResponseRecord, profile.co2_response),
        alerted_visits=[_encode_visit(visit) for visit in profile.alerted_visits],
        deferred_visit=_encode_visit(deferred) if deferred else None,
        routine_noticed_at=stages.habits.noticed,
        pending=[_encode(schema.PendingEventRecord, event) for event in detector.collapse.pending],
        no_visit=_encode(schema.NoVisitRecord, detector.no_visit, elapsed_s=elapsed_s),
        comfort_exceeded_since=detector.comfort.exceeded_since,
        microphone_check=_encode(schema.MicrophoneCheckRecord, detector.microphone, levels=levels),
        incidents=[
            _encode(schema.IncidentRecord, incident, reason=encode_phrase(incident.reason))
            for incident in incidents.open.values()
        ],
        incident_count=incidents.count,
        dismissals=_encode_values(schema.DismissalRecord, incidents.dismissals),
        last_noticed_at=incidents.last_noticed_at,
        trial=_encode(schema.TrialRecord, trial) if trial else None,
        is_suppressed=stages.trial_filter.is_suppressed,
    ).to_dict()


def restore(data: dict[str, Any]) -> schema.RoomRecord:
    """Raise ValueError or LookupError unless `data` is in the current format."""
    return schema.RoomRecord.from_dict(data)


def load(stages: Stages, record: schema.RoomRecord) -> None:
    """Set newly created `stages` to the state in `record`."""
    extractor, detector, incidents = stages.extractor, stages.detector, stages.incidents
    stages.clock = Clock(record.time, record.date_offset, record.date_offset)
    stages.modes.active = _decode_values(ActiveMode, record.modes)
    stages.signal_states, stages.habits = (
        record.signal_states,
        Habits(noticed=record.routine_noticed_at),
    )

    extractor.updated_at = record.time
    extractor.events.counters.update(_decode_values(DecayingCounter, record.counters))
    extractor.events.runs.update(_decode_values(Run, record.runs))
    extractor.sensors.restored = {
        sensor: _decode_values(EntityState, states) for sensor, states in record.entities.items()
    }
    extractor.light, extractor.outage = (
        _decode(Light, record.light),
        _decode(AudioOutage, record.outage),
    )
    extractor.co2 = _decode(Co2, record.co2, trend=_decode(Trend, record.co2.trend))
    extractor.set_modes(record.time, frozenset(record.modes))

    visit = _decode(Visit, record.visit) if record.visit else None
    stages.tracker.occupancy = Occupancy(visit, record.empty_since, record.last_activity_at)
    detector.collapse.pending = [_decode(PendingEvent, event) for event in record.pending]
    detector.no_visit = _decode(NoVisitClock, record.no_visit)
    detector.comfort.exceeded_since = record.comfort_exceeded_since
    levels = _decode_values(FixtureLevel, record.microphone_check.levels)
    detector.microphone = _decode(MicrophoneCheck, record.microphone_check, levels=levels)
    load_learned(stages, record)

    incidents.open = {
        incident.kind: _decode(Incident, incident, reason=decode_phrase(incident.reason))
        for incident in record.incidents
    }
    incidents.count, incidents.last_noticed_at = record.incident_count, record.last_noticed_at
    incidents.dismissals = _decode_values(Dismissal, record.dismissals)
    trial = _decode(Trial, record.trial) if record.trial else None
    stages.trial_filter = TrialFilter(trial, record.is_suppressed)
    stages.tracker.hold_visit(incidents.get_hold_until())


def load_learned(stages: Stages, record: schema.RoomRecord) -> None:
    sounds = SoundMemory(
        _decode_sounds(KnownSound, record.known_sounds),
        _decode_sounds(SoundExample, record.recent_sounds),
        record.last_sound_id,
    )
    stages.learner.profile = HomeProfile(
        record.trait_means,
        record.stay_durations_s,
        sounds,
        _decode(Co2Response, record.co2_response),
        tuple(_decode_visit(visit) for visit in record.alerted_visits),
    )
    stages.tracker.calibration = (
        _decode(Logistic, record.calibration) if record.calibration else None
    )
    deferred = record.deferred_visit
    stages.learner.deferred_visit = _decode_visit(deferred) if deferred else None
    stages.detector.no_visit.gaps_s = record.no_visit.gaps_s


def _encode_visit(visit: CompletedVisit) -> schema.CompletedVisitRecord:
    examples = _encode_sounds(schema.SoundExampleRecord, visit.examples)
    return _encode(schema.CompletedVisitRecord, visit, examples=examples)


def _decode_visit(record: schema.CompletedVisitRecord) -> CompletedVisit:
    return _decode(CompletedVisit, record, examples=_decode_sounds(SoundExample, record.examples))


def _encode_sounds(
    record_type: type[_Value], sounds: Iterable[KnownSound | SoundExample]
) -> list[_Value]:
    return [
        _encode(record_type, sound, signature=_encode(schema.SignatureRecord, sound.signature))
        for sound in sounds
    ]


def _decode_sounds(
    value_type: Callable[..., _Value],
    records: Iterable[schema.KnownSoundRecord | schema.SoundExampleRecord],
) -> tuple[_Value, ...]:
    return tuple(
        _decode(value_type, record, signature=_decode(Signature, record.signature))
        for record in records
    )


# The schema names the fields that are copied, so renaming a runtime field fails and loses nothing.
def _encode(record_type: type[_Value], source: object, **overrides: object) -> _Value:
    values = {field.name: getattr(source, field.name) for field in fields(record_type)}  # type: ignore[arg-type]
    return record_type(**values | overrides)


def _decode(value_type: Callable[..., _Value], record: object, **overrides: object) -> _Value:
    return value_type(**vars(record) | overrides)


def _encode_values(record_type: type[_Value], values: Mapping[_Key, object]) -> dict[_Key, _Value]:
    return {key: _encode(record_type, value) for key, value in values.items()}


def _decode_values(
    value_type: Callable[..., _Value], records: Mapping[_Key, object]
) -> dict[_Key, _Value]:
    return {key: _decode(value_type, record) for key, record in records.items()}
