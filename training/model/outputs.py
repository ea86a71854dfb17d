"""The network's output classes."""

from earshot_core.common.sounds import NAMED, Sound
from earshot_core.hearing.model import FIRE_ALARM

OUTPUTS: tuple[str, ...] = (*NAMED, FIRE_ALARM)
SAFETY_SOUNDS = (Sound.FALL, Sound.HELP, Sound.DISTRESS, Sound.ALARM)
