"""What a person really does in a visit, whatever of it is heard or sensed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from math import log
from random import Random
from typing import NamedTuple

from earshot_core.common.clock import MINUTE

from .diaries import DiaryVisit
from .traits import Habits, Quirk, draw_log_uniform

_FIDGETS = {"handling": 58, "steps": 12, "cough": 12, "breathing": 10, "speech": 5, "door": 3}
_SEATED = {"handling": 55, "cough": 22, "breathing": 18, "speech": 5}
_FORGETS_THE_TAP = 0.005
_RUNS_ON = {"tap", "shower", "dryer", "radio"}


class Collapse(StrEnum):
    FALL = "fall"
    SILENT = "silent"
    NO_BREATH = "no_breath"
    HELP = "help"
    AWAKE = "awake"


class Cue(NamedTuple):
    """A sound that is made. Only a steady one has an end."""

    start: float
    source: str
    end: float | None = None


class Move(NamedTuple):
    at: float
    size: str
    """`walk`, `small`, `shower` for one behind its screen, or `floor`."""


@dataclass
class Scene:
    start: float
    end: float
    kind: str
    shuts_door: bool
    slips_in: bool = False
    slips_out: bool = False
    cues: list[Cue] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)
    collapse: Collapse | None = None
    collapsed_at: float | None = None
    helped_at: float | None = None
    breathes: bool = True


class Person:
    def __init__(self, habits: Habits, quirks: frozenset[Quirk], rng: Random) -> None:
        self._habits, self._quirks, self._rng = habits, quirks, rng

    def visit(self, stay: DiaryVisit) -> Scene:
        habits, rng = self._habits, self._rng
        scene = Scene(stay.start, stay.end, stay.kind, self._does(habits.shuts_door))
        scene.slips_out = self._does(habits.slips_out)
        if scene.slips_out and self._does(0.5):
            scene.slips_in, scene.shuts_door = True, False
            scene.moves.append(Move(scene.start, "walk"))
        else:
            self._pass_door(scene, scene.start, scene.start + rng.uniform(1, 5))
        {"toilet": self._toilet, "wash": self._wash, "shower": self._shower, "bath": self._bath}[
            stay.kind
        ](scene, stay.start + 6, stay.end - 6)
        if self._does(habits.drops_something):
            self._make(scene, rng.uniform(scene.start, scene.end), "dropped")
        if self._does(_FORGETS_THE_TAP):
            scene.cues.append(Cue(scene.end - 15, "tap", scene.end + rng.uniform(5, 25) * MINUTE))
        if self._does(habits.plays_radio):
            left_on = rng.uniform(0, 60 * MINUTE) if self._does(0.1) else -4
            scene.cues.append(Cue(scene.start + 6, "radio", scene.end + left_on))
        self._leave(scene)
        return scene

    def collapse(self, scene: Scene, how: Collapse) -> None:
        """Cut the visit short. Water and a radio go on until someone comes to help."""
        rng = self._rng
        at = rng.uniform(scene.start + 2, scene.start + 8 if self._does(0.1) else scene.end - 2)
        helped = at + rng.uniform(32, 60) * MINUTE
        scene.cues = [
            cue._replace(end=helped + 20 if cue.source in _RUNS_ON else at)
            if cue.end and cue.end > at and cue.source != "cistern"
            else cue
            for cue in scene.cues
            if cue.start < at
        ]
        scene.moves = [*(move for move in scene.moves if move.at < at), Move(at, "walk")]
        if self._does(0.2):  # many faint as they stand up and take a step
            self._make(scene, max(at - rng.uniform(1, 6), scene.start), "steps")
        scene.slips_out = False
        scene.collapse, scene.collapsed_at, scene.helped_at = how, at, helped
        scene.breathes = how is not Collapse.NO_BREATH
        if how is Collapse.FALL or (how is Collapse.HELP and self._does(0.4)):
            # People fall more softly than the dummy that was recorded.
            scene.cues.append(Cue(at, "fall" if self._does(0.68) else "dropped"))
        elif self._does(0.3):
            scene.cues.append(Cue(at, "handling"))
        self._lie(scene, how, at, helped)
        scene.end = helped + rng.uniform(2, 6) * MINUTE
        self._pass_door(scene, helped + 2, helped)
        self._busy(scene, helped + 5, scene.end, {"speech": 3, "handling": 2, "steps": 1}, 10)
        self._leave(scene)

    def _lie(self, scene: Scene, how: Collapse, at: float, until: float) -> None:
        rng = self._rng
        if how is Collapse.HELP:
            self._struggle(scene, at, until, {"help": 1, "groan": rng.uniform(0, 0.3)}, 8, 45)
        elif how is Collapse.AWAKE:
            mix = {source: rng.random() ** 2 for source in ("knock", "shout", "groan")}
            self._struggle(scene, at, until, mix | {"handling": rng.uniform(0, 0.3)}, 10, 70)
        elif scene.breathes and self._does(0.4):
            stirring = {"breathing": 3, "groan": 2, "handling": 2, "speech": 1, "steps": 0.5}
            end = at + draw_log_uniform(rng, 30, 30 * MINUTE)
            self._busy(scene, at, end, stirring, (end - at) / rng.uniform(1, 6), "floor")

    def _struggle(
        self, scene: Scene, at: float, until: float, mix: dict[str, float], *every_s: float
    ) -> None:
        """In bouts, with rests between them that grow as she tires."""
        rng, gap_s, rest_s = (
            self._rng,
            draw_log_uniform(self._rng, *every_s),
            draw_log_uniform(self._rng, 10, 150),
        )
        at += rng.uniform(0, 30)
        while at < until:
            end = min(at + rng.uniform(2, 10) * MINUTE, until)
            self._busy(scene, at - gap_s / 2, end, mix, gap_s, "floor", after=at)
            at, rest_s = end + rest_s, 1.4 * rest_s

    def _toilet(self, scene: Scene, start: float, end: float) -> None:
        habits, rng = self._habits, self._rng
        flush = end - min(rng.uniform(12, 70), 0.6 * (end - start))
        for at in start + 1, flush - 3:
            if self._does(habits.uses_lid):
                self._make(scene, at, "lid")
        self._make(scene, start + 2, "handling")
        if self._does(0.75):
            scene.cues.append(Cue(min(start + rng.uniform(8, 30), flush), "urination"))
        if not self._does(habits.sits_silent):
            self._busy(scene, start, flush, _SEATED, habits.fidget_s)
        self._make(scene, flush - rng.uniform(2, 15), "handling")
        scene.moves.append(Move(flush, "walk"))
        if self._does(habits.flushes):
            scene.cues.append(Cue(flush, "flush"))
            scene.cues.append(Cue(flush + 7, "cistern", flush + 7 + habits.cistern_s))
        if self._does(habits.washes):
            on = min(flush + rng.uniform(6, 15), end - 2)
            self._run(scene, on, min(on + rng.uniform(5, 25), end), "tap")
        self._busy(scene, flush + 10, end, _FIDGETS, habits.fidget_s)

    def _wash(self, scene: Scene, start: float, end: float) -> None:
        rng, length = self._rng, end - start
        for share in rng.uniform(0.05, 0.3), rng.uniform(0.6, 0.9):
            on = start + share * length
            self._run(scene, on, min(on + rng.uniform(5, 50), end), "tap")
            self._make(scene, on + 2, "splash")
        for source, chance in ("brushing", 0.6), ("dryer", self._habits.uses_dryer / 2):
            if self._does(chance):
                on = start + rng.uniform(0.3, 0.5) * length
                self._run(scene, on, on + min(0.4 * length, rng.uniform(40, 150)), source)
        self._busy(scene, start, end, _FIDGETS, self._habits.fidget_s * 0.7)

    def _shower(self, scene: Scene, start: float, end: float) -> None:
        rng, length, fidget_s = self._rng, end - start, self._habits.fidget_s
        on = start + rng.uniform(0.05, 0.25) * length
        off = on + min(rng.uniform(0.35, 0.7) * length, rng.uniform(12, 25) * MINUTE)
        self._run(scene, on, off, "shower")
        self._busy(scene, start, on, _FIDGETS, fidget_s * 0.7)
        self._busy(scene, on, off, {"splash": 3, "handling": 3, "cough": 1}, fidget_s, "shower")
        self._dry_off(scene, off, end)

    def _bath(self, scene: Scene, start: float, end: float) -> None:
        rng, length, fidget_s = self._rng, end - start, self._habits.fidget_s
        full, out = start + min(0.3 * length, rng.uniform(4, 8) * MINUTE), end - 0.2 * length
        self._run(scene, start + 5, full, "tap")
        self._busy(scene, start, full, _FIDGETS, fidget_s)
        self._busy(scene, full, out, {"splash": 6, "handling": 1, "breathing": 1}, 1.3 * fidget_s)
        self._dry_off(scene, out, end)

    def _dry_off(self, scene: Scene, start: float, end: float) -> None:
        self._make(scene, start + 3, "steps")
        self._busy(scene, start, end, _FIDGETS, self._habits.fidget_s * 0.7)
        if self._does(self._habits.uses_dryer):
            on = start + 0.4 * (end - start)
            self._run(scene, on, min(on + self._rng.uniform(60, 240), end), "dryer")

    def _leave(self, scene: Scene) -> None:
        if not scene.slips_out:
            self._pass_door(scene, scene.end - self._rng.uniform(3, 7), scene.end - 1)
        scene.moves.append(Move(scene.end, "walk"))

    def _pass_door(self, scene: Scene, steps_at: float, door_at: float) -> None:
        self._make(scene, steps_at, "steps")
        if scene.shuts_door or Quirk.DOOR_RESTS_SHUT in self._quirks:
            scene.cues.append(Cue(door_at, "door"))

    def _busy(
        self,
        scene: Scene,
        at: float,
        end: float,
        mix: Mapping[str, float],
        every_s: float,
        size: str = "small",
        after: float = 0,
    ) -> None:
        rng, sources, weights = self._rng, list(mix), list(mix.values())
        talks = Quirk.TALKS_ALONE in self._quirks and size != "floor"
        sigma = 0.5 if size == "floor" else self._habits.fidget_spread
        while (at := max(at + 2 + rng.lognormvariate(log(every_s), sigma), after)) < end:
            source = "speech" if talks and self._does(0.4) else rng.choices(sources, weights)[0]
            self._make(scene, at, source, size)

    def _make(self, scene: Scene, at: float, source: str, size: str = "small") -> None:
        walks = source == "steps" and size != "floor"
        scene.moves.append(Move(at, "walk" if walks else size))
        if not walks or self._does(self._habits.steps_heard):
            scene.cues.append(Cue(at, source))

    def _run(self, scene: Scene, start: float, end: float, source: str) -> None:
        scene.cues.append(Cue(start, source, end))
        scene.moves += [Move(start, "walk"), Move(end, "walk")]
        size, at = "shower" if source == "shower" else "small", start
        while (at := at + self._rng.uniform(5, 40)) < end:
            scene.moves.append(Move(at, size))

    def _does(self, chance: float) -> bool:
        return self._rng.random() < chance
