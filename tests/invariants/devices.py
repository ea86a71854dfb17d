"""The microphone and the sensors: what they report, and how they fail."""

from math import exp

from earshot_core.common.faults import Fault
from earshot_core.common.observations import (
    MicrophoneState,
    Reading,
    Sensor,
    SoundEnded,
    SoundStarted,
)

LAMP_LUX = 180.0
_AMBIENT_CO2_PPM = 550.0
_OCCUPIED_CO2_EXCESS_PPM = 500.0
_CO2_TIME_CONSTANT_S = 1500
_HOLD_S = 30


class Microphone:
    def __init__(self, driver):
        self._driver = driver
        self._active_scores = {}
        self._suspension_count = 0

    def start_sound(self, sound, score=0.9):
        if sound not in self._active_scores:
            self._active_scores[sound] = score
            self._submit(SoundStarted(sound, score))

    def end_sound(self, sound, shape=None):
        if sound in self._active_scores:
            self._submit(SoundEnded(sound, self._active_scores.pop(sound), shape))

    def play_sound(self, sound, duration_s=1, score=0.9, shape=None):
        """Start `sound` and schedule its end, unless it is already active."""
        if sound not in self._active_scores:
            self.start_sound(sound, score)
            self._driver.call_later(duration_s, self.end_sound, sound, shape)

    def suspend(self, fault: Fault | None = None):
        """Drop sounds until the matching `resume`."""
        self._suspension_count += 1
        if fault:
            self._driver.submit(MicrophoneState(fault))

    def resume(self):
        """Report a healthy stream. A sound that is still active is detected as a new one."""
        self._suspension_count -= 1
        self._submit(MicrophoneState(None))
        for sound, score in list(self._active_scores.items()):
            self._submit(SoundStarted(sound, score))

    def _submit(self, observation):
        if not self._suspension_count:
            self._driver.submit(observation)


class Sensors:
    """Tracks the true value of every sensor, and reports changes of the installed ones."""

    def __init__(self, driver, home):
        self._driver, self._home = driver, home
        self._true_values = dict.fromkeys(Sensor, 0.0)
        self._true_values |= {Sensor.CO2: _AMBIENT_CO2_PPM, Sensor.PERSON: 1.0}
        self._overrides, self._reported_values, self._hold_ends_at = {}, {}, {}
        self._is_connected = True
        self.is_breathing_inside = False
        self.reconnect()
        if Sensor.CO2 in home.sensors:
            driver.call_later(home.co2_interval_s, self._sample_co2)

    def set_value(self, sensor, value):
        self._true_values[sensor] = float(value)
        self._report(sensor)

    def trigger(self, sensor, hold_s=_HOLD_S, value=1):
        """Set `sensor` to `value` until `hold_s` after its last trigger."""
        self._hold_ends_at[sensor] = self._driver.now + hold_s
        self.set_value(sensor, value)
        self._driver.call_later(hold_s, self._expire_hold, sensor)

    def get_true_value(self, sensor):
        return self._true_values[sensor]

    def override(self, sensor, value, duration_s=None):
        """Report `value` instead of the true value, permanently if `duration_s` is None."""
        self._overrides[sensor] = float(value)
        self._report(sensor)
        if duration_s is not None:
            self._driver.call_later(duration_s, self._clear_override, sensor)

    def disconnect(self, *, report_unavailable):
        self._is_connected = False
        if report_unavailable and self._home.sensors:
            self._driver.submit(*(Reading(sensor, None) for sensor in sorted(self._home.sensors)))

    def reconnect(self):
        self._is_connected, self._reported_values = True, {}
        for sensor in sorted(self._home.sensors):
            self._report(sensor)

    def _expire_hold(self, sensor):
        if self._driver.now >= self._hold_ends_at[sensor]:
            self.set_value(sensor, 0)

    def _clear_override(self, sensor):
        self._overrides.pop(sensor, None)
        self._report(sensor)

    def _sample_co2(self):
        target = _AMBIENT_CO2_PPM + (_OCCUPIED_CO2_EXCESS_PPM if self.is_breathing_inside else 0)
        decay = exp(-self._home.co2_interval_s / _CO2_TIME_CONSTANT_S)
        # The alternating term stands for noise, so that every sample differs from the last.
        noise = 2 if round(self._driver.now / self._home.co2_interval_s) % 2 else -2
        value = target + (self._true_values[Sensor.CO2] - target) * decay + noise
        self.set_value(Sensor.CO2, round(value, 1))
        self._driver.call_later(self._home.co2_interval_s, self._sample_co2)

    def _report(self, sensor):
        value = self._overrides.get(sensor, self._true_values[sensor])
        is_reporting = self._is_connected and sensor in self._home.sensors
        if is_reporting and self._reported_values.get(sensor) != value:
            self._reported_values[sensor] = value
            self._driver.submit(Reading(sensor, value))
