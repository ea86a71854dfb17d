"""Hear a run of chunks: their sounds, their flaws and whether a fire alarm sounds."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..common.audio import Floats
from ..common.faults import Fault
from ..common.observations import (
    AlarmCadence,
    Observation,
    OnlyHiss,
    SoundConfirmed,
    SoundEnded,
    SoundStarted,
)
from ..common.sounds import Sound
from ..microphone.health import flaw_in
from ..microphone.monotony import Monotony
from .fire import FireAlarmCheck
from .lessons import TaughtSounds
from .listener import Listener, SoundEvent
from .model import SoundModel
from .scorer import Steps

_RUNNING = (Sound.SHOWER, Sound.TAP, Sound.DRYER_OR_SHAVER)


class Heard(NamedTuple):
    """What one chunk of audio held. The audio itself goes no further."""

    samples: int
    flaw: Fault | None
    events: list[SoundEvent]
    alarm_cadence: bool = False
    steps: Steps | None = None
    only_hiss: bool = False

    def without_cries(self) -> "Heard":
        cries = Sound.HELP, Sound.DISTRESS
        return self._replace(events=[e for e in self.events if e.over or e.sound not in cries])

    def observations(self) -> Iterator[Observation]:
        """In order of time, which matters when one sound ends and starts again."""
        for event in self.events:
            if event.over:
                yield SoundEnded.create(event.sound, event.score, event.signature, event.level_db)
            elif event.confirmed:
                yield SoundConfirmed(event.sound)
            else:
                yield SoundStarted(event.sound, event.score, event.taught)
        if self.alarm_cadence:
            yield AlarmCadence()
        if self.only_hiss:
            yield OnlyHiss()


def hear(
    model: SoundModel,
    chunks: Iterable[Floats],
    taught: TaughtSounds | None = None,
    monotony: Monotony | None = None,
) -> Iterator[Heard]:
    listener = Listener(model, taught)
    fire = FireAlarmCheck(model)
    for chunk in chunks:
        events, steps = listener.feed(chunk), listener.latest
        assert steps is not None
        flaw, only_hiss = flaw_in(chunk), False
        if monotony and not flaw:
            sounds = listener.sounding
            flaw = monotony.flaw_in(
                chunk,
                stood_out=bool((steps.excess > 0).any()),
                running=not sounds.isdisjoint(_RUNNING),
                alarm=Sound.ALARM in sounds,
            )
            only_hiss = monotony.has_long_been_hiss()
        yield Heard(
            len(chunk), flaw, events, fire.hears_one(chunk, steps, events), steps, only_hiss
        )
    if events := listener.finish():
        yield Heard(0, None, events)
