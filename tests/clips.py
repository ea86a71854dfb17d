"""The recordings that tests play, by name, so that a growing collection changes no test."""

from earshot_core.microphone.decode import read_file

_FILES = {
    "cough": "esc50/0197",
    "door": "kitchen20/0400",
    "fall": "safe-falls/0741",
    "footsteps": "esc50-8bit/0533",
    "handling": "kitchen20/0677",
    "help": "emospeech/2272",
    "knock": "esc50-8bit/0669",
    "speech": "librispeech/0003",
    "tap": "kitchen20/0836",
    "toilet_flush": "esc50-8bit/0398",
}


def clips(recordings, sounds):
    return [read_file(recordings / f"clips/{_FILES[sound]}.opus") for sound in sounds]
