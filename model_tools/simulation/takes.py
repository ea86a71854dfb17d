"""What the sound model makes of one bathroom's sounds.

A take is a real recording, played in that room and heard once by the real model. A simulated
home replays its takes, so weeks cost seconds and the model's mistakes repeat as they would.
"""

import gzip
import json
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.errors import EarshotError
from earshot_core.common.signature import Signature
from earshot_core.common.sounds import NAMED, Sound
from earshot_core.hearing.model import SoundModel

from ..parallel import parallel_map
from ..scenes import acoustics
from ..scenes.bathroom import Bathroom
from ..scenes.clips import Clip, load_clips, load_rooms
from ..scenes.synthesis import as_heard
from ..sound_log import LoggedSound, sounds_in

HELD_BACK_TAKES = Path(__file__).with_name("held_back_takes.json.gz")
HELD_BACK_ROOMS = 24
CLEAR_EVERY = 4
_FORMAT = 3
_GAP_S = 2.5
_STEP_S = 0.2  # a sound is dated from the start of the step that holds its own
_LOOP_S = 100
_RADIO_S = 400
_TRIES_IN_A_CLEAR_ROOM = 4


class Background(StrEnum):
    QUIET = "quiet"
    FAN = "fan"
    SHOWER = "shower"


@dataclass(frozen=True)
class _Source:
    kinds: str
    """Labels, or the starts of the names that the sets' makers gave."""
    takes: int = 0
    """Zero for a steady sound, which is heard as one long loop."""
    clips: int | None = None
    """A fixture has one recording. Otherwise each take has its own."""
    softer_db: tuple[float, float] = (0, 0)
    longest_s: float = 4
    beyond_the_door: bool = False


_THUDS = "non_fall medicineball hammerdrop doorslam doorclapping toilet_lid book impact"
_SHOUTS = "help_hi speech_fearful speech_angry word_no word_stop other_speech"
_MOTORS = "fan stove_fan aircon air_conditioner"
_SOURCES = {
    "door": _Source("door", 3, clips=2),
    "lid": _Source(f"{_THUDS} door handling", 3, clips=1),
    "flush": _Source("toilet_flush", 3, clips=1, longest_s=10),
    "steps": _Source("footsteps", 6, clips=3, softer_db=(0, 22)),
    "urination": _Source("urination", 3, softer_db=(3, 12), longest_s=15),
    "handling": _Source("handling", 12, softer_db=(0, 12)),
    "cough": _Source("cough", 4),
    "speech": _Source("speech", 8, softer_db=(0, 8)),
    "breathing": _Source("breathing sighing yawn", 4, softer_db=(6, 20)),
    "splash": _Source("clean_dishes pouring water_splash bath_splash", 5),
    "dropped": _Source(f"{_THUDS} fall", 6),
    "fall": _Source("fall", 8, softer_db=(-4, 8)),
    "help": _Source("help", 8, softer_db=(-4, 6)),
    "shout": _Source(_SHOUTS, 8, softer_db=(-4, 6)),
    "groan": _Source("distress moaning", 8, softer_db=(0, 8)),
    "knock": _Source("knock", 5, clips=3),
    "far_voice": _Source("speech laugh children_playing", 16, beyond_the_door=True),
    "far_door": _Source("door", 3, beyond_the_door=True),
    "far_steps": _Source("footsteps", 3, beyond_the_door=True),
    "far_handling": _Source("handling cough knock", 6, beyond_the_door=True),
    "far_thud": _Source("medicineball hammer chairdrag", 4, beyond_the_door=True),
    "far_flush": _Source("toilet_flush", 2, clips=1, longest_s=10, beyond_the_door=True),
    "far_baby": _Source("baby crying_baby", 4, clips=2, beyond_the_door=True),
    "far_pet": _Source("cat dog", 4, beyond_the_door=True),
    "tap": _Source("tap", clips=1),
    "cistern": _Source("tap", clips=1, softer_db=(6, 20)),
    "shower": _Source("shower", clips=1),
    "brushing": _Source("tooth_brushing", clips=1, softer_db=(0, 8)),
    "dryer": _Source("dryer_or_shaver", clips=1),
    "fan": _Source(_MOTORS, clips=1, softer_db=(10, 24)),
    "washer": _Source("washing_machine dishwasher", clips=1, softer_db=(2, 14)),
    "drip": _Source("drip", clips=1, softer_db=(12, 24)),
    "radio": _Source("speech music", softer_db=(0, 10)),
}


FIXTURES = frozenset(name for name, source in _SOURCES.items() if source.clips)


@dataclass(frozen=True)
class Take:
    seconds: float
    sounds: list[LoggedSound]


