"""The entities of a scripted voice device. Every platform module re-exports `async_setup_entry`."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any

from homeassistant.components import assist_satellite, media_player, stt, tts
from homeassistant.components.binary_sensor import BinarySensorEntity
from homeassistant.components.light import ColorMode, LightEntity
from homeassistant.config_entries import ConfigEntry
from homeassistant.core import HomeAssistant
from homeassistant.helpers import device_registry as dr
from homeassistant.helpers import entity_platform
from homeassistant.helpers.entity import Entity

FAULT_ENTITY_ID = "sensor.failing_engine"
"""Set its state to `stt` or `tts` to make that engine raise."""
_QUESTION_S, _REPLY_S = 4, 0.5  # a question outlasts the sound of a fall, as a real one does
_AUDIO_BYTE_COUNT = 3200


class DeviceEntity(Entity):
    _attr_has_entity_name = True
    _attr_should_poll = False

    def __init__(self, entry: ConfigEntry) -> None:
        self._attr_unique_id = entry.entry_id
        self._attr_device_info = dr.DeviceInfo(
            connections={(dr.CONNECTION_NETWORK_MAC, entry.data["mac"])},
            name=entry.title,
            configuration_url=entry.data["web_server_url"],
            suggested_area=entry.data["area"],
        )
        self._transcripts: list[str] = list(entry.data["transcripts"])

    def check_engine(self, name: str) -> None:
        if self.hass.states.is_state(FAULT_ENTITY_ID, name):
            raise ConnectionError(f"{FAULT_ENTITY_ID} is {name}")


class Satellite(DeviceEntity, assist_satellite.AssistSatelliteEntity):
    _attr_name = None
    _attr_supported_features = (
        assist_satellite.AssistSatelliteEntityFeature.ANNOUNCE
        | assist_satellite.AssistSatelliteEntityFeature.START_CONVERSATION
    )
    _messages: tuple[str, ...] = ()

    @property
    def extra_state_attributes(self) -> dict[str, Any]:
        return {"messages": self._messages}

    async def async_announce(
        self, announcement: assist_satellite.AssistSatelliteAnnouncement
    ) -> None:
        self._messages += (announcement.message,)

    async def async_start_conversation(
        self, start_announcement: assist_satellite.AssistSatelliteAnnouncement
    ) -> None:
        await self.async_announce(start_announcement)
        await asyncio.sleep(_QUESTION_S)
        self.hass.async_create_task(self.async_accept_pipeline_from_satellite(self._stream_reply()))

    async def _stream_reply(self) -> AsyncIterator[bytes]:
        await asyncio.sleep(_REPLY_S)
        transcript = self._transcripts.pop(0) if self._transcripts else ""
        yield transcript.encode().ljust(_AUDIO_BYTE_COUNT, b"\0")

    def async_get_configuration(self) -> assist_satellite.AssistSatelliteConfiguration:
        return assist_satellite.AssistSatelliteConfiguration([], [], 0)

    async def async_set_configuration(
        self, config: assist_satellite.AssistSatelliteConfiguration
    ) -> None:
        """It has no wake words to configure."""

    def on_pipeline_event(self, event: object) -> None:
        """It has no display or LEDs to update."""


class Player(DeviceEntity, media_player.MediaPlayerEntity):
    _attr_name = "Media Player"
    _attr_state = media_player.MediaPlayerState.IDLE
    _attr_supported_features = media_player.MediaPlayerEntityFeature.VOLUME_SET
    _attr_volume_level = 0.5

    async def async_set_volume_level(self, volume: float) -> None:
        self._attr_volume_level = volume
        self.async_write_ha_state()


class Button(DeviceEntity, BinarySensorEntity):
    _attr_name = "Answer button"
    _attr_is_on = False


class Ring(DeviceEntity, LightEntity):
    _attr_name = "LED Ring"
    _attr_is_on = False
    _attr_color_mode = ColorMode.ONOFF
    _attr_supported_color_modes = {ColorMode.ONOFF}  # noqa: RUF012 - Home Assistant's convention

    async def async_turn_on(self, **_: Any) -> None:
        self._attr_is_on = True
        self.async_write_ha_state()

    async def async_turn_off(self, **_: Any) -> None:
        self._attr_is_on = False
        self.async_write_ha_state()


class SpeechToText(DeviceEntity, stt.SpeechToTextEntity):
    _attr_name = None
    supported_languages = property(lambda _: ["en"])
    supported_formats = property(lambda _: list(stt.AudioFormats))
    supported_codecs = property(lambda _: list(stt.AudioCodecs))
    supported_bit_rates = property(lambda _: list(stt.AudioBitRates))
    supported_sample_rates = property(lambda _: list(stt.AudioSampleRates))
    supported_channels = property(lambda _: list(stt.AudioChannels))

    async def async_process_audio_stream(
        self, metadata: stt.SpeechMetadata, stream: AsyncIterable[bytes]
    ) -> stt.SpeechResult:
        self.check_engine("stt")
        audio = b"".join([chunk async for chunk in stream])
        return stt.SpeechResult(audio.rstrip(b"\0").decode(), stt.SpeechResultState.SUCCESS)


class TextToSpeech(DeviceEntity, tts.TextToSpeechEntity):
    _attr_name = "Voice"
    _attr_default_language = "en"
    _attr_supported_languages = ["en"]  # noqa: RUF012 - Home Assistant's convention

    async def async_get_tts_audio(
        self, message: str, language: str, options: dict[str, Any]
    ) -> tts.TtsAudioType:
        self.check_engine("tts")
        return "mp3", message.encode()


ENTITY_TYPES: dict[str, type[DeviceEntity]] = {
    "assist_satellite": Satellite,
    "binary_sensor": Button,
    "light": Ring,
    "media_player": Player,
    "stt": SpeechToText,
    "tts": TextToSpeech,
}


async def async_setup_entry(
    hass: HomeAssistant,
    entry: ConfigEntry,
    add_entities: entity_platform.AddConfigEntryEntitiesCallback,
) -> None:
    add_entities([ENTITY_TYPES[entity_platform.async_get_current_platform().domain](entry)])
