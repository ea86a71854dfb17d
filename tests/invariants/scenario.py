"""What the resident and her carers do in a simulated home. These methods advance the clock."""

from earshot_core.common.clock import HOUR
from earshot_core.common.observations import Acknowledge, Answer, CouldNotAsk, Sensor
from earshot_core.common.settings import Settings
from earshot_core.common.signals import Signal, Signalled
from earshot_core.common.sounds import Sound
from earshot_core.incidents.events import EventType
from tests.invariants.configuration import MODELS
from tests.invariants.devices import LAMP_LUX, Microphone, Sensors
from tests.invariants.driver import PipelineDriver
from tests.invariants.home import CONTACTS, Speaker

COLLAPSE_KINDS = frozenset({"fall", "distress", "no_movement", "long_stay"})
_ACTIVITY_INTERVAL_S = 40


class RoomScenario:
    """Starts in an empty room, an hour after the last of `home.earlier_visit_count` visits."""

    def __init__(self, model_name, home):
        self.home = home
        self.event_listeners = [self._answer_check_in]
        settings = Settings(
            speaker=home.speaker is not Speaker.ABSENT, contacts=CONTACTS, sensors=home.sensors
        )
        self.driver = PipelineDriver(MODELS[model_name], settings, self._dispatch_event)
        self.microphone = Microphone(self.driver)
        self.microphone.suspend()
        self.microphone.resume()
        self.sensors = Sensors(self.driver, home)
        self.last_exit_at = self.now
        self.wait(HOUR / 2)
        for _ in range(home.earlier_visit_count):
            self.make_visit()
            self.wait(HOUR)
        self._setup_event_count = len(self.driver.events)

    @property
    def now(self):
        return self.driver.now

    @property
    def view(self):
        return self.driver.pipeline.view

    def get_events(self, event_type, kinds=COLLAPSE_KINDS, since_at=0):
        """Return the matching events, without those of the earlier visits."""
        return [
            event
            for event in self.driver.events[self._setup_event_count :]
            if event.type is event_type and event.incident.kind in kinds and event.time >= since_at
        ]

    def submit(self, observation):
        self.driver.submit(observation)

    def schedule(self, timed_actions):
        """Apply each action of the `(delay_s, action)` pairs while the scenario continues."""
        for delay_s, action in timed_actions:
            self.driver.call_later(delay_s, action.apply, self)

    def wait(self, duration_s):
        self.driver.advance(duration_s)

    def wait_for_event(self, event_type, deadline_at, kinds=COLLAPSE_KINDS, since_at=0):
        """Return the first matching event from `since_at` to `deadline_at`, or None."""
        self.driver.advance(
            deadline_at - self.now, lambda: self.get_events(event_type, kinds, since_at)
        )
        events = self.get_events(event_type, kinds, since_at)
        return events[0] if events and events[0].time <= deadline_at else None

    def register_movement(self):
        """Trigger the motion sensor, and the lamp if it is on a timer."""
        self.sensors.trigger(Sensor.MOTION)
        if self.home.lamp_timeout_s is not None:
            self.sensors.trigger(Sensor.LIGHT, self.home.lamp_timeout_s, LAMP_LUX)

    def make_sound(self, sound, duration_s=1, score=0.9, shape=None):
        self.register_movement()
        self.microphone.play_sound(sound, duration_s, score, shape)
        self.wait(duration_s + 2)

    def make_impact(self, impact):
        self.make_sound(Sound.FALL, 1, impact.score, impact.shape)

    def enter(self):
        self.sensors.trigger(Sensor.MOTION_ELSEWHERE, 10)
        self.wait(3)
        self.sensors.set_value(Sensor.DOOR, 1)
        self.sensors.set_value(Sensor.PRESENCE, 1)
        self.sensors.is_breathing_inside = True
        self._switch_lamp(LAMP_LUX)
        self.make_sound(Sound.FOOTSTEPS, 3)
        self.sensors.set_value(Sensor.DOOR, 0)
        self.make_sound(Sound.DOOR)
        self.make_sound(Sound.HANDLING)

    def stay_active(self, duration_s):
        """Handle objects, with a tap or footsteps every few minutes."""
        sounds = (Sound.HANDLING, Sound.HANDLING, Sound.TAP, Sound.HANDLING, Sound.FOOTSTEPS)
        for index in range(int(duration_s // _ACTIVITY_INTERVAL_S)):
            self.wait(_ACTIVITY_INTERVAL_S - 5)
            self.make_sound(sounds[index % len(sounds)], 3)
        self.wait(duration_s % _ACTIVITY_INTERVAL_S)

    def flush_and_wash(self):
        self.make_sound(Sound.TOILET_FLUSH, 7)
        self.wait(15)
        self.make_sound(Sound.TAP, 10)
        self.wait(10)

    def leave(self):
        self.make_sound(Sound.FOOTSTEPS, 3)
        self.sensors.set_value(Sensor.DOOR, 1)
        self.make_sound(Sound.DOOR)
        self._switch_lamp(0)
        self.sensors.is_breathing_inside = False
        self.sensors.trigger(Sensor.MOTION_ELSEWHERE, 10)
        self.wait(3)
        self.sensors.set_value(Sensor.DOOR, 0)
        self.wait(7)
        self.sensors.set_value(Sensor.PRESENCE, 0)
        self.last_exit_at = self.now

    def make_visit(self, activity_s=60):
        self.enter()
        self.stay_active(activity_s)
        if self.home.harmless_impact:
            self.make_impact(self.home.harmless_impact)
            self.make_sound(Sound.FOOTSTEPS, 2)
        self.flush_and_wash()
        self.leave()

    def recover_and_leave(self):
        self.make_sound(Sound.HANDLING)
        self.make_sound(Sound.FOOTSTEPS, 4)
        self.wait(10)
        self.flush_and_wash()
        self.leave()

    def pull_cord(self):
        self.submit(Signalled(Signal.CALL, "binary_sensor.cord", "on"))
        self.wait(1)
        self.submit(Signalled(Signal.CALL, "binary_sensor.cord", ""))

    def acknowledge_open_alerts(self, contact=CONTACTS[0]):
        """Press "I'm going" on every collapse alert that is open."""
        for kind, incident in self.view.incidents.items():
            if kind in COLLAPSE_KINDS and incident.stage == "alert":
                self.submit(Acknowledge(contact, incident.id, contact))

    def _switch_lamp(self, lux):
        if self.home.lamp_timeout_s is None:
            self.sensors.set_value(Sensor.LIGHT, lux)

    def _dispatch_event(self, event):
        for listener in self.event_listeners:
            listener(event)

    def _answer_check_in(self, event):
        if event.type is not EventType.CHECK_IN:
            return
        if self.home.speaker is Speaker.UNCLEAR_REPLY:
            self.driver.call_later(15, self.submit, Answer(event.incident.id, fine=False))
        elif self.home.speaker is Speaker.FAILING:
            self.driver.call_later(2, self.submit, CouldNotAsk(event.incident.id))
