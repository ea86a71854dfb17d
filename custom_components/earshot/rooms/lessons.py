"""A room's lessons inside Home Assistant: taking one, undoing it and keeping them."""

import asyncio
from collections.abc import Container
from math import inf

from homeassistant.core import HomeAssistant, callback
from homeassistant.helpers.dispatcher import async_dispatcher_send
from homeassistant.util.signal_type import SignalType

from .. import issues
from ..access import refuse
from ..core.common.audio import SAMPLE_RATE
from ..core.common.sounds import Sound
from ..core.hearing import lessons
from ..core.hearing.heard import Heard
from ..core.hearing.lessons import Lesson, LessonError, TaughtSounds
from ..core.hearing.model import SoundModel
from ..core.hearing.scorer import Steps, joined
from .store import LessonStore

NOISES = dict(
    zip(("shower", "tap", "flush", "fan", "door", "nothing"), lessons.NOISES, strict=True)
)
SUBJECTS = NOISES | {"call": Sound.HELP}
_NAMES = {sound: name for name, sound in SUBJECTS.items()}
_MOST_LESSONS = 60
_PATIENCE_S = lessons.SECONDS + 10
_LAST_CALL_S = 4
# For each step: about 1 dB a minute, so that the quiet before a shower is still remembered.
_ROOM_RISE = 1.0006


class RoomLessons:
    def __init__(
        self,
        hass: HomeAssistant,
        room_id: str,
        name: str,
        model: SoundModel | None,
        changed: SignalType[()],
    ) -> None:
        self._hass, self._id, self._name, self._model = hass, room_id, name, model
        self._changed, self._store = changed, LessonStore(hass, room_id)
        self.taught = TaughtSounds(model) if model else None
        self._lessons: list[Lesson] = []
        self._heard: asyncio.Queue[Steps] | None = None
        self._room_power = inf
        self._call_ends_at = -inf

    @property
    def in_use(self) -> list[str]:
        """Oldest first."""
        return [_NAMES[each.sound] for each in self._lessons if self._fits(each)]

    @property
    def to_teach_again(self) -> list[str]:
        """Lessons for another model are kept, in case that model comes back."""
        return sorted({_NAMES[each.sound] for each in self._lessons} - set(self.in_use))

    @property
    def hears_a_call(self) -> bool:
        """Whether she is teaching her call, or the last of it may still be on its way."""
        return self._hass.loop.time() < self._call_ends_at

    async def async_restore(self) -> None:
        self._use(await self._store.async_restore())

    async def async_remove(self) -> None:
        await self._store.async_remove()

    @callback
    def async_hear(self, heard: Heard) -> None:
        if (steps := heard.steps) and len(steps.power) and not heard.flaw:
            risen = self._room_power * _ROOM_RISE ** len(steps.power)
            self._room_power = min(risen, float(steps.power.max()))
            if self._heard is not None:
                self._heard.put_nowait(steps)

    async def async_teach(self, sound: Sound | None) -> None:
        model = self._model
        if not (model and model.embedding_size and sound in (*model.labels, None)):
            raise refuse("lesson_unsupported")
        if self._heard is not None:
            raise refuse("lesson_busy")
        if len(self.in_use) >= _MOST_LESSONS:
            raise refuse("lesson_no_room", most=str(_MOST_LESSONS))
        if sound is Sound.HELP:
            self._call_ends_at = self._hass.loop.time() + lessons.SECONDS + _LAST_CALL_S
        try:
            steps = await self._async_listen(lessons.SECONDS * SAMPLE_RATE / model.step_samples)
            lesson = lessons.learn(model, sound, steps, self._room_power)
        except TimeoutError:
            raise refuse("lesson_not_hearing") from None
        except LessonError as error:
            raise refuse(error.refusal) from None
        await self._async_keep([*self._lessons, lesson])

    async def async_undo(self) -> None:
        if not self._lessons:
            raise refuse("no_lessons")
        await self._async_keep(self._lessons[:-1])

    async def async_forget(self, sounds: Container[Sound | None]) -> None:
        await self._async_keep([each for each in self._lessons if each.sound not in sounds])

    async def _async_listen(self, steps: float) -> Steps:
        blocks: list[Steps] = []
        self._heard = heard = asyncio.Queue[Steps]()
        try:
            async with asyncio.timeout(_PATIENCE_S):
                while sum(len(each.power) for each in blocks) < steps:
                    blocks.append(await heard.get())
        finally:
            self._heard = None
        return joined(blocks)

    def _fits(self, lesson: Lesson) -> bool:
        return bool(self.taught and self.taught.fits(lesson))

    async def _async_keep(self, kept: list[Lesson]) -> None:
        self._use(kept)
        await self._store.async_save(lessons.dump(kept))

    def _use(self, kept: list[Lesson]) -> None:
        self._lessons = kept
        if self.taught:
            self.taught.use(kept)
        again = ", ".join(self.to_teach_again) if self.taught else ""
        words = {"room": self._name, "sounds": again}
        issues.async_report(self._hass, issues.TEACH_AGAIN, bool(again), self._id, **words)
        async_dispatcher_send(self._hass, self._changed)
