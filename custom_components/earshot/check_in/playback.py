"""Keep what the room's own speaker plays out of the evidence, without hiding a fall or a call."""

from dataclasses import replace
from math import inf

from homeassistant.core import HomeAssistant, callback

from ..const import DOMAIN
from ..core.common.sounds import CALLS_FOR_HELP, Sound
from ..core.detection.config import DEFAULT_CONFIG
from ..core.detection.detection import COLLAPSE_KINDS, Kind, Stage
from ..core.hearing.heard import Heard
from ..core.hearing.listener import SoundEvent
from ..core.pipeline import RoomPipeline
from .speaker import Speaker

_TAIL_S = 2  # the stream's latency, the sound model's and the room's reverberation
_PAUSE_S = 60  # longer than the wait between a fall and its check-in
_ENTRY_SOUNDS = (Sound.DOOR, Sound.FOOTSTEPS, Sound.HANDLING, Sound.TOILET_FLUSH, Sound.TAP)
_SUSTAINED_SOUNDS = (Sound.SHOWER, Sound.TAP, Sound.DRYER_OR_SHAVER, Sound.MACHINE)


class PlaybackFilter:
    def __init__(self, hass: HomeAssistant, speaker: Speaker, pipeline: RoomPipeline) -> None:
        self._hass, self._speaker, self._pipeline = hass, speaker, pipeline
        self._speech_until = self._media_until = -inf
        self._resume_at: float | None = None
        self._suppressed: dict[Sound, SoundEvent] = {}
        """The start of each ongoing sound that the pipeline was not given."""
        self._entry_sounds: dict[Sound, tuple[float, SoundEvent]] = {}
        """The time and the start of the latest suppressed sound of each of `_ENTRY_SOUNDS`."""

    @property
    def is_media_playing(self) -> bool:
        """A satellite's media player also reports its announcements as playing."""
        return self._speaker.player.is_playing and not self._speaker.is_speaking

    @callback
    def async_filter_chunk(self, chunk: Heard) -> Heard:
        now = self._hass.loop.time()
        if self._speaker.is_speaking:
            self._speech_until = now + _TAIL_S
        elif self._speaker.player.is_playing:
            self._media_until = now + _TAIL_S
        is_masked = now < max(self._speech_until, self._media_until)
        events = []
        for event in chunk.events:
            events += self._filter_event(event, now) if is_masked or event.over else [event]
        if not is_masked:
            events = [*self._release_sounds(_SUSTAINED_SOUNDS), *events]
        elif self._pipeline.view.occupied:  # or a shower with music on would be taken for stillness
            events += self._release_sounds((Sound.SHOWER,))
        return chunk._replace(events=events)

    @callback
    def async_reset(self) -> None:
        """A stream that closes reports no end for its ongoing sounds."""
        self._suppressed.clear()

    @callback
    def async_pause_media(self) -> None:
        if self.is_media_playing:
            self._resume_at = self._hass.loop.time() + _PAUSE_S
            self._call_player("media_pause")

    @callback
    def async_resume_media_if_due(self) -> None:
        """After an alert it stays paused, so that the person and the helper can be heard."""
        if self._resume_at is None:
            return
        incidents = self._pipeline.view.incidents.values()
        stages = {i.stage for i in incidents if i.kind in COLLAPSE_KINDS or i.kind is Kind.DRILL}
        if Stage.ALERT in stages:
            self._resume_at = None
        elif not stages and self._hass.loop.time() >= self._resume_at:
            self._resume_at = None
            if self._speaker.player.is_paused:
                self._call_player("media_play")

    def _filter_event(self, event: SoundEvent, now: float) -> list[SoundEvent]:
        if event.over:
            start = self._suppressed.pop(event.sound, None)
            if start and not _is_clear(start) and self._accept_alarming_sound(event, now):
                return [*self._restore_entry(event, now), replace(start, score=event.score), event]
            return [event]
        if event.confirmed:
            return []
        if event.sound is Sound.ALARM or self._accept_alarming_sound(event, now):
            return [*self._restore_entry(event, now), event]
        self._suppressed[event.sound] = event
        if event.sound in _ENTRY_SOUNDS:
            self._entry_sounds[event.sound] = now, event
        return []

    def _restore_entry(self, event: SoundEvent, now: float) -> list[SoundEvent]:
        """A fall counts only in a visit. If the sensors show none, suppressed sounds may."""
        if event.sound is not Sound.FALL or self._pipeline.view.occupied:
            return []
        events = []
        for heard_at, start in self._entry_sounds.values():
            if now - heard_at < DEFAULT_CONFIG.stillness_timeout_s:
                events += [start, replace(start, over=True)]
        self._entry_sounds.clear()
        return events

    def _accept_alarming_sound(self, event: SoundEvent, now: float) -> bool:
        """A clear fall or call counts, since it may not be repeated, and pauses the media."""
        if event.sound not in CALLS_FOR_HELP or not _is_clear(event):
            return False
        if event.sound is not Sound.FALL and now < self._speech_until:
            return False
        self.async_pause_media()
        return True

    def _release_sounds(self, sounds: tuple[Sound, ...]) -> list[SoundEvent]:
        """`taught` marks a start as uncertain, so that it is never recovery evidence."""
        released = [self._suppressed.pop(sound) for sound in sounds if sound in self._suppressed]
        return [replace(event, taught=True) for event in released]

    def _call_player(self, action: str) -> None:
        call = self._speaker.player.async_call(action)
        self._hass.async_create_background_task(call, DOMAIN, eager_start=False)


def _is_clear(event: SoundEvent) -> bool:
    return event.score >= DEFAULT_CONFIG.min_clear_score
