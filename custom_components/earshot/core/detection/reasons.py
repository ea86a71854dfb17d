"""Describe why a collapse was detected."""

from ..common.clock import in_words
from ..common.observations import Sensor
from ..common.sounds import Sound
from ..common.words import Phrase
from ..features.counters import FeatureEvent, RuleEvent
from .detection import Context
from .recovery import get_presence_sensor, get_recovery_evidence

VOCALIZING = Phrase("Knocking, groaning or calling keeps being heard, and nobody is walking about.")
COULD_NOT_ASK = Phrase("The speaker failed, so Earshot could not ask whether they are all right.")
PAUSED = Phrase(
    "Earshot is paused, and cannot hear them get up. Unless someone resolves this, it will call"
    " for help within {wait}."
)
_FALL = Phrase("A fall was heard {ago} ago, and nobody has been heard on their feet since.")
_UNPROVEN_FALL = Phrase("A fall was heard {ago} ago, and too little shows that they have got up.")
_SENSED_FALL = Phrase(
    "Another device sensed a fall {ago} ago, and nothing shows that they have got up."
)
_CALL = Phrase(
    "A call for help was heard {ago} ago, and nobody has been heard on their feet since."
)
_UNPROVEN_CALL = Phrase(
    "A call for help was heard {ago} ago, and too little shows that they have got up."
)
_PRESENCE = {
    Sensor.PRESENCE: Phrase("the radar shows that someone is inside"),
    Sensor.DOOR: Phrase("the door is still closed"),
    Sensor.CO2: Phrase("CO2 shows that someone is inside"),
}


def describe_fall(context: Context, since: float) -> Phrase:
    reason = _UNPROVEN_FALL if get_recovery_evidence(context, since).upright_count else _FALL
    if since == context.features.counters[RuleEvent.FALL_SENSED].at:
        reason = _SENSED_FALL
    return reason.fill(ago=in_words(context.now - since))


def describe_fall_in_pause(_context: Context, _since: float) -> Phrase:
    return Phrase("Another device sensed a fall, while Earshot was paused.")


def describe_fall_then_call(_context: Context, _since: float) -> Phrase:
    return Phrase("A fall was heard, and then {what}.", what=Phrase("a call for help"))


def describe_call(context: Context, since: float) -> Phrase:
    reason = _UNPROVEN_CALL if get_recovery_evidence(context, since).upright_count else _CALL
    return reason.fill(ago=in_words(context.now - since))


def describe_repeated_calls(context: Context, since: float) -> Phrase:
    count = sum(event.sound is Sound.HELP and event.at >= since for event in context.pending)
    return Phrase("Earshot heard {what}.", what=Phrase("{n} calls for help", n=count))


def describe_stillness(context: Context, since: float) -> Phrase:
    is_showering = context.features.runs.is_shower_running(context.now)
    return Phrase(
        "No movement for {length}{place}, and {why}.",
        length=in_words(context.now - since),
        place=Phrase(" under a running shower") if is_showering else "",
        why=_describe_presence(context),
    )


def describe_long_stay(context: Context, since: float) -> Phrase:
    ago, why = in_words(context.now - since), _describe_presence(context)
    return Phrase("Someone came in {ago} ago, and {why}.", ago=ago, why=why)


def is_vocalizing(context: Context) -> bool:
    counter, config = context.features.counters[FeatureEvent.VOCALIZATION], context.config
    is_recent = context.now - counter.at < config.call_window_s
    return is_recent and counter.long_sum >= config.min_vocalization_sum


def _describe_presence(context: Context) -> Phrase:
    if sensor := get_presence_sensor(context):
        return _PRESENCE[sensor]
    if context.features.light.is_lit:
        return Phrase("the light is still on")
    return Phrase("nothing shows that they have left")
