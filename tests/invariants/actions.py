"""Errors, interruptions and background events. `apply` starts one without advancing the clock."""

from dataclasses import dataclass

from earshot_core.common.faults import Fault
from earshot_core.common.observations import Mode, Sensor, SetMode
from earshot_core.common.sounds import Sound
from tests.invariants.devices import LAMP_LUX


@dataclass(frozen=True)
class DetectedSound:
    """A sound label that no sensor corroborates: a misheard sound, or one made on the floor."""

    sound: Sound
    duration_s: int = 1
    score: float = 0.9

    def apply(self, scenario):
        scenario.microphone.play_sound(self.sound, self.duration_s, self.score)


@dataclass(frozen=True)
class SpuriousPulse:
    """A binary sensor reports the opposite of its true state."""

    sensor: Sensor
    duration_s: int = 10

    def apply(self, scenario):
        value = 1 - scenario.sensors.get_true_value(self.sensor)
        scenario.sensors.override(self.sensor, value, self.duration_s)


@dataclass(frozen=True)
class WrongLightReading:
    duration_s: int = 30

    def apply(self, scenario):
        lux = LAMP_LUX - scenario.sensors.get_true_value(Sensor.LIGHT)
        scenario.sensors.override(Sensor.LIGHT, lux, self.duration_s)


@dataclass(frozen=True)
class WrongCo2Reading:
    ppm: int

    def apply(self, scenario):
        scenario.sensors.override(Sensor.CO2, self.ppm, scenario.home.co2_interval_s)


@dataclass(frozen=True)
class RadarLoss:
    duration_s: int | None = None
    """None if the radar never detects her again."""

    def apply(self, scenario):
        scenario.sensors.override(Sensor.PRESENCE, 0, self.duration_s)


@dataclass(frozen=True)
class Co2Decay:
    """The CO2 level returns to that of an empty room, although she is inside."""

    def apply(self, scenario):
        scenario.sensors.is_breathing_inside = False


@dataclass(frozen=True)
class RepeatedAction:
    action: object
    interval_s: int
    count: int

    def apply(self, scenario):
        scenario.schedule((index * self.interval_s, self.action) for index in range(self.count))


@dataclass(frozen=True)
class FloorMovement:
    """She moves on the floor, which triggers the motion sensor and a lamp on a timer."""

    def apply(self, scenario):
        scenario.register_movement()


@dataclass(frozen=True)
class ShowerMislabel:
    """The running shower is labelled as `sound` for `duration_s`, or not at all if that is None."""

    sound: Sound | None
    duration_s: int

    def apply(self, scenario):
        scenario.microphone.end_sound(Sound.SHOWER)
        if self.sound:
            scenario.microphone.play_sound(self.sound, self.duration_s)
        scenario.driver.call_later(self.duration_s, scenario.microphone.start_sound, Sound.SHOWER)


@dataclass(frozen=True)
class CatVisit:
    duration_s: int
    sounds: tuple[Sound, ...]

    def apply(self, scenario):
        scenario.sensors.trigger(Sensor.MOTION_ELSEWHERE)
        scenario.sensors.trigger(Sensor.PRESENCE, self.duration_s)
        interval_s = self.duration_s / len(self.sounds)
        for index, sound in enumerate(self.sounds):
            scenario.driver.call_later(index * interval_s, scenario.register_movement)
            scenario.schedule([(index * interval_s + 2, DetectedSound(sound))])


@dataclass(frozen=True)
class MicrophoneOutage:
    duration_s: int

    def apply(self, scenario):
        scenario.microphone.suspend(Fault.DISCONNECTED)
        scenario.driver.call_later(self.duration_s, scenario.microphone.resume)


@dataclass(frozen=True)
class SensorOutage:
    duration_s: int

    def apply(self, scenario):
        scenario.sensors.disconnect(report_unavailable=True)
        scenario.driver.call_later(self.duration_s, scenario.sensors.reconnect)


@dataclass(frozen=True)
class Restart:
    """A restart of Home Assistant, or a reload if `downtime_s` is short."""

    downtime_s: int
    sensor_delay_s: int = 0
    """From startup until the sensors report."""
    reports_unavailable: bool = False
    """Whether the sensors are `unavailable` during `sensor_delay_s`, rather than absent."""

    @property
    def duration_s(self):
        return self.downtime_s + self.sensor_delay_s

    def apply(self, scenario):
        scenario.driver.stop()
        scenario.driver.call_later(self.downtime_s, self._start_up, scenario)

    def _start_up(self, scenario):
        scenario.driver.restore()
        scenario.microphone.suspend(Fault.CONNECTING)
        scenario.sensors.disconnect(report_unavailable=self.reports_unavailable)
        scenario.driver.call_later(1, scenario.microphone.resume)
        scenario.driver.call_later(self.sensor_delay_s, scenario.sensors.reconnect)


@dataclass(frozen=True)
class ModePeriod:
    mode: Mode
    duration_s: int

    def apply(self, scenario):
        scenario.submit(SetMode(self.mode, self.duration_s, "ben"))
        if self.mode is Mode.PAUSE:
            scenario.microphone.suspend()
            scenario.driver.call_later(self.duration_s + 1, scenario.microphone.resume)