Takes = dict[str, dict[Background, list[Take]]]
"""By source. A steady source, or one beyond the door, is heard only in quiet."""


class Recordings:
    """Fitting uses the split `train`. `dev` is held back from it, as from the sound model."""

    def __init__(self, folder: Path, split: str, model: SoundModel) -> None:
        clips, self.model, self.responses = load_clips(folder, split), model, load_rooms(folder)
        self.read: Callable[[Clip], Floats] = cache(Clip.read)
        self._choices = {name: _by_set(clips, each.kinds) for name, each in _SOURCES.items()}
        if lacking := [_SOURCES[name].kinds for name, sets in self._choices.items() if not sets]:
            raise EarshotError(f"{folder} has no `{split}` recording of any of: {lacking[0]}.")

    def choose(self, source: str, rng: np.random.Generator) -> Clip:
        """Sets count by the root of their size, so that a large one does not drown the rest."""
        sets = self._choices[source]
        weights = np.sqrt([len(each) for each in sets])
        clips = sets[rng.choice(len(sets), p=weights / weights.sum())]
        return clips[rng.integers(len(clips))]


def _by_set(clips: list[Clip], kinds: str) -> list[list[Clip]]:
    labels = set(kinds.split()) & set(NAMED)
    names = tuple(set(kinds.split()) - labels)
    sets: dict[tuple[str, str | None], list[Clip]] = {}
    for clip in clips:
        # A call for help in another language is labelled as speech, but is no ordinary talk.
        labelled = clip.label in labels and clip.source_label != "help_hi"
        if labelled or clip.source_label.startswith(names):
            sets.setdefault((clip.corpus, clip.label), []).append(clip)
    return list(sets.values())


def hear_rooms(folder: Path, split: str, count: int) -> list[Takes]:
    return parallel_map(partial(_hear_numbered_room, folder, split), range(count))


@cache
def _recordings(folder: Path, split: str) -> Recordings:
    return Recordings(folder, split, SoundModel())


def _hear_numbered_room(folder: Path, split: str, number: int) -> Takes:
    # A better sound model, or a kinder room, must be among those that are fitted to.
    clear = split == "train" and number % CLEAR_EVERY == 0
    return hear_room(_recordings(folder, split), number, clear=clear)


def hear_room(recordings: Recordings, seed: int, *, clear: bool = False) -> Takes:
    """In a `clear` room, a source that the model misnames is drawn again, a few times."""
    room, takes = _Room(recordings, np.random.default_rng(seed)), Takes()
    for name in sorted(_SOURCES, key=lambda name: _SOURCES[name].takes):  # backgrounds first
        source = _SOURCES[name]
        for _ in range(_TRIES_IN_A_CLEAR_ROOM if clear and source.kinds in set(NAMED) else 1):
            takes[name] = room.hear_brief(name) if source.takes else room.hear_steady(name)
            heard = [sound.label for take in takes[name][Background.QUIET] for sound in take.sounds]
            if heard.count(source.kinds) > 0.6 * len(heard):  # type: ignore[arg-type]
                break
    return takes


