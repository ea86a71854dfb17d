"""Write the folder, with its clips.csv.

Every voice that calls for help also says harmless things. Otherwise a model would learn that any
synthetic voice is calling for help. Clips are Opus-coded like the recordings, so that the codec
does not identify them.
"""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml
from numpy.random import Generator

from earshot_core.common.audio import SAMPLE_RATE
from earshot_core.common.errors import EarshotError
from earshot_core.common.sounds import Sound
from earshot_core.microphone.decode import read_file
from model_tools.parallel import parallel_map
from model_tools.scenes.acoustics import change_speed
from model_tools.scenes.clips import audio_files, shuffled, write_opus
from model_tools.scenes.mixer import trimmed

from . import voices
from .voices import Phrase, Voice

_PHRASES = Path(__file__).with_name("phrases.yaml")
# Of each kind and language, in each voice of an engine.
_PHRASES_EACH = {"kokoro": 4, "piper": 14, "espeak": 3}
_PHRASES_IN_A_LONE_VOICE = 30
_VOICES_PER_DEV_VOICE = 6
_MAX_TALK_FILES, _MAX_TALK_SAMPLES = 350, 6 * SAMPLE_RATE
# Some voices can babble on after a short text.
_LONGEST_S, _LONGEST_PER_LETTER_S = 1.2, 0.15


@dataclass(frozen=True)
class SpeechRecipe:
    """Make a folder of synthetic calls for help in seven languages, and of harmless talk.

    Args:
        folder: Where to write it.
        kokoro: A folder of Kokoro's voice files (.bin).
        piper: Piper voices (.onnx), as files or hf:// addresses.
        others: Also use eSpeak NG, Pico, Open JTalk and Festival's Russian voice.
        talk: By the name of each set, a pattern for the folders of its recordings.
        dev_talk: Those sets that are kept for measuring.
        seed: For the phrases, paces and pitches.
        jobs: Parts to divide the voices into, which run on all cores.
    """

    folder: Path
    kokoro: Path | None = None
    piper: list[str] = field(default_factory=list)
    others: bool = False
    talk: dict[str, str] = field(default_factory=dict)
    dev_talk: list[str] = field(default_factory=list)
    seed: int = 0
    jobs: int = 1

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise EarshotError(f"jobs must be at least 1, got {self.jobs}.")


class _Row(NamedTuple):
    file: Path
    label: str
    maybe: str
    split: str
    group: str
    seconds: float
    set: str
    source_label: str
    terms: str = "open"


def run(recipe: SpeechRecipe) -> None:
    recipe.folder.mkdir(parents=True, exist_ok=True)
    results = parallel_map(partial(_run_job, recipe), range(recipe.jobs))
    rows = [row for job_rows in results for row in job_rows]
    with (recipe.folder / "clips.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([_Row._fields, *rows])
    print(f"Wrote {len(rows)} clips in {recipe.folder}.")


def _run_job(recipe: SpeechRecipe, job_index: int) -> list[_Row]:
    """Write every `recipe.jobs`th corpus and voice. Each process loads its own engines."""
    rng, phrases = np.random.default_rng([recipe.seed, job_index]), _load_phrases()
    corpora = list(recipe.talk)[job_index :: recipe.jobs]
    rows = [row for name in corpora for row in _talk(recipe, name, rng)]
    languages = list(dict.fromkeys(language for language, _ in phrases))
    for voice in list(_voices(recipe, languages))[job_index :: recipe.jobs]:
        rows += _speak(voice, phrases, recipe.folder, rng)
    return rows


def _load_phrases() -> dict[tuple[str, Sound], list[Phrase]]:
    return {
        (language, Sound(sound)): [
            Phrase(language, *each.split("/")) for each in texts.split(" | ")
        ]
        for language, kinds in yaml.safe_load(_PHRASES.read_bytes()).items()
        for sound, texts in kinds.items()
    }


def _voices(recipe: SpeechRecipe, languages: list[str]) -> Iterator[Voice]:
    if recipe.others:
        yield from (*voices.espeak(languages), *voices.pico())
        yield from (voices.open_jtalk(), voices.festival())
    yield from (voices.piper(name, languages) for name in recipe.piper)
    if recipe.kokoro:
        yield from voices.kokoro(recipe.kokoro)


def _speak(
    voice: Voice, phrases: dict[tuple[str, Sound], list[Phrase]], folder: Path, rng: Generator
) -> Iterator[_Row]:
    group = f"{voice.engine}-{voice.name}"
    held_back = voice.engine == "kokoro" and shuffled(group)[0] % _VOICES_PER_DEV_VOICE == 0
    count = _PHRASES_EACH.get(voice.engine, _PHRASES_IN_A_LONE_VOICE)
    for language, sound, number in product(
        voice.languages, (Sound.HELP, Sound.SPEECH), range(count)
    ):
        phrase = phrases[language, sound][rng.integers(len(phrases[language, sound]))]
        speed = rng.uniform(0.7, 1.15)
        said = change_speed(trimmed(voice.say(phrase, speed)), rng.uniform(0.88, 1.18))
        seconds, letters = len(said) / SAMPLE_RATE, len(phrase.phonemes or phrase.text)
        if seconds * speed < _LONGEST_S + _LONGEST_PER_LETTER_S * letters:
            file = Path(f"{group}-{language}-{sound}-{number}.opus")
            write_opus(folder / file, 0.7 * said / np.abs(said).max())
            maybe = "speech distress" if sound is Sound.HELP else ""
            split = "dev" if held_back else "train"
            yield _Row(
                file, sound, maybe, split, group, seconds, voice.engine, f"{sound}_{language}"
            )


def _talk(recipe: SpeechRecipe, name: str, rng: Generator) -> Iterator[_Row]:
    folders = sorted(Path("/").glob(str(Path(recipe.talk[name]).absolute().relative_to("/"))))
    files = [path for each in folders for path in audio_files(each) if "help" not in path.stem]
    if not files:
        raise EarshotError(f"There are no recordings in {recipe.talk[name]}.")
    split = "dev" if name in recipe.dev_talk else "train"
    for index in rng.permutation(len(files))[:_MAX_TALK_FILES]:
        samples = read_file(files[index])[:_MAX_TALK_SAMPLES]
        if (seconds := len(samples) / SAMPLE_RATE) > 0.3:
            write_opus(recipe.folder / (file := Path(f"{name}-{index}.opus")), samples)
            yield _Row(file, Sound.SPEECH, "breathing", split, name, seconds, name, "talk")
