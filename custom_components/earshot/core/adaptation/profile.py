"""What a room has learned from ordinary visits.

Each trait is a running mean of values from 0 to 1, which bounds the effect of any one visit.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from math import log1p
from typing import NamedTuple

import numpy as np

from ..common.audio import Floats
from ..common.signature import Signature
from ..common.sounds import Sound
from .co2_response import Co2Response
from .sound_memory import SoundExample, SoundMemory
from .traits import BACKGROUND_EVENTS, TRAIT_NAMES

_MAX_AVERAGED_VISITS, _MAX_STAY_COUNT = 80, 200
_MAX_REVERSIBLE_VISITS = 20
_PRIOR_VISIT_COUNT = 2
PROMPT_LAMP_PRIOR = 0.3


class CompletedVisit(NamedTuple):
    started_at: float
    ended_at: float
    stay_s: float
    traits: Mapping[str, float]
    examples: tuple[SoundExample, ...] = ()
    had_alert: bool = False


@dataclass(frozen=True)
class HomeProfile:
    means: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """Each trait's mean and sample count."""
    stay_durations_s: tuple[float, ...] = ()
    sounds: SoundMemory = field(default_factory=SoundMemory)
    co2_response: Co2Response = field(default_factory=Co2Response)
    alerted_visits: tuple[CompletedVisit, ...] = ()
    """Learned visits that had an alert, which a carer may later mark as real."""

    def update(self, visit: CompletedVisit) -> "HomeProfile":
        alerted = self.alerted_visits
        if visit.had_alert:
            alerted = (*alerted, visit._replace(examples=()))
        return HomeProfile(
            add_traits(self.means, visit.traits),
            (*self.stay_durations_s, visit.stay_s)[-_MAX_STAY_COUNT:],
            self.sounds.learn_visit(visit.examples, visit.started_at),
            self.co2_response,
            alerted[-_MAX_REVERSIBLE_VISITS:],
        )

    def unlearn_period(self, start_at: float, end_at: float) -> "HomeProfile":
        means, stays, kept = dict(self.means), list(self.stay_durations_s), []
        for visit in self.alerted_visits:
            if visit.started_at > end_at or visit.ended_at < start_at:
                kept.append(visit)
                continue
            if visit.stay_s in stays:
                stays.remove(visit.stay_s)
            for name, value in visit.traits.items():
                mean, count = means.pop(name, (0, 0))
                if count > 1:
                    means[name] = min(max(mean + (mean - value) / (count - 1), 0), 1), count - 1
        sounds = self.sounds.unlearn_period(start_at, end_at)
        return HomeProfile(means, tuple(stays), sounds, self.co2_response, tuple(kept))

    def get_mean(self, trait: str, prior: float) -> float:
        mean, count = self.means.get(trait, (0.0, 0))
        return (mean * count + _PRIOR_VISIT_COUNT * prior) / (count + _PRIOR_VISIT_COUNT)

    def get_sum(self, trait: str) -> float:
        mean, count = self.means.get(trait, (0.0, 0))
        return mean * count

    def get_trust(self, name: str) -> float:
        """Return 1, or as little as 0.2 for an event that is frequent in the empty room."""
        return self._trust_by_event.get(name, 1.0)

    def assess_novelty(self, sound: Sound, signature: Signature) -> tuple[float, bool]:
        return self.sounds.assess_novelty(sound, signature)

    @property
    def co2_gain(self) -> float:
        return self.co2_response.gain

    @property
    def has_manual_lamp(self) -> bool:
        """False once the lamp has usually turned off late, as one on a timer does."""
        return self.get_mean("prompt_lamp_off", PROMPT_LAMP_PRIOR) >= PROMPT_LAMP_PRIOR

    @cached_property
    def classifier_inputs(self) -> Floats:
        """`TRAIT_NAMES` from -1 to 1, with 0 for unknown, and then the scaled visit count."""
        visit_count = self.means.get("length", (0, 0))[1]
        traits = [2 * self.get_mean(name, 0.5) - 1 for name in TRAIT_NAMES]
        return np.array([*traits, log1p(visit_count) / 4], np.float32)

    @cached_property
    def _trust_by_event(self) -> dict[str, float]:
        return {name: 1 - 0.8 * self.get_mean(f"stray_{name}", 0) for name in BACKGROUND_EVENTS}


def add_traits(
    means: Mapping[str, tuple[float, float]], traits: Mapping[str, float]
) -> dict[str, tuple[float, float]]:
    updated = dict(means)
    for name, value in traits.items():
        mean, count = means.get(name, (0.0, 0))
        count = min(count + 1, _MAX_AVERAGED_VISITS)
        updated[name] = mean + (value - mean) / count, count
    return updated
