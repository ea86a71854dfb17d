"""Finished sounds: heard in audio, and written to or read from JSON lines."""

import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import inf, isfinite
from pathlib import Path

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.errors import EarshotError
from earshot_core.common.signature import BAND_COUNT, MAX_EMBEDDING_SIZE, Signature
from earshot_core.common.sounds import Sound
from earshot_core.hearing.heard import hear
from earshot_core.hearing.model import SoundModel

from .table import TextFile

_LABELS = frozenset(Sound)
_SAME_ALARM_S = 6  # a check may fall between two of its beeps
_MOST_DB = 1000


@dataclass(frozen=True, slots=True)
class LoggedSound:
    start: float
    end: float
    label: Sound
    score: float = 1.0
    cadence: bool | None = None
    """For an alarm: whether it was a fire, smoke or CO alarm, if that is known."""
    signature: Signature | None = None
    level: float | None = None
    """Of a flush or a tap, in dB."""

    def moved(self, seconds: float, since: float = -inf, until: float = inf) -> "LoggedSound":
        """That much later, and then cut to lie between two times."""
        start, end = max(self.start + seconds, since), min(self.end + seconds, until)
        return LoggedSound(
            start, end, self.label, self.score, self.cadence, self.signature, self.level
        )

    def to_json(self, **more: str) -> str:
        line = {"label": self.label, "start": round(self.start, 2), "end": round(self.end, 2)}
        line["score"] = round(self.score, 3)
        known: dict[str, object] = {"cadence": self.cadence, "level": self.level}
        if self.signature:
            known |= zip(("shape", "embedding", "model"), self.signature, strict=True)
        given = {key: each for key, each in known.items() if each is not None}
        return json.dumps(line | given | more)


def sounds_in(model: SoundModel, chunks: Iterable[Floats]) -> Iterator[LoggedSound]:
    """Yield each sound as it ends."""
    samples, fire_at = 0, -inf
    for heard in hear(model, chunks):
        samples += heard.samples
        if heard.alarm_cadence:
            fire_at = samples / SAMPLE_RATE
        for event in heard.events:
            if event.over:
                fire = fire_at > event.start - _SAME_ALARM_S if event.sound is Sound.ALARM else None
                yield LoggedSound(
                    event.start,
                    event.end,
                    event.sound,
                    event.score,
                    fire,
                    event.signature,
                    event.level_db,
                )


def whole_file(path: Path, *, warn: bool = True) -> Iterator[Floats]:
    """Its chunks. Refuse it if it has none, and say so if it is cut off."""
    # PyAV is slow to load, and a replay of logged sounds does without it.
    from earshot_core.microphone.decode import file_chunks, is_cut_off  # noqa: PLC0415

    seconds = 0.0
    for chunk in file_chunks(path):
        seconds += len(chunk) / SAMPLE_RATE
        yield chunk
    if not seconds:
        raise EarshotError(f"{path}: It holds no samples.")
    if warn and is_cut_off(path, seconds):
        print(f"earshot: {path} is cut off. Only {seconds:.1f} s were heard.", file=sys.stderr)


def sounds_in_file(model: SoundModel, path: Path) -> tuple[list[LoggedSound], float]:
    """Return the sounds in order of start, and the file's length in seconds."""
    samples = 0

    def counted() -> Iterator[Floats]:
        nonlocal samples
        for chunk in whole_file(path):
            samples += len(chunk)
            yield chunk

    return sorted(sounds_in(model, counted()), key=lambda each: each.start), samples / SAMPLE_RATE


def read_sound_log(path: Path) -> list[LoggedSound]:
    lines, files = enumerate(TextFile(path).lines(), 1), set[str]()
    sounds = [_parse(line, f"{path}, line {n}", files) for n, line in lines if line.strip()]
    if len(files) > 1:
        raise EarshotError(f"{path} has the sounds of several files, whose times all begin at 0.")
    return sounds


def _parse(line: str, where: str, files: set[str]) -> LoggedSound:
    """Add the recording that it names to `files`."""
    try:
        fields = {key.strip().lower(): value for key, value in json.loads(line).items()}
        label, start, end = (
            fields["label"].strip().lower(),
            float(fields["start"]),
            float(fields["end"]),
        )
        files.add(fields.get("file", ""))
        score = float(fields.get("score", 1))
        shape, embedding = (
            tuple(map(float, fields.get(key) or ())) for key in ("shape", "embedding")
        )
        level = None if fields.get("level") is None else float(fields["level"])
    except KeyError as error:
        raise EarshotError(f"{where}: {error} is missing.") from None
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise EarshotError(f"{where}: this is not a line of `earshot detect --json`.") from None
    if label not in _LABELS:
        raise EarshotError(f"{where}: {label[:40]!r} is not a sound that Earshot knows.")
    if not (isfinite(end) and 0 <= start <= end):
        raise EarshotError(f"{where}: a sound cannot start at {start} s and end at {end} s.")
    if not 0 <= score <= 1:
        raise EarshotError(f"{where}: a score is between 0 and 1, not {score}.")
    # A log from an earlier release has one more value.
    if len(shape) not in (0, BAND_COUNT, BAND_COUNT + 1) or not all(
        abs(v) < _MOST_DB for v in shape
    ):
        raise EarshotError(f"{where}: a shape is {BAND_COUNT} levels in dB, as `detect` prints it.")
    if len(embedding) > MAX_EMBEDDING_SIZE or not all(abs(value) <= 1 for value in embedding):
        raise EarshotError(
            f"{where}: an embedding is up to {MAX_EMBEDDING_SIZE} values from -1 to 1."
        )
    if level and not abs(level) < _MOST_DB:
        raise EarshotError(f"{where}: a level is in dB, as `detect` prints it, not {level}.")
    cadence = fields["cadence"] is True if "cadence" in fields else None
    signature = Signature(shape[:BAND_COUNT], embedding, str(fields.get("model", "")))
    return LoggedSound(
        start, end, Sound(label), score, cadence, signature if shape else None, level
    )
