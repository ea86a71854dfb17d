"""Text-to-speech engines. Each gives its voices, with the languages that they speak."""

import json
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.microphone.decode import read_file
from model_tools.scenes.acoustics import change_speed, floats

from ..encoders import locate, open_session

_ESPEAK = {"en": "en-us", "zh": "cmn"}
_KOKORO = "hf://onnx-community/Kokoro-82M-v1.0-ONNX"
_KOKORO_RATE, _KOKORO_STYLE_SIZE = 24_000, 256
# By the first letter of a voice's name. It has no German or Russian, so those come with an accent.
_KOKORO_LANGUAGES = {
    "a": "en de ru",
    "b": "en de fr",
    "e": "es fr ru ja",
    "f": "fr de",
    "h": "ru de ja zh",
    "i": "es fr ru de",
    "j": "ja zh",
    "p": "es fr ru",
    "z": "zh ja",
}
_PICO = {"en": "en-GB", "de": "de-DE", "fr": "fr-FR", "es": "es-ES"}
_ESPEAK_VARIANTS = ("m1", "m3", "m7", "f1", "f2", "f4", "croak", "klatt")


@dataclass(frozen=True)
class Phrase:
    language: str
    text: str
    phonemes: str = ""


@dataclass(frozen=True)
class Voice:
    engine: str
    name: str
    languages: Sequence[str]
    say: Callable[[Phrase, float], Floats]
    """Takes a speed, of about 1."""


def kokoro(folder: Path) -> Iterator[Voice]:
    session = open_session(locate(f"{_KOKORO}/onnx/model.onnx"))
    tokens = json.loads(locate(f"{_KOKORO}/tokenizer.json").read_bytes())["model"]["vocab"]

    def say(styles: Floats, phrase: Phrase, speed: float) -> Floats:
        ids = [tokens[each] for each in phrase.phonemes or _phonemes(phrase) if each in tokens]
        inputs = {"input_ids": [[0, *ids, 0]], "style": styles[len(ids)], "speed": floats([speed])}
        return change_speed(session.run(None, inputs)[0][0], _KOKORO_RATE / SAMPLE_RATE)

    for path in sorted(folder.glob("*.bin")):
        styles = np.fromfile(path, np.float32).reshape(-1, 1, _KOKORO_STYLE_SIZE)
        languages = _KOKORO_LANGUAGES[path.stem[0]].split()
        yield Voice("kokoro", path.stem, languages, partial(say, styles))


def piper(name: str, languages: Sequence[str]) -> Voice:
    """It is given each language's phonemes, whichever it was taught."""
    from piper import PiperConfig, PiperVoice, SynthesisConfig  # noqa: PLC0415

    config = PiperConfig.from_dict(json.loads(locate(f"{name}.json").read_bytes()))
    speaker = PiperVoice(open_session(locate(name)), config)

    def say(phrase: Phrase, speed: float) -> Floats:
        known = [each for each in _phonemes(phrase) if each in config.phoneme_id_map]
        pace = SynthesisConfig(length_scale=1.15 / speed)
        said: Any = speaker.phoneme_ids_to_audio(speaker.phonemes_to_ids(known), pace)
        return change_speed(said, config.sample_rate / SAMPLE_RATE)

    return Voice("piper", Path(name).stem, languages, say)


def espeak(languages: Sequence[str]) -> Iterator[Voice]:
    def say(variant: str, phrase: Phrase, speed: float) -> Floats:
        voice = f"{_ESPEAK.get(phrase.language, phrase.language)}+{variant}"
        return _run(["espeak-ng", "-v", voice, "-s", f"{150 * speed:.0f}", "-w"], phrase.text)

    return (Voice("espeak", each, languages, partial(say, each)) for each in _ESPEAK_VARIANTS)


def pico() -> Iterator[Voice]:
    from py_nanotts import NanoTTS  # noqa: PLC0415

    def say(phrase: Phrase, speed: float) -> Floats:
        pcm = NanoTTS().speak(phrase.text, voice=_PICO[phrase.language], speed=speed)
        return floats(np.frombuffer(pcm, "<i2") / 2**15)

    return (Voice("pico", name, [language], say) for language, name in _PICO.items())


def open_jtalk() -> Voice:
    from pyopenjtalk import tts  # noqa: PLC0415

    def say(phrase: Phrase, speed: float) -> Floats:
        said, rate = tts(phrase.text, speed=speed)
        return change_speed(floats(said / 2**15), rate / SAMPLE_RATE)

    return Voice("open-jtalk", "mei", ["ja"], say)


def festival() -> Voice:
    """It joins pieces of one man's recordings, and has one pace."""
    say = cache(partial(_run, ["text2wave", "-eval", "(voice_msu_ru_nsh_clunits)", "-o"]))
    return Voice("festival", "nsh", ["ru"], lambda phrase, _: say(phrase.text))


@cache
def _phonemes(phrase: Phrase) -> str:
    from piper.phonemize_espeak import EspeakPhonemizer  # noqa: PLC0415

    language = _ESPEAK.get(phrase.language, phrase.language)
    return " ".join(map("".join, EspeakPhonemizer().phonemize(language, phrase.text)))


def _run(command: list[str], text: str) -> Floats:
    """The command's last option takes the file to write."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "said.wav")
        subprocess.run([*command, path], input=text.encode(), check=True, capture_output=True)  # noqa: S603
        return read_file(path)
