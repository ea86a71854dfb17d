"""The stored format of a room's state. Every key is required, and an unknown key is an error.

Any change to these classes needs a new `VERSION` and a step in `migration.py`. Times are on the
room's clock, and `RoomRecord.date_offset` converts them to POSIX seconds.
"""

from dataclasses import dataclass

from mashumaro import DataClassDictMixin
from mashumaro.config import BaseConfig

from ..adaptation.co2_response import VENTILATION_RATES
from ..common.faults import Fault
from ..common.observations import Mode, Sensor
from ..common.signals import Signal
from ..common.signature import BAND_COUNT
from ..common.sounds import Sound
from ..detection.detection import Kind, Stage
from ..features.counters import COUNTER_NAMES
from ..features.environment import ENVIRONMENT_FEATURE_NAMES
from ..features.runs import RUN_NAMES
from ..features.sensors import SensorFault
from .phrase import PhraseRecord

VERSION = 4
Values = tuple[float, ...]


class _Record(DataClassDictMixin):
    class Config(BaseConfig):
        forbid_extra_keys = True
        lazy_compilation = True  # most runs of the `earshot` command store nothing


@dataclass
class ModeRecord(_Record):
    started_at: float
    ends_at: float
    by: str


@dataclass
class TrialRecord(_Record):
    started_at: float
    ends_at: float
    over: bool


@dataclass
class CounterRecord(_Record):
    at: float
    repeated_at: float
    short_sum: float
    long_sum: float


@dataclass
class RunRecord(_Record):
    started_at: float
    heard_at: float
    audible_s: float


@dataclass
class EntityRecord(_Record):
    value: float | None
    since: float
    fault: SensorFault | None
    visit_count: int


@dataclass
class LightRecord(_Record):
    lux: float | None
    on_at: float
    off_at: float
    from_dark: bool
    to_dark: bool
    unlit_lux: float
    lit_lux: float


@dataclass
class TrendRecord(_Record):
    times: Values
    values: Values
    baseline: float | None


@dataclass
class Co2Record(_Record):
    trend: TrendRecord
    noise_ppm: float
    interval_s: float
    outlier_ppm: float | None


@dataclass
class OutageRecord(_Record):
    fault: Fault | None
    changed_at: float
    started_at: float
    accumulated_s: float
    settled_at: float


@dataclass
class VisitRecord(_Record):
    started_at: float
    last_activity_at: float
    ended_at: float | None
    is_heard: bool
    is_confirmed: bool
    is_by_person: bool
    is_shut_in: bool
    is_exit_sensed: bool
    confirmed_well_at: float
    alerted_at: float | None
    exclude_from_training: bool
    empty_ppm: float | None
    earlier_stay_s: float


@dataclass
class LogisticRecord(_Record):
    bias: float
    weights: dict[str, float]


@dataclass
class SignatureRecord(_Record):
    levels_db: Values
    embedding: Values
    model: str

    def __post_init__(self) -> None:
        if len(self.levels_db) != BAND_COUNT:
            raise ValueError(f"A signature's levels_db must have {BAND_COUNT} values.")


@dataclass
class SoundExampleRecord(_Record):
    at: float
    sound: Sound
    signature: SignatureRecord


@dataclass
class KnownSoundRecord(_Record):
    id: int
    sound: Sound
    signature: SignatureRecord
    heard_times: Values
    visit_count: int
    is_marked: bool


@dataclass
class Co2ResponseRecord(_Record):
    covariances: Values
    variances: Values
    ventilation_rate: float
    gain: float


@dataclass
class CompletedVisitRecord(_Record):
    started_at: float
    ended_at: float
    stay_s: float
    traits: dict[str, float]
    examples: list[SoundExampleRecord]
    had_alert: bool


@dataclass
class PendingEventRecord(_Record):
    at: float
    sound: Sound
    score: float
    is_final: bool
    during_speech: bool
    is_familiar: bool
    is_sensed: bool
    in_visit: bool


@dataclass
class NoVisitRecord(_Record):
    elapsed_s: float
    restarted_at: float
    out_since: float | None
    reported_home: bool | None
    gaps_s: Values


@dataclass
class LevelRecord(_Record):
    recent_db: Values
    reference_db: float | None


@dataclass
class MicrophoneCheckRecord(_Record):
    silent_visit_count: int
    silent_co2_visit_count: int
    first_silent_at: float
    checked_until: float
    hiss_at: float | None
    dismissed_at: float | None
    levels: dict[Sound, LevelRecord]
    suspected_fault: Fault | None
    suspected_since: float


@dataclass
class IncidentRecord(_Record):
    id: str
    kind: Kind
    stage: Stage
    since: float
    reason: PhraseRecord
    opened_at: float
    recovered_at: float | None
    acknowledged_by: str | None
    acknowledged_at: float | None
    acknowledged_contact: str
    attempt_index: int
    next_call_at: float
    deliveries: dict[str, bool | None]
    overdue: bool
    never_came: tuple[str, ...]


@dataclass
class DismissalRecord(_Record):
    since: float
    at: float
    was_alert: bool


@dataclass
class RoomRecord(_Record):
    time: float
    date_offset: float
    modes: dict[Mode, ModeRecord]
    signal_states: dict[Signal, dict[str, str]]

    counters: dict[str, CounterRecord]
    runs: dict[str, RunRecord]
    entities: dict[Sensor, dict[str, EntityRecord]]
    light: LightRecord
    co2: Co2Record
    outage: OutageRecord

    visit: VisitRecord | None
    empty_since: float
    last_activity_at: float
    calibration: LogisticRecord | None

    trait_means: dict[str, tuple[float, float]]
    stay_durations_s: Values
    known_sounds: list[KnownSoundRecord]
    recent_sounds: list[SoundExampleRecord]
    last_sound_id: int
    co2_response: Co2ResponseRecord
    alerted_visits: list[CompletedVisitRecord]
    deferred_visit: CompletedVisitRecord | None
    routine_noticed_at: dict[str, float]

    pending: list[PendingEventRecord]
    no_visit: NoVisitRecord
    comfort_exceeded_since: dict[Sensor, float]
    microphone_check: MicrophoneCheckRecord

    incidents: list[IncidentRecord]
    incident_count: int
    dismissals: dict[Kind, DismissalRecord]
    last_noticed_at: dict[Kind, float]
    trial: TrialRecord | None
    is_suppressed: dict[str, bool]

    def __post_init__(self) -> None:
        if unknown := (self.counters.keys() - COUNTER_NAMES) | (self.runs.keys() - RUN_NAMES):
            raise ValueError(f"Unknown counters or runs: {sorted(unknown)}.")
        if not all(known.heard_times for known in self.known_sounds):
            raise ValueError("A known sound's heard_times must not be empty.")
        if self.co2_response.ventilation_rate not in VENTILATION_RATES:
            raise ValueError(f"ventilation_rate must be one of {VENTILATION_RATES}.")
        if self.calibration and self.calibration.weights.keys() != {*ENVIRONMENT_FEATURE_NAMES}:
            raise ValueError(f"The calibration's weights must be {ENVIRONMENT_FEATURE_NAMES}.")
