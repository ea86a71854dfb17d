"""How well a room's memory recognises other takes of its objects, and how often a fall matches."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np

from earshot_core.adaptation.sound_memory import SoundExample, SoundMemory
from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.signature import Signature
from earshot_core.common.sounds import Sound
from earshot_core.hearing.model import SoundModel
from model_tools.evaluation import Audio
from model_tools.scenes import acoustics
from model_tools.scenes.bathroom import Bathroom
from model_tools.sound_log import sounds_in
from model_tools.table import markdown

_OBJECTS = ("medicineball", "hammer", "cupboard", "drawer", "book", "door", "chopping", "plates")
_ROOM_COUNT, _OBJECTS_PER_ROOM, _FALLS_PER_ROOM = 30, 6, 20
_LEARNED_TAKES, _MAX_TAKES = 3, 6
# Far below the shipped threshold, or too few harmless impacts would have a signature.
_FALL_THRESHOLD = 0.005
_SCENE_SAMPLES, _ONSET_SAMPLE = 48 * 2560, 20 * 2560


def create_tables(model: SoundModel, dev_audio: Audio, seed: int) -> Iterator[str]:
    model, rng = copy(model), np.random.default_rng(seed)
    is_fall = np.array([label is Sound.FALL for label in model.labels])
    model.thresholds = np.where(is_fall, _FALL_THRESHOLD, model.thresholds).astype(np.float32)
    model.releases = np.where(is_fall, _FALL_THRESHOLD / 8, model.releases).astype(np.float32)
    groups = defaultdict(list)
    for clip, samples in dev_audio.items():
        if clip.source_label.startswith(_OBJECTS):
            groups[clip.group, clip.source_label].append(samples)
    objects = [takes[:_MAX_TAKES] for takes in groups.values() if len(takes) > _LEARNED_TAKES]
    falls = [samples for clip, samples in dev_audio.items() if clip.label == Sound.FALL]
    matches: dict[tuple[bool, bool], list[tuple[bool, bool]]] = defaultdict(list)
    for _ in range(_ROOM_COUNT):
        room, learned, tested = _Room(model, rng), [], []
        for takes in _sample(objects, _OBJECTS_PER_ROOM, rng):
            gain_db = rng.uniform(-8, 4)
            signatures = room.compute_signatures(_sample(takes, _MAX_TAKES, rng), gain_db)
            if len(signatures) > _LEARNED_TAKES:
                learned += signatures[:_LEARNED_TAKES]
                tested += [(False, signature) for signature in signatures[_LEARNED_TAKES:]]
        for fall in _sample(falls, _FALLS_PER_ROOM, rng):
            tested += [(True, s) for s in room.compute_signatures([fall], rng.uniform(-6, 4))]
        for has_embedding in True, False:
            memory = SoundMemory()
            for at, signature in enumerate(learned):
                stored = signature if has_embedding else Signature(signature.levels_db)
                memory = memory.learn_visit([SoundExample(at, Sound.FALL, stored)])
            for is_real, signature in tested:
                novelty, is_familiar = memory.assess_novelty(Sound.FALL, signature)
                matches[has_embedding, is_real].append((is_familiar, novelty < 1))
    rows = [
        [name, *(cell for real in (False, True) for cell in _format(matches[has_embedding, real]))]
        for name, has_embedding in (("Embedding and levels", True), ("Levels alone", False))
    ]
    header = ["Objects: familiar", "Novelty below 1", "Falls: familiar", "Novelty below 1"]
    yield markdown(["Signature", *header], rows)


class _Room:
    def __init__(self, model: SoundModel, rng: np.random.Generator) -> None:
        self._model, self._rng, self._bathroom = model, rng, Bathroom.tiled(rng)
        self._dbfs, seconds = rng.uniform(-36, -22), _SCENE_SAMPLES / SAMPLE_RATE
        self._tone = acoustics.room_tone(rng, seconds, self._dbfs - rng.uniform(24, 40))
        self._fan = acoustics.fan(rng, seconds, self._dbfs - rng.uniform(10, 24))

    def compute_signatures(self, takes: list[Floats], gain_db: float) -> list[Signature]:
        """A third of the takes are heard under the fan. One without a `fall` event is omitted."""
        signatures = []
        for take in takes:
            peak = int(np.abs(take).argmax())
            dry = take[max(0, peak - SAMPLE_RATE // 2) : peak + SAMPLE_RATE]
            wet = self._bathroom.play(dry, self._dbfs + gain_db + self._rng.uniform(-3, 3))
            scene = self._tone + self._fan * (self._rng.random() < 1 / 3)
            scene[_ONSET_SAMPLE : _ONSET_SAMPLE + len(wet)] += wet
            events = [e for e in sounds_in(self._model, [scene]) if e.label is Sound.FALL]
            if events and (signature := max(events, key=lambda event: event.score).signature):
                signatures.append(signature)
        return signatures


def _sample(items: list[Any], count: int, rng: np.random.Generator) -> list[Any]:
    return [items[index] for index in rng.permutation(len(items))[:count]]


def _format(results: list[tuple[bool, bool]]) -> list[str]:
    counts = np.array(results, int).reshape(-1, 2).sum(0)
    return [f"{count / max(len(results), 1):.1%} of {len(results)}" for count in counts]
