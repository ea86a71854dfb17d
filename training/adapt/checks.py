"""Compare a model with the one that it was adapted from, on sounds that it did not learn from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from earshot_core.common.audio import SAMPLE_RATE
from earshot_core.common.sounds import NAMED
from earshot_core.hearing.model import SoundModel
from model_tools.scenes.clips import Clip
from model_tools.sound_log import sounds_in
from model_tools.table import markdown
from model_tools.verdicts import Tally, Verdict, judge

from ..model.sources import Source
from .correction import SAFETY, Correction
from .memory import Memory

# A model that hears more of a sound will also take a few more of its look-alikes for it.
_MORE_FALSE_SHARE, _MORE_REMEMBERED_SHARE = 0.02, 0.1
_MOMENTS, _FEWEST_HEARD = 100_000, 100


@dataclass(frozen=True)
class Comparison:
    before: Tally
    after: Tally

    def table(self, sounds: Iterable[str] | None = None) -> str:
        """By default, of every sound that was there or was heard."""
        both = self.before, self.after
        counts = [(t.hits, t.misses, t.false_triggers) for t in both]
        shown = sounds or [s for s in NAMED if any(c[s] for each in counts for c in each)]
        rows = [[s, *(f"{a[s]} -> {b[s]}" for a, b in zip(*counts, strict=True))] for s in shown]
        totals = [f"{a.total()} -> {b.total()}" for a, b in zip(*counts, strict=True)]
        return markdown(["Sound", "Heard", "Missed", "False"], [*rows, ["all sounds", *totals]])

    def more(self, sound: str) -> tuple[int, int]:
        """Misses, and false triggers."""
        return (
            self.after.misses[sound] - self.before.misses[sound],
            self.after.false_triggers[sound] - self.before.false_triggers[sound],
        )


def on_made_up(models: list[SoundModel], sounds: Iterable[Source]) -> Comparison:
    verdicts: list[list[Verdict]] = [[] for _ in models]
    for excerpt, samples in sounds:
        clip = Clip(Path(), excerpt.label, excerpt.maybe, "", "", "", "")
        for model, its in zip(models, verdicts, strict=True):
            heard = (each.label for each in sounds_in(model, [samples]))
            its.append(judge([clip], heard, len(samples) / SAMPLE_RATE))
    return Comparison(*map(Tally, verdicts))


@torch.no_grad()
def on_memory(memory: Memory, correction: Correction, labels: Sequence[str]) -> dict[str, float]:
    """For each safety sound, by what share more of the remembered moments are taken for it."""
    embeddings, margins = memory.recall(_MOMENTS)
    before, after = ((each >= 0).sum(0) for each in (margins, margins + correction(embeddings)))
    shares = (after - before) / before.clamp(min=_FEWEST_HEARD)
    return {s: share for s, share in zip(labels, shares.tolist(), strict=True) if s in SAFETY}


def safety_faults(
    held_back: Comparison, made_up: Comparison, remembered: dict[str, float]
) -> Iterator[str]:
    """In the user's own files, a sound that is now heard may pay for a false trigger."""
    for sound in SAFETY:
        misses, false = held_back.more(sound)
        if misses > 0 or misses + false > 0:
            yield f"{sound} in the held-back files ({misses:+} missed, {false:+} false)"
        misses, false = made_up.more(sound)
        if misses > 0 or false > _MORE_FALSE_SHARE * made_up.before.files:
            yield f"{sound} in the made-up sounds ({misses:+} missed, {false:+} false)"
        if remembered.get(sound, 0) > _MORE_REMEMBERED_SHARE:
            yield f"{sound} in what it remembers (heard {remembered[sound]:.0%} more)"
