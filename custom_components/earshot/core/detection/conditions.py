"""Detect problems other than a collapse: an audio outage, an alarm, running water, bad air."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..common.clock import MINUTE, NEVER, in_words
from ..common.observations import Sensor
from ..common.words import Phrase
from .config import ComfortLimit, DetectionConfig
from .detection import Context, Detection, Kind, Stage

_SMOKE_ALARM = Phrase("A smoke or CO alarm has been sounding for {length}.")
_OTHER_ALARM = Phrase("An alarm has been sounding for {length}.")
_WATER = Phrase("Water has been running for {length} with nobody inside.")
_OUTAGE = Phrase("Earshot has been unable to hear for {length}.")
_OUTAGE_IN_VISIT = Phrase("Earshot has been unable to hear for {length}, and someone was inside.")
COMFORT_NOTICES = {
    Sensor.TEMPERATURE: (Kind.COLD_ROOM, Phrase("The room fell below 18 °C {ago} ago.")),
    Sensor.CO2: (Kind.STALE_AIR, Phrase("CO2 rose above 1,500 ppm {ago} ago.")),
    Sensor.HUMIDITY: (Kind.DAMP, Phrase("Humidity rose above 75% {ago} ago.")),
}


@dataclass(slots=True)
class ComfortMonitor:
    exceeded_since: dict[Sensor, float] = field(default_factory=dict)

    def update(
        self, now: float, sensor: Sensor, value: float | None, config: DetectionConfig
    ) -> bool:
        """Return whether `sensor` has just crossed its limit, in either direction."""
        limit, since = _get_limit(sensor, config), self.exceeded_since.pop(sensor, None)
        is_reported = since is not None and now - since >= limit.min_duration_s
        threshold = limit.release_threshold if is_reported else limit.threshold
        direction = limit.threshold - limit.release_threshold
        if value is not None and (value - threshold) * direction > 0:
            self.exceeded_since[sensor] = now if since is None else since
        return (sensor in self.exceeded_since) == (since is None)

    def get_due_times(self, config: DetectionConfig) -> dict[Sensor, float]:
        return {
            sensor: since + _get_limit(sensor, config).min_duration_s
            for sensor, since in self.exceeded_since.items()
        }

    def detect(self, now: float, config: DetectionConfig) -> Iterator[Detection]:
        for sensor, due_at in self.get_due_times(config).items():
            if now >= due_at:
                (kind, reason), since = COMFORT_NOTICES[sensor], self.exceeded_since[sensor]
                yield Detection(kind, since, reason.fill(ago=in_words(now - since)), Stage.NOTICE)


def detect_outage(context: Context) -> list[Detection]:
    now, features, occupancy, _, config, _ = context
    outage, visit = features.outage, occupancy.open_visit
    if (
        not outage.is_ongoing(now)
        or (seconds := outage.get_duration_s(now)) < config.outage_notice_s
    ):
        return []
    reason = (_OUTAGE_IN_VISIT if visit else _OUTAGE).fill(length=in_words(seconds))
    reason = reason.then(outage.fault.explanation) if outage.fault else reason
    alert_s = config.outage_alert_in_visit_s if visit else config.outage_alert_s
    stage = Stage.ALERT if outage.fault and seconds >= alert_s else Stage.NOTICE
    # A new visit is a new problem, even if the outage has been dismissed.
    since = max(outage.started_at, visit.started_at if visit else NEVER)
    return [Detection(Kind.CANNOT_HEAR, since, reason, stage)]


def detect_continuous_sounds(context: Context) -> Iterator[Detection]:
    now, features, occupancy, _, config, _ = context
    alarm, water = features.runs["beeping"], features.runs["water"]
    if alarm.is_active(now):
        is_smoke = features.alarm_cadence_at >= alarm.started_at
        if alarm.audible_s >= (config.smoke_alarm_s if is_smoke else config.other_alarm_s):
            reason = _SMOKE_ALARM if is_smoke else _OTHER_ALARM
            reason = reason.fill(length=in_words(alarm.audible_s))
            yield Detection(Kind.ALARM_SOUNDING, alarm.started_at, reason)
    # A run is assumed to last through an outage, so it must be heard again afterwards.
    is_heard = features.has_audio and water.heard_at >= features.audio_restored_at
    if is_heard and water.is_active(now, MINUTE) and not occupancy.open_visit:
        unattended_s = water.heard_at - max(water.started_at, occupancy.empty_since)
        if unattended_s >= config.water_notice_s:
            stage = Stage.ALERT if unattended_s >= config.water_alert_s else Stage.NOTICE
            reason = _WATER.fill(length=in_words(unattended_s))
            yield Detection(Kind.WATER_RUNNING, water.started_at, reason, stage)


def _get_limit(sensor: Sensor, config: DetectionConfig) -> ComfortLimit:
    if sensor is Sensor.CO2:
        return config.co2_limit
    return config.humidity_limit if sensor is Sensor.HUMIDITY else config.temperature_limit
