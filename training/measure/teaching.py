"""Teach each unseen source three times, and count the errors on the rest of its recordings."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from numpy.random import Generator

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.sounds import NAMED, Sound
from earshot_core.hearing.lessons import NOISES, SECONDS, LessonError, TaughtSounds, learn
from earshot_core.hearing.model import SoundModel
from earshot_core.hearing.scorer import Scorer, Steps
from model_tools.evaluation import Audio, truth
from model_tools.scenes import acoustics
from model_tools.scenes.bathroom import ROOM_TONE_DBFS, Bathroom
from model_tools.scenes.clips import Clip
from model_tools.table import markdown

_LESSONS = 3
_PLAYINGS = 8
_ROOMS = 3
_OTHER_CLIPS = 350
_SHORTEST_HALVED_S = 3
_STEADY = (Sound.SHOWER, Sound.TAP, Sound.MACHINE)

_Played = list[tuple[Clip, Steps]]


def tables(model: SoundModel, dev: Audio, seed: int) -> Iterator[str]:
    totals: dict[Sound | None, Floats] = defaultdict(lambda: np.zeros(6, np.float32))
    for turn in range(_ROOMS):
        home = _Home(model, rng := np.random.default_rng([seed, turn]))
        chosen = [list(dev)[index] for index in rng.permutation(len(dev))[:_OTHER_CLIPS]]
        others = [(clip, home.hear(dev[clip])) for clip in chosen]
        for sound, shown, unseen in _sources(dev):
            tests = [(clip, home.hear(dry)) for clip, dry in (unseen * _PLAYINGS)[:_PLAYINGS]]
            rest = [(clip, steps) for clip, steps in others if not sound or clip.label != sound]
            rest = [(clip, steps) for clip, steps in rest if clip.group != shown[0][0].group]
            lessons, taught = [], TaughtSounds(model)
            before = _errors(model, taught, tests), _errors(model, taught, rest)
            for _, dry in (shown * _LESSONS)[:_LESSONS]:
                steps = home.hear(
                    np.resize(dry, SECONDS * SAMPLE_RATE) if sound in _STEADY else dry
                )
                with suppress(LessonError):
                    lessons.append(learn(model, sound, steps, 10 ** (ROOM_TONE_DBFS / 10)))
            taught.use(lessons)
            after = _errors(model, taught, tests), _errors(model, taught, rest)
            totals[sound] += [1, _LESSONS - len(lessons), before[0], after[0], before[1], after[1]]
    names = {f"`{sound}`" if sound else "Nothing": totals[sound] for sound in NOISES}
    rows = [
        [
            name,
            f"{n / _ROOMS:.0f}",
            f"{refused:.0f}",
            f"{a:.0f} to {b:.0f}",
            f"{d / max(c, 1) - 1:+.1%}",
        ]
        for name, (n, refused, a, b, c, d) in (
            names | {"All": sum(totals.values(), np.zeros(6))}
        ).items()
        if n
    ]
    header = ["Taught as", "Sources", "Lessons refused", "Errors on the source", "On other classes"]
    yield markdown(header, rows)


class _Home:
    """One room and one microphone, in which each playing is a little louder or softer."""

    def __init__(self, model: SoundModel, rng: Generator) -> None:
        self._model, self._rng, self._scorer = model, rng, Scorer(model)
        self._bathroom, self._dbfs = Bathroom.tiled(rng), rng.uniform(-32, -24)
        self._tone = acoustics.room_tone(rng, 30, ROOM_TONE_DBFS)

    def hear(self, dry: Floats) -> Steps:
        wet = self._bathroom.play(dry, self._dbfs + self._rng.uniform(-4, 4))
        size = 32 * self._model.step_samples
        scene = np.pad(wet, (0, -(len(wet) + SAMPLE_RATE) % size + SAMPLE_RATE))
        return self._scorer.feed(scene + np.roll(self._tone, len(wet))[: len(scene)])


def _sources(
    dev: Audio,
) -> Iterator[tuple[Sound | None, list[tuple[Clip, Floats]], list[tuple[Clip, Floats]]]]:
    """A source is one group's recordings of one thing. What teaches it never tests it."""
    sources = defaultdict(list)
    for clip, dry in dev.items():
        sources[clip.label, clip.group, clip.source_label].append((clip, dry))
    for (label, *_), clips in sources.items():
        if label not in NOISES or (label is None and len(clips) < 2):
            continue
        sound, (clip, dry) = Sound(label) if label else None, clips[0]
        if len(clips) > 1:
            yield sound, clips[::2], clips[1::2]
        elif sound in _STEADY and len(dry) > _SHORTEST_HALVED_S * SAMPLE_RATE:
            yield sound, [(clip, dry[: len(dry) // 2])], [(clip, dry[len(dry) // 2 :])]


def _errors(model: SoundModel, taught: TaughtSounds, played: _Played) -> int:
    """Sounds that were missed, and sounds that were not there."""
    heard = np.array([taught.correct(steps).max(0) >= model.thresholds for _, steps in played])
    present, absent = (
        each[:, [NAMED.index(label) for label in model.labels]]
        for each in truth([clip for clip, _ in played])
    )
    return int((present & ~heard).sum() + (absent & heard).sum())
