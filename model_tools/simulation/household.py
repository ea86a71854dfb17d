"""All that really happens in a home over some weeks."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from earshot_core.common.clock import DAY, HOUR, MINUTE

from .diaries import Diary
from .person import Collapse, Cue, Person, Scene
from .spans import Span, Spans, draw_poisson_times
from .traits import Habits, Quirk, draw_log_uniform

_APART_S = 40
_RECOVERY_S = 45 * MINUTE
_STRAYS = {
    "far_voice": 30,
    "far_door": 20,
    "far_steps": 15,
    "far_handling": 20,
    "far_thud": 10,
    "far_flush": 3,
}


@dataclass(frozen=True)
class Household:
    start: float
    end: float
    quirks: frozenset[Quirk]
    scenes: list[Scene]
    outings: Spans
    cues: list[Cue]
    """Besides those of the scenes."""
    pet_inside: Spans
    door_shut: Spans
    lamp_by_hand: Spans
    fan: Spans


def live(diary: Diary, quirks: frozenset[Quirk], collapse_share: float, rng: Random) -> Household:
    habits = Habits.draw(rng, quirks)
    start, end = diary.visits[0].start - HOUR, diary.visits[-1].end + 3 * HOUR
    scenes = list(_scenes(diary, Person(habits, quirks, rng), collapse_share, rng))
    lamp = Spans(_lamp(scenes, habits, quirks, rng))
    shut = Spans(_door(scenes, end, quirks, rng))
    fan = Spans(_fan(scenes, habits, rng) if Quirk.FAN in quirks else ())
    pet = Spans(_pet(scenes, start, end, shut, rng) if Quirk.PET in quirks else ())
    cues = [Cue(on, "fan", off) for on, off in fan]
    cues += [Cue(rng.uniform(*span), rng.choice(["far_pet", "far_handling"])) for span in pet]
    cues += _surroundings(start, end, habits, quirks, rng)
    outings = Spans((each.start, each.end) for each in diary.outings)
    return Household(start, end, quirks, scenes, outings, cues, pet, shut, lamp, fan)


def is_daytime(moment: float) -> bool:
    return 7 * HOUR < moment % DAY < 22.5 * HOUR


def _scenes(diary: Diary, person: Person, collapse_share: float, rng: Random) -> Iterator[Scene]:
    free_at, kinds = 0.0, list[Collapse]()
    for stay in diary.visits:
        if stay.start >= free_at:
            scene = person.visit(stay)
            if rng.random() < collapse_share:
                kinds = kinds or rng.sample(list(Collapse), len(Collapse))  # equally many of each
                person.collapse(scene, kinds.pop())
            free_at = scene.end + (_RECOVERY_S if scene.collapse else _APART_S)
            yield scene


def _lamp(
    scenes: list[Scene], habits: Habits, quirks: frozenset[Quirk], rng: Random
) -> Iterator[Span]:
    by_day = rng.uniform(0.2, 1) if Quirk.DAYLIGHT in quirks else 1
    on: float | None = None
    for scene, following in zip(scenes, [*scenes[1:], None], strict=True):
        bright = 9 * HOUR < scene.start % DAY < 16 * HOUR
        uses = habits.uses_light * (by_day if bright else 1) * (0.4 if scene.slips_in else 1)
        if on is None and rng.random() < uses:
            on = scene.start + rng.uniform(-2, 2)
        forgotten = rng.random() < (0.6 if scene.slips_out else habits.forgets_light)
        off = scene.end + (
            draw_log_uniform(rng, 5 * MINUTE, 12 * HOUR) if forgotten else rng.uniform(-1, 3)
        )
        if on is not None and (not following or off < following.start - 3):
            yield on, off
            on = None


def _door(scenes: list[Scene], end: float, quirks: frozenset[Quirk], rng: Random) -> Iterator[Span]:
    shut_after = rng.uniform(0.4, 1) if Quirk.DOOR_RESTS_SHUT in quirks else rng.uniform(0, 0.06)
    for scene, next_at in zip(scenes, [*(each.start for each in scenes[1:]), end], strict=True):
        closes = scene.start + rng.uniform(2, 5)
        if scene.shuts_door and closes < (scene.collapsed_at or scene.end):
            pushed = scene.collapse is Collapse.FALL and rng.random() < 0.06
            opens = scene.collapsed_at if pushed else scene.helped_at
            yield closes, (opens or scene.end - 3) + rng.uniform(0, 2)
        if rng.random() < shut_after and not scene.slips_out:
            yield scene.end + rng.uniform(1, 4), next_at - rng.uniform(0.5, 2)


def _fan(scenes: list[Scene], habits: Habits, rng: Random) -> Iterator[Span]:
    always = rng.random() < 0.6
    for scene in scenes:
        if always or scene.kind in ("shower", "bath"):
            yield scene.start + 2, scene.end + habits.fan_overrun_s


def _pet(scenes: list[Scene], start: float, end: float, shut: Spans, rng: Random) -> Iterator[Span]:
    moments = list(draw_poisson_times(rng, start, end, DAY / draw_log_uniform(rng, 2, 20)))
    for scene in scenes:
        if scene.collapsed_at and rng.random() < 0.6:  # it comes to see
            moments += draw_poisson_times(
                rng, scene.collapsed_at, scene.end, rng.uniform(3, 12) * MINUTE
            )
    return ((at, at + draw_log_uniform(rng, 5, 150)) for at in moments if at not in shut)


def _surroundings(
    start: float, end: float, habits: Habits, quirks: frozenset[Quirk], rng: Random
) -> Iterator[Cue]:
    sources = list(_STRAYS)
    weights = [each * draw_log_uniform(rng, 0.3, 3) for each in _STRAYS.values()]
    for at in draw_poisson_times(rng, start, end, HOUR / habits.strays_an_hour):
        if is_daytime(at) or rng.random() < 0.3:
            (source,) = rng.choices(sources, weights)
            yield Cue(at, source)
            if source == "far_door" and rng.random() < 0.5:
                yield Cue(at + rng.uniform(2, 6), "far_steps")
            elif source == "far_voice" and rng.random() < 0.3:
                yield from _bout(at, source, rng)
            elif source == "far_flush" and habits.cistern_s and rng.random() < 0.5:
                yield Cue(at + 8, "cistern", at + 8 + habits.cistern_s / 2)
    yield from _quirk_sounds(start, end, quirks, rng)


def _quirk_sounds(start: float, end: float, quirks: frozenset[Quirk], rng: Random) -> Iterator[Cue]:
    if Quirk.BABY in quirks:
        for at in draw_poisson_times(rng, start, end, DAY / 3):
            yield from _bout(at, "far_baby", rng)
    for quirk, source, every_s, seconds in (
        (Quirk.TELEVISION, "radio", 3 * DAY, 0.7 * HOUR),
        (Quirk.WASHING_MACHINE, "washer", 3 * DAY, 1.5 * HOUR),
        (Quirk.DRIPPING_TAP, "drip", DAY, 2 * HOUR),
    ):
        if quirk in quirks:
            yield from (
                Cue(at, source, at + seconds) for at in draw_poisson_times(rng, start, end, every_s)
            )


def _bout(start: float, source: str, rng: Random) -> Iterator[Cue]:
    moments = draw_poisson_times(
        rng, start, start + draw_log_uniform(rng, 20, 300), rng.uniform(5, 20)
    )
    return (Cue(at, source) for at in moments)
