"""How the resident answers a check-in."""

from collections.abc import Iterator
from random import Random

from earshot_core.common.observations import Answer
from earshot_core.incidents.events import EventType, RoomEvent

from ..playback import Timed
from .household import Household
from .outcomes import scene_at
from .person import Scene

_ANSWER_PROBABILITY = 0.9
_SHOWER_ANSWER_PROBABILITY = 0.6
_ANSWER_DELAYS_S = (6, 15)  # includes the time that the question takes


def answer_check_in(household: Household, seed: str, event: RoomEvent) -> Iterator[Timed]:
    """She answers only if she is inside and not down, from the question until the answer."""
    if event.type is not EventType.CHECK_IN or event.incident is None:
        return
    scene = scene_at(household, event.time)
    if scene is None:
        return
    # One draw for the whole visit, so that repeating the question gains nothing.
    rng = Random(f"{seed} check-in {scene.start}")
    answered_at = event.time + rng.uniform(*_ANSWER_DELAYS_S)
    if answered_at > scene.end or _is_down(scene, event.time) or _is_down(scene, answered_at):
        return
    is_showering = any(
        cue.source == "shower" and cue.end is not None and cue.start <= event.time < cue.end
        for cue in scene.cues
    )
    if rng.random() < (_SHOWER_ANSWER_PROBABILITY if is_showering else _ANSWER_PROBABILITY):
        yield answered_at, Answer(event.incident.id, fine=True)


def _is_down(scene: Scene, time: float) -> bool:
    if scene.collapsed_at is None or scene.helped_at is None:
        return False
    return scene.collapsed_at <= time < scene.helped_at
