"""Learn this bathroom's own sounds from a few seconds of the model's embeddings."""

from collections.abc import Container, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..common.audio import Floats
from ..common.errors import EarshotError
from ..common.sounds import CALLS_FOR_HELP, Sound
from .model import SoundModel
from .scorer import Steps

VERSION = 1
SECONDS = 8
NOISES = (Sound.SHOWER, Sound.TAP, Sound.TOILET_FLUSH, Sound.MACHINE, Sound.DOOR, None)
"""None is a noise that means nothing."""
TEACHABLE = (*NOISES, Sound.HELP)
_UNTOUCHABLE = CALLS_FOR_HELP | {Sound.ALARM, Sound.GLASS_BREAK}
_EXAMPLES = 3
# Log-odds for each unit of likeness above this. A door is like any bump, so it gets little.
_UNLIKE = 0.35
_PULLS = {Sound.SHOWER: 20, Sound.TAP: 20, Sound.MACHINE: 20, Sound.TOILET_FLUSH: 14, Sound.DOOR: 8}
_PUSH = 60
# The likenesses that score 0 and 1. Her call is much like her talk, so only a close one counts.
_CALL_LIKENESS = (0.62, 0.85)
_VOICES = {Sound.SPEECH, Sound.HELP, Sound.DISTRESS}
_CALL_STEPS, _MOST_CALLS = 3, 5
_LEAST_DOUBT = 1e-5
# Ratios of power. The room's own hum must never be learned as a sign of life.
_ABOVE_THE_ROOM = 4
_NEAR_THE_PEAK = 0.1
_FAINTER_LATER = 0.02
# The model names a sound a moment after it, and remembers it for a while.
_LAG_STEPS = 2
_LEAD_STEPS, _MEMORY_STEPS = 8, 10


class Refusal(StrEnum):
    ALARMING = "lesson_alarming"
    TOO_FAINT = "lesson_too_faint"
    TALKING = "lesson_talking"
    NO_CALL = "lesson_no_call"


class LessonError(EarshotError):
    def __init__(self, refusal: Refusal) -> None:
        super().__init__(refusal.value)
        self.refusal = refusal


@dataclass(frozen=True)
class Lesson:
    sound: Sound | None
    model: str
    """The checksum of the model whose embeddings the examples are."""
    examples: list[list[float]]
    faintest: float
    mistaken_for: list[Sound]


def dump(lessons: Sequence[Lesson]) -> dict[str, Any]:
    return {"lessons": [asdict(lesson) for lesson in lessons]}


def restore(stored: dict[str, Any]) -> list[Lesson]:
    """Raise ValueError, TypeError or KeyError unless `dump` gave this."""
    lessons = [
        Lesson(
            each["sound"] and Sound(each["sound"]),
            str(each["model"]),
            [[float(number) for number in row] for row in each["examples"]],
            float(each["faintest"]),
            [Sound(name) for name in each["mistaken_for"]],
        )
        for each in stored.get("lessons", ())
    ]
    if any(lesson.sound not in TEACHABLE for lesson in lessons):
        raise ValueError("that sound cannot be taught")
    return lessons


def learn(model: SoundModel, sound: Sound | None, steps: Steps, room_power: float) -> Lesson:
    """`room_power` is that of the room when nothing happens in it."""
    if sound is Sound.HELP:
        return _learn_call(model, steps, room_power)
    heard = steps.scores >= model.thresholds
    # A fan that never stops is the room, and neither it nor "nothing" is a sign of life.
    floor = 0.0 if sound in (Sound.MACHINE, None) else _ABOVE_THE_ROOM * room_power
    loud = steps.power > max(floor, _NEAR_THE_PEAK * float(steps.power.max()))
    if not loud.any():
        raise LessonError(Refusal.TOO_FAINT)
    usable = _spread(loud, 0, _LAG_STEPS) & (steps.power > floor)
    # What is left of a shower with a bump in it still makes a lesson.
    spoilers = {Refusal.ALARMING: _UNTOUCHABLE, Refusal.TALKING: {Sound.SPEECH} if sound else set()}
    for refusal, sounds in spoilers.items():
        spoiled = np.any(heard[:, _columns(model, sounds)], axis=1)
        usable &= ~_spread(spoiled, _LEAD_STEPS, _MEMORY_STEPS)
        if not (usable & loud).any():
            raise LessonError(refusal)
    runs = np.array_split(_unit(steps.embeddings[usable]), min(_EXAMPLES, usable.sum()))
    examples = _unit(np.array([run.mean(0) for run in runs], np.float64))
    named = (steps.scores[usable] >= model.releases).any(0)
    return Lesson(
        sound,
        model.checksum,
        examples.round(3).tolist(),
        max(floor / 2, _FAINTER_LATER * float(np.median(steps.power[usable]))),
        [each for each, was in zip(model.labels, named, strict=True) if was and each != sound],
    )


