"""Pass sensor readings and audio events to the stages, and decide which cannot wait."""

from .adaptation.sound_memory import SoundExample
from .common import observations as obs
from .common.observations import Observation, Sensor
from .common.signature import SIGNED_SOUNDS
from .common.sounds import Sound
from .detection.collapse import ALARMING_SOUNDS
from .detection.conditions import COMFORT_NOTICES
from .features.counters import UNCOUNTED_SOUNDS
from .features.snapshot import PendingEvent
from .routine.journal import Journal
from .stages import Stages


def add_observation(stages: Stages, journal: Journal, now: float, observation: Observation) -> bool:
    """Return whether the room must be evaluated at once."""
    if type(observation) is obs.Reading:
        return _add_reading(stages, journal, now, observation)
    if type(observation) is obs.SoundStarted:
        return _start_sound(stages, journal, now, observation)
    if type(observation) is obs.SoundEnded:
        return _end_sound(stages, journal, now, observation)
    if type(observation) is obs.OnlyHiss:
        stages.detector.microphone.hiss_at = now
    stages.extractor.update(now, observation, stages.learner.profile)
    return True


def get_sort_key(observation: Observation) -> tuple[int, str]:
    """Sensors, then sounds, then people. A fall or a flush explains simultaneous sounds."""
    match observation:
        case obs.MicrophoneState():
            return 0, ""
        case obs.Reading(sensor, _, _, entity):
            return 0, f"{sensor} {entity}"
        case obs.SoundEnded(sound):
            return 1, sound
        case obs.SoundStarted(sound):
            return {Sound.FALL: 2, Sound.TOILET_FLUSH: 3}.get(sound, 4), sound
    return 5, type(observation).__name__


def _add_reading(stages: Stages, journal: Journal, now: float, reading: obs.Reading) -> bool:
    sensor, event = reading.sensor, stages.extractor.update(now, reading, stages.learner.profile)
    if isinstance(event, str):
        journal.sense(stages.clock.in_journal(now), event)
    if sensor in COMFORT_NOTICES:
        value = stages.extractor.sensors.values[sensor]
        if stages.detector.comfort.update(now, sensor, value, stages.config):
            return True
    if not event:
        return sensor is Sensor.PERSON
    if stages.tracker.occupancy.open_visit:
        return sensor is not Sensor.MOTION and sensor is not Sensor.CO2
    return sensor is not Sensor.MOTION_ELSEWHERE


def _start_sound(stages: Stages, journal: Journal, now: float, started: obs.SoundStarted) -> bool:
    extractor, sound = stages.extractor, started.sound
    if not extractor.accepts_sound(now, sound):
        return False
    if sound is not Sound.OTHER:
        journal.sound_started(stages.clock.in_journal(now), sound)
    if isinstance(event := extractor.update(now, started, stages.learner.profile), PendingEvent):
        stages.detector.collapse.add_event(event, stages.config)
    if sound in ALARMING_SOUNDS or sound is Sound.ALARM:
        return True
    # Ordinary sounds in a visit, and a television, can wait for the next evaluation.
    if stages.tracker.occupancy.open_visit:
        return sound is Sound.FOOTSTEPS and bool(stages.incidents.open)
    if sound is Sound.SPEECH or sound is Sound.MUSIC:
        return not extractor.events.runs.is_speech_sustained(now)
    return sound is not Sound.OTHER and sound not in UNCOUNTED_SOUNDS


def _end_sound(stages: Stages, journal: Journal, now: float, ended: obs.SoundEnded) -> bool:
    learner = stages.learner
    if not (ongoing := stages.extractor.events.ongoing.get(ended.sound)):
        return False
    if ended.sound is not Sound.OTHER:
        journal.sound_ended(stages.clock.in_journal(now), ended.sound)
    if ended.level_db is not None and stages.tracker.occupancy.open_visit:  # or it is a neighbour's
        stages.detector.microphone.add_level(ended.sound, ended.level_db, stages.config)
    if ended.sound in SIGNED_SOUNDS and (signature := ended.signature):
        example = SoundExample(ongoing.started_at, ended.sound, signature)
        learner.replace_sounds(learner.profile.sounds.add_recent(example))
    if not isinstance(event := stages.extractor.update(now, ended, learner.profile), PendingEvent):
        return False
    stages.detector.collapse.add_event(event, stages.config)
    return True