class _Room:
    def __init__(self, recordings: Recordings, rng: np.random.Generator) -> None:
        self._recordings, self._rng = recordings, rng
        drawn = Bathroom.any(rng, recordings.responses)
        # The recordings have been through Opus already, and encoding hours again is slow.
        self._bathroom = Bathroom(drawn.response, drawn.passband_hz, drawn.codec and "g711")
        self._dbfs = rng.uniform(-36, -22)
        self._tone = acoustics.room_tone(rng, 20, self._dbfs - rng.uniform(24, 40))
        self._wall_db, self._wall_hz = rng.uniform(8, 26), rng.uniform(600, 5000)
        self._loops = {Background.QUIET: np.zeros(1, np.float32)}

    def hear_steady(self, name: str) -> dict[Background, list[Take]]:
        source, rng = _SOURCES[name], self._rng
        dry = self._programme() if name == "radio" else self._loop(name)
        wet = self._bathroom.play(dry, self._dbfs - rng.uniform(*source.softer_db))[: len(dry)]
        if name in set(Background):
            self._loops[Background(name)] = wet
        return {Background.QUIET: [Take(len(wet) / SAMPLE_RATE, self._hear(wet))]}

    def hear_brief(self, name: str) -> dict[Background, list[Take]]:
        source, rng = _SOURCES[name], self._rng
        clips = [self._recordings.choose(name, rng) for _ in range(source.clips or source.takes)]
        dbfs = self._dbfs - rng.uniform(*source.softer_db)
        parts = [self._play(clips[n % len(clips)], source, dbfs) for n in range(source.takes)]
        backgrounds = [Background.QUIET] if source.beyond_the_door else list(Background)
        return {each: self._hear_in_turn(parts, self._loops[each]) for each in backgrounds}

    def _play(self, clip: Clip, source: _Source, dbfs: float) -> Floats:
        rng, whole = self._rng, self._recordings.read(clip)
        # The loudest stretch, as a recording may begin with silence.
        length = round(source.longest_s * SAMPLE_RATE)
        first = np.clip(np.abs(whole).argmax() - length // 3, 0, max(len(whole) - length, 0))
        dry = as_heard(clip.label, whole[first : first + length], rng)
        dry = acoustics.change_speed(dry, rng.uniform(0.93, 1.07))
        if source.beyond_the_door:
            dry, dbfs = acoustics.band_pass(dry, 30, self._wall_hz, order=1), dbfs - self._wall_db
        return self._bathroom.play(dry, dbfs + rng.uniform(-4, 4))

    def _loop(self, name: str) -> Floats:
        whole = self._recordings.read(self._recordings.choose(name, self._rng))
        whole = np.trim_zeros(whole)[: _LOOP_S * SAMPLE_RATE]
        size = min(len(whole), 8 * SAMPLE_RATE) * 3 // 4
        fade = np.minimum(1, np.minimum(np.arange(size), np.arange(size)[::-1]) / (size / 8)) ** 0.5
        loop = np.zeros(_LOOP_S * SAMPLE_RATE + size, np.float32)
        for at in range(0, _LOOP_S * SAMPLE_RATE, size * 7 // 8):
            first = self._rng.integers(len(whole) - size)
            loop[at : at + size] += whole[first : first + size] * fade
        return loop[: _LOOP_S * SAMPLE_RATE]

    def _programme(self) -> Floats:
        parts: list[Floats] = []
        talk_only = self._rng.random() < 0.5
        while sum(map(len, parts)) < _RADIO_S * SAMPLE_RATE:
            clip = self._recordings.choose("radio", self._rng)
            whole_sentence = (clip.seconds or 0) >= 3
            if whole_sentence and not (talk_only and clip.label == Sound.MUSIC):
                parts.append(acoustics.at_level(self._recordings.read(clip)[: 30 * SAMPLE_RATE], 0))
        return np.concatenate(parts)

    def _hear_in_turn(self, parts: list[Floats], background: Floats) -> list[Take]:
        gap = np.zeros(round(_GAP_S * SAMPLE_RATE), np.float32)
        air = np.concatenate([*(piece for part in parts for piece in (gap, part)), gap])
        sounds = self._hear(air + np.resize(background, len(air)))
        takes, start = [], _GAP_S
        for part in parts:
            seconds = len(part) / SAMPLE_RATE
            within = [each for each in sounds if -_STEP_S <= each.start - start < seconds]
            takes.append(Take(seconds, [each.moved(-start, 0, seconds) for each in within]))
            start += seconds + _GAP_S
        return takes

    def _hear(self, air: Floats) -> list[LoggedSound]:
        recorded = self._bathroom.record(air + np.resize(self._tone, len(air)))
        return sorted(sounds_in(self._recordings.model, [recorded]), key=lambda each: each.start)


def save_takes(path: Path, rooms: list[Takes], model: SoundModel) -> None:
    def plain(take: Take) -> object:
        sounds = [
            (round(s.start, 2), round(s.end, 2), s.label, round(s.score, 2), s.cadence, s.signature)
            for s in take.sounds
        ]
        return round(take.seconds, 2), sounds

    text = json.dumps({"format": _FORMAT, "model": model.checksum, "rooms": rooms}, default=plain)
    path.write_bytes(gzip.compress(text.encode(), mtime=0))


def load_takes(path: Path = HELD_BACK_TAKES) -> tuple[list[Takes], str]:
    """The rooms, and the checksum of the model that heard them."""
    file = json.loads(gzip.decompress(path.read_bytes()))

    def sound(
        start: float, end: float, name: str, score: float, cadence: bool | None, fields: Any
    ) -> LoggedSound:
        signature = fields and Signature(tuple(fields[0]), tuple(fields[1]), fields[2])
        return LoggedSound(start, end, Sound(name), score, cadence, signature)

    def take(seconds: float, sounds: list[list[Any]]) -> Take:
        return Take(seconds, [sound(*each) for each in sounds])

    rooms = [
        {
            source: {Background(name): [take(*t) for t in each] for name, each in heard.items()}
            for source, heard in room.items()
        }
        for room in file["rooms"]
    ]
    return rooms, file["model"]