def _learn_call(model: SoundModel, steps: Steps, room_power: float) -> Lesson:
    """Keep the end of each call, by when the model has heard all of it."""
    loud = steps.power > max(_ABOVE_THE_ROOM * room_power, _NEAR_THE_PEAK * steps.power.max())
    voiced = np.any((steps.scores >= model.releases)[:, _columns(model, _VOICES)], axis=1)
    calling = _spread(loud, 0, _LAG_STEPS)
    ends = np.flatnonzero(calling[:-1] & ~calling[1:] & _spread(voiced, 1, _LEAD_STEPS)[:-1])
    if not len(ends := ends[ends >= _CALL_STEPS][:_MOST_CALLS]):
        raise LessonError(Refusal.NO_CALL)
    calls = [_unit(steps.embeddings[end - _CALL_STEPS : end]).mean(0) for end in ends]
    examples = _unit(np.array(calls, np.float64)).round(3).tolist()
    return Lesson(Sound.HELP, model.checksum, examples, 0.0, [])


class TaughtSounds:
    """Corrects a model's scores. Any thread may call `use` while another listens."""

    def __init__(self, model: SoundModel) -> None:
        self._model = model
        self._noises: tuple[Floats, ...] = ()
        self._calls: Floats | None = None

    def use(self, lessons: Sequence[Lesson]) -> None:
        """Those that this model cannot read are passed over."""
        usable = [(each, row) for each in lessons if self.fits(each) for row in self._read(each)]
        noises = [(row, e.faintest, self._pulls(e)) for e, row in usable if e.sound in NOISES]
        calls = [row for each, row in usable if each.sound is Sound.HELP]
        self._noises = tuple(np.array(each, np.float32) for each in zip(*noises, strict=True))
        self._calls = np.array(calls, np.float32) if calls else None

    def fits(self, lesson: Lesson) -> bool:
        sizes = {checksum: len(matrix) for checksum, matrix in self._model.translations.items()}
        sizes[self._model.checksum] = self._model.embedding_size
        return {len(row) for row in lesson.examples} == {sizes.get(lesson.model)}

    def correct(self, steps: Steps) -> Floats:
        scores, noises, calls = steps.scores, self._noises, self._calls
        if noises and len(scores):
            scores = self._correct_noises(steps, *noises)
        if calls is not None and len(scores):
            likeness = np.vecdot(_unit(steps.embeddings)[:, None], calls).max(1)
            scores, column = scores.copy(), self._model.labels.index(Sound.HELP)
            taught = np.interp(likeness, _CALL_LIKENESS, (0, 1))
            scores[:, column] = np.fmax(scores[:, column], taught)
        return scores

    def _read(self, lesson: Lesson) -> Floats:
        examples = np.array(lesson.examples, np.float32)
        if lesson.model == self._model.checksum:
            return examples
        return _unit(np.vecdot(examples[:, None], self._model.translations[lesson.model].T))

    def _correct_noises(
        self, steps: Steps, examples: Floats, faintest: Floats, pulls: Floats
    ) -> Floats:
        """The likest example moves the odds, the further the more alike it is."""
        scores = steps.scores
        likeness = np.vecdot(_unit(steps.embeddings)[:, None], examples)
        likeness[steps.power[:, None] < faintest] = 0
        evidence = np.fmin(np.fmax(likeness.max(1) - _UNLIKE, 0), 1)  # these two drop a NaN
        shifts = evidence[:, None] * pulls[likeness.argmax(1)]
        doubting = scores.clip(_LEAST_DOUBT, 1 - _LEAST_DOUBT)
        odds = doubting / (1 - doubting) * np.exp(shifts)
        return np.where(shifts != 0, odds / (1 + odds), scores)

    def _pulls(self, lesson: Lesson) -> list[float]:
        wrong = set(lesson.mistaken_for) - _UNTOUCHABLE
        pulls = dict.fromkeys(wrong, -_PUSH)
        if lesson.sound in _PULLS:
            pulls[lesson.sound] = _PULLS[lesson.sound]
        return [pulls.get(label, 0) for label in self._model.labels]


def _columns(model: SoundModel, sounds: Container[Sound | None]) -> list[int]:
    return [column for column, label in enumerate(model.labels) if label in sounds]


def _spread(marked: NDArray[np.bool_], before: int, after: int) -> NDArray[np.bool_]:
    return np.convolve(marked, np.ones(before + 1 + after))[before:-after] > 0


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9))
