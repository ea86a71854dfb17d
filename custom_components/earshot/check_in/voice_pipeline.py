"""Find a speaker's voice pipeline, and detect its failures, which Home Assistant's actions hide.

The voice components are imported only once Home Assistant has loaded them, since Earshot does not
depend on them.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

from homeassistant.const import STATE_UNAVAILABLE
from homeassistant.core import HomeAssistant, valid_entity_id
from homeassistant.helpers.entity_component import DATA_INSTANCES
from homeassistant.util import language as language_util

from ..core.common.words import Phrase, spoken
from .errors import SpeakerError, SpeechToTextError

if TYPE_CHECKING:
    from homeassistant.components.assist_pipeline import Pipeline

SATELLITE_DOMAIN = "assist_satellite"
_PIPELINE_DOMAIN, _TTS_DOMAIN = "assist_pipeline", "tts"
_SILENCE_ERROR_CODE = "stt-no-text-recognized"
_NO_TTS = Phrase("the voice assistant has no working text-to-speech")
_NO_STT = Phrase("the voice assistant has no working speech-to-text")


class Voice(NamedTuple):
    engine: str | None
    language: str | None
    options: dict[str, Any]
    is_english_fallback: bool = False
    is_from_pipeline: bool = True
    """If not, the user never chose the engine, and it gets no carer's name or sentence."""


def get_satellite_voice(hass: HomeAssistant, satellite_id: str) -> Voice | None:
    """Return the settings that the satellite will use, so that both share one cache entry."""
    if not (pipeline := _get_pipeline(hass, satellite_id)):
        return None
    if pipeline.tts_engine and not _is_available(hass, pipeline.tts_engine):
        raise SpeakerError(_NO_TTS)
    satellite = _get_entity(hass, satellite_id)
    options = _get_voice_options(pipeline) | (getattr(satellite, "tts_options", None) or {})
    return Voice(pipeline.tts_engine, pipeline.tts_language, options)


def get_player_voice(hass: HomeAssistant) -> Voice:
    """Use the preferred pipeline's engine. Only if it has none, use any available entity."""
    pipeline, language = _get_pipeline(hass, None), hass.config.language
    if not (pipeline and pipeline.tts_engine and valid_entity_id(pipeline.tts_engine)):
        engines = [e for e in hass.states.async_entity_ids(_TTS_DOMAIN) if _is_available(hass, e)]
        if not engines:
            raise SpeakerError(_NO_TTS)
        voices = [_select_language(hass, engine) for engine in engines]
        voice = min(voices, key=lambda voice: voice.is_english_fallback)
        return voice._replace(is_from_pipeline=False)
    if not _is_available(hass, pipeline.tts_engine):
        raise SpeakerError(_NO_TTS)
    text_language = "en" if spoken(language) == "en" else language
    if pipeline.tts_language and language_util.matches(text_language, [pipeline.tts_language]):
        return Voice(pipeline.tts_engine, pipeline.tts_language, _get_voice_options(pipeline))
    return _select_language(hass, pipeline.tts_engine)


async def async_synthesize(hass: HomeAssistant, voice: Voice, message: str) -> None:
    """Fill the text-to-speech cache, or raise. A speaker only gets a URL, and reports no error."""
    if _TTS_DOMAIN not in hass.config.components:
        return
    from homeassistant.components import tts  # noqa: PLC0415

    try:
        media_id = tts.generate_media_source_id(
            hass, message, voice.engine, voice.language, voice.options
        )
        _, audio = await tts.async_get_media_source_audio(hass, media_id)
    except Exception:  # noqa: BLE001 - an engine may raise anything, and may quote `message`
        audio = b""
    if not audio:
        raise SpeakerError(_NO_TTS)


def check_speech_to_text(hass: HomeAssistant, satellite_id: str) -> None:
    pipeline = _get_pipeline(hass, satellite_id)
    if pipeline and not (pipeline.stt_engine and _is_available(hass, pipeline.stt_engine)):
        raise SpeechToTextError(_NO_STT)


def check_pipeline_runs(hass: HomeAssistant, satellite_id: str, started_at: str) -> None:
    """Raise if a run of the satellite since `started_at` (ISO 8601, UTC) failed.

    `ask_question` raises the same error for silence and for a failed engine. Only the pipeline's
    debug events distinguish them.
    """
    runs_by_pipeline = getattr(hass.data.get(_PIPELINE_DOMAIN), "pipeline_debug", {})
    for run in (run for runs in runs_by_pipeline.values() for run in runs.values()):
        data_by_type = {event.type: event.data or {} for event in run.events}
        run_satellite_id = data_by_type.get("run-start", {}).get("satellite_id")
        error_code = data_by_type.get("error", {}).get("code", _SILENCE_ERROR_CODE)
        is_relevant = run.timestamp >= started_at and run_satellite_id == satellite_id
        if is_relevant and error_code != _SILENCE_ERROR_CODE:
            raise SpeechToTextError(_NO_STT)


def _get_pipeline(hass: HomeAssistant, satellite_id: str | None) -> "Pipeline | None":
    """Return the pipeline that the satellite's select entity names, or else the preferred one."""
    if _PIPELINE_DOMAIN not in hass.config.components:
        return None
    from homeassistant.components import assist_pipeline  # noqa: PLC0415

    satellite = _get_entity(hass, satellite_id) if satellite_id else None
    select_id = getattr(satellite, "pipeline_entity_id", None)
    if select_id and (selection := hass.states.get(select_id)):
        for pipeline in assist_pipeline.async_get_pipelines(hass):
            if pipeline.name == selection.state:
                return pipeline
    return assist_pipeline.async_get_pipeline(hass)


def _select_language(hass: HomeAssistant, engine: str) -> Voice:
    language, country = hass.config.language, hass.config.country
    supported = getattr(_get_entity(hass, engine), "supported_languages", [])
    if spoken(language) != "en" and (tags := language_util.matches(language, supported, country)):
        return Voice(engine, tags[0], {})
    english_tags = language_util.matches("en", supported, country)
    return Voice(engine, next(iter(english_tags), None), {}, is_english_fallback=True)


def _get_voice_options(pipeline: "Pipeline") -> dict[str, Any]:
    return {"voice": pipeline.tts_voice} if pipeline.tts_voice else {}


def _get_entity(hass: HomeAssistant, entity_id: str) -> object:
    component = hass.data.get(DATA_INSTANCES, {}).get(entity_id.partition(".")[0])
    return component.get_entity(entity_id) if component else None


def _is_available(hass: HomeAssistant, engine: str) -> bool:
    """A legacy provider has no entity, so it counts as available."""
    if not valid_entity_id(engine):
        return True
    state = hass.states.get(engine)
    return state is not None and state.state != STATE_UNAVAILABLE
