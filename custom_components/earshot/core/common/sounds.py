"""The sounds that Earshot knows, and what each says about the person."""

from enum import StrEnum


class Sound(StrEnum):
    SHOWER = "shower"
    TAP = "tap"
    TOILET_FLUSH = "toilet_flush"
    SPLASH = "splash"
    DRIP = "drip"
    TOOTH_BRUSHING = "tooth_brushing"
    DRYER_OR_SHAVER = "dryer_or_shaver"
    MACHINE = "machine"
    FOOTSTEPS = "footsteps"
    DOOR = "door"
    KNOCK = "knock"
    HANDLING = "handling"
    SPEECH = "speech"
    HELP = "help"
    DISTRESS = "distress"
    COUGH = "cough"
    BREATHING = "breathing"
    FALL = "fall"
    GLASS_BREAK = "glass_break"
    ALARM = "alarm"
    MUSIC = "music"
    OTHER = "other"
    """Any brief sound that stands out from the background and has no name."""


NAMED = tuple(sound for sound in Sound if sound is not Sound.OTHER)
"""Those that a model scores, and that recordings are labelled with."""
# Nothing that a user teaches or supplies may silence these.
CALLS_FOR_HELP = frozenset({Sound.FALL, Sound.HELP, Sound.DISTRESS})
