"""Run the model over one stream of audio, in chunks of any size, resting while nothing changes."""

from collections import deque
from functools import cache, lru_cache, partial
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..common.audio import Floats
from ..common.signature import BAND_COUNT
from ..common.sounds import Sound
from .background import REVIEW_STEPS, Background
from .matmul import Weights
from .model import MAX_STEPS_AT_ONCE, SoundModel
from .numpy_executor import Plan
from .sounder import Sounder, SounderCheck

# A stream's chunks come in two or three sizes.
_LAYOUTS_KEPT = 4
# Laying the network out is slow, so any number of steps is made up of these.
_SIZES = (MAX_STEPS_AT_ONCE, 32, 16, 8, 4, 3, 2, 1)
_DB = np.float32(10)
_SOUNDER_SCORE = np.float32(0.9)


class Steps(NamedTuple):
    """What the model made of each step."""

    scores: Floats
    embeddings: Floats
    fire_alarm: Floats
    """[step, 1], or [step, 0] if the model has no such score."""
    power: Floats
    """The mean square of the samples."""
    levels: Floats
    """[step, band] in dB."""
    excess: Floats
    """The dB by which it stands out from the background, if above zero."""


class _Spectrum(NamedTuple):
    """Put the overlap and some whole steps into `audio`; `plan` fills the rest."""

    audio: Floats
    plan: Plan
    mel: Floats
    levels: Floats
    energy: Floats


class Scorer:
    def __init__(self, model: SoundModel) -> None:
        self._model, self._background = model, Background()
        self._network = cache(partial(model.lay_out, state=model.blank_state()))
        self._spectrum = lru_cache(_LAYOUTS_KEPT)(partial(_lay_out_spectrum, model))
        self._waiting = np.zeros(model.overlap_samples, np.float32)
        front_end = model.front_end
        self._sounder = SounderCheck(
            model.step_samples // front_end.hop * front_end.mels, front_end.mels
        )
        self._latest: deque[Floats] = deque(maxlen=REVIEW_STEPS)
        self._held: Floats | None = None
        empty = np.empty((0, len(model.outputs) + model.embedding_size), np.float32)
        no_levels = np.empty((0, BAND_COUNT), np.float32)
        self._nothing = self._steps(empty, empty[:, 0], no_levels, empty[:, 0])

    def feed(self, samples: Floats) -> Steps:
        """Return the steps that `samples` completes."""
        overlap, step = self._model.overlap_samples, self._model.step_samples
        waiting, blocks = self._waiting, []
        while steps := min((len(waiting) + len(samples) - overlap) // step, MAX_STEPS_AT_ONCE):
            audio, plan, mel, levels, energy = self._spectrum(steps)
            taken = len(audio) - len(waiting)
            audio[: len(waiting)], audio[len(waiting) :] = waiting, samples[:taken]
            waiting, samples = audio[len(audio) - overlap :].copy(), samples[taken:]
            plan.run()
            new, excess = self._background.follow(levels)
            block = self._steps(
                self._outputs(mel, new), energy / np.float32(step), levels.copy(), excess
            )
            sounders = self._sounder.follow(mel)
            blocks.append(self._with_sounders(block, sounders) if any(sounders) else block)
        self._waiting = np.concatenate([waiting, samples], dtype=np.float32)
        return joined(blocks) if blocks else self._nothing

    def _with_sounders(self, steps: Steps, sounders: list[Sounder]) -> Steps:
        found = np.array(sounders)[:, None]
        is_alarm = np.array([label is Sound.ALARM for label in self._model.labels])
        alarm = np.where((found > Sounder.NONE) & is_alarm, _SOUNDER_SCORE, np.float32(0))
        fire_alarm = np.where(found == Sounder.SWEEP, _SOUNDER_SCORE, np.float32(0))
        return steps._replace(
            scores=np.maximum(steps.scores, alarm),
            fire_alarm=np.maximum(steps.fire_alarm, fire_alarm),
        )

    def _outputs(self, mel: Floats, new: list[bool]) -> Floats:
        """While the network rests, its state is that of the same steady sound, and stays true."""
        blocks, first = [], 0
        for is_new, run in groupby(new):
            last = first + len(list(run))
            if is_new:
                blocks += self._run(mel[first:last])
            else:
                if self._held is None:
                    self._held = np.concatenate(self._latest)[-REVIEW_STEPS:].mean(0, keepdims=True)
                blocks.append(self._held.repeat(last - first, 0))
            first = last
        return np.concatenate(blocks) if blocks[1:] else blocks[0]

    def _run(self, mel: Floats) -> list[Floats]:
        blocks = []
        while len(mel):
            size = next(size for size in _SIZES if size <= len(mel))
            layout = self._network(size)
            layout.mel[:], mel = mel[:size], mel[size:]
            layout.run()
            blocks.append(np.concatenate([layout.scores, layout.embeddings], 1))
        self._latest += blocks
        self._held = None
        return blocks

    def _steps(self, outputs: Floats, power: Floats, levels: Floats, excess: Floats) -> Steps:
        labels, scores = len(self._model.labels), len(self._model.outputs)
        parts = outputs[:, :labels], outputs[:, scores:], outputs[:, labels:scores]
        return Steps(*parts, power, levels, excess)


def _lay_out_spectrum(model: SoundModel, steps: int) -> _Spectrum:
    plan, front_end = Plan(), model.front_end
    audio = plan.array((model.overlap_samples + steps * model.step_samples,))
    mel, plan.calls = front_end.plan(audio)
    mel, levels, energy = (
        mel.reshape(steps, -1),
        plan.array((steps, BAND_COUNT)),
        plan.array((steps,)),
    )
    bands = np.arange(mel.shape[1]) % front_end.mels * BAND_COUNT // front_end.mels
    each = audio[model.overlap_samples :].reshape(steps, -1)
    plan.calls += [
        *Weights(np.eye(BAND_COUNT, dtype=np.float32)[bands]).calls(mel, levels),
        partial(np.add, levels, np.float32(front_end.floor * mel.shape[1] / BAND_COUNT), levels),
        partial(np.log10, levels, levels),
        partial(np.multiply, levels, _DB, levels),
        partial(np.vecdot, each, each, out=energy),
    ]
    return _Spectrum(audio, plan, mel, levels, energy)


def joined(blocks: list[Steps]) -> Steps:
    return Steps(*map(np.concatenate, zip(*blocks, strict=True))) if blocks[1:] else blocks[0]
