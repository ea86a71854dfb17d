"""CPU time on one thread, front end included, on audio that is never quiet and over a day."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np

from earshot_core.common.audio import SAMPLE_RATE, STREAM_CHUNK_S, Floats
from earshot_core.common.sounds import Sound
from earshot_core.hearing.heard import hear
from earshot_core.hearing.model import Runtime, SoundModel
from model_tools.evaluation import Audio
from model_tools.scenes import acoustics
from model_tools.scenes.bathroom import ROOM_TONE_DBFS, Bathroom
from model_tools.scenes.clips import write_wav
from model_tools.scenes.mixer import audible, trimmed
from model_tools.table import markdown

from . import frigate

_CHUNK = round(STREAM_CHUNK_S * SAMPLE_RATE)
_STREAMED_S = 960  # so that laying out twelve streams does not count for much
_DAY_PER_BUSY = 20
_REPEATS = 5
_FILE_S = 3600
_STREAMS: tuple[tuple[Runtime, int], ...] = (("onnxruntime", 1), ("numpy", 1), ("numpy", 12))
_BRIEF = (Sound.FALL, Sound.HELP, Sound.DISTRESS, Sound.KNOCK, Sound.COUGH)
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
_EARSHOT = "import sys; from model_tools.cli import main; sys.exit(main())"


def tables(models: list[Path], dev: Audio, yamnet: Path, seed: int) -> Iterator[str]:
    rng, clips = np.random.default_rng(seed), list(dev.values())
    loud = [acoustics.at_level(trimmed(clips[i]), -26) for i in rng.permutation(len(clips))[:300]]
    audio, tflite = np.concatenate(loud), str(yamnet)
    streamed = np.resize(audio, _STREAMED_S * SAMPLE_RATE)
    jobs = [
        partial(_stream, SoundModel(path, runtime), streamed, rooms)
        for path in models
        for runtime, rooms in _STREAMS
    ]
    day = _a_day(streamed, rng)
    jobs += [partial(_stream, SoundModel(path, "numpy"), day, 1) for path in models]
    peer, *ours = _in_turns([partial(_yamnet, frigate.Frigate(tflite), streamed), *jobs])
    by_model = np.column_stack(
        [np.reshape(ours[: -len(models)], (len(models), -1)), ours[-len(models) :]]
    )
    with TemporaryDirectory() as folder:
        file = f"{folder}/long.wav"
        write_wav(Path(file), np.resize(audio, _FILE_S * SAMPLE_RATE))
        commands = [["-P", frigate.__file__, tflite, file]]
        commands += [["-c", _EARSHOT, "detect", file, "--model", str(path)] for path in models]
        peer_process, *processes = _in_turns([partial(_python, each) for each in commands])
    rows = [
        [
            "YAMNet",
            f"{Path(tflite).stat().st_size / 1e6:.1f} MB",
            *[f"{1e3 * peer / _STREAMED_S:.2f} ms"] * (len(_STREAMS) + 1),
            f"{peer_process:.2f} s",
        ]
    ]
    for path, streams, whole in zip(models, by_model, processes, strict=True):
        each = [f"{1e3 * s / _STREAMED_S:.2f} ms ({s / peer:.2f})" for s in streams]
        name, size = f"Earshot {SoundModel(path).version}", f"{path.stat().st_size / 1e6:.1f} MB"
        rows.append([name, size, *each, f"{whole:.2f} s ({whole / peer_process:.2f})"])
    header = [
        "File",
        "onnxruntime",
        "NumPy",
        "NumPy, each of 12 rooms",
        "NumPy, a day",
        "An hour's file",
    ]
    yield markdown(["CPU (share of YAMNet's)", *header], rows)
    yield _delays(SoundModel(models[0]), dev, rng)


def _a_day(busy: Floats, rng: np.random.Generator) -> Floats:
    """As long as `busy`: room tone, with that in a twentieth of it."""
    day = acoustics.room_tone(rng, len(busy) / SAMPLE_RATE, ROOM_TONE_DBFS)
    visit = len(busy) // _DAY_PER_BUSY
    day[visit : 2 * visit] += busy[:visit]
    return day


def _in_turns(jobs: list[Callable[[], object]]) -> list[float]:
    """Each one's median, taken so that a busy moment of the machine falls on all alike."""
    return list(np.median([[_timed(job) for job in jobs] for _ in range(_REPEATS)], 0))


def _timed(job: Callable[[], object]) -> float:
    start = _cpu_with_children()
    job()
    return _cpu_with_children() - start


def _cpu_with_children() -> float:
    return process_time() + sum(os.times()[2:4])


def _yamnet(listen: frigate.Frigate, audio: Floats) -> None:
    for first in range(0, len(audio) - frigate.WINDOW, frigate.WINDOW):
        listen(audio[first : first + frigate.WINDOW])


def _stream(model: SoundModel, audio: Floats, rooms: int) -> None:
    """The rooms share the audio out, and take turns."""
    chunks = audio.reshape(-1, _CHUNK)
    streams = [hear(model, iter(chunks[room::rooms])) for room in range(rooms)]
    for _ in zip_longest(*streams):
        pass


def _python(arguments: list[str]) -> None:
    command, environment = [sys.executable, *arguments], os.environ | _ONE_THREAD
    subprocess.run(command, env=environment, check=True, capture_output=True)  # noqa: S603


def _delays(model: SoundModel, dev: Audio, rng: np.random.Generator) -> str:
    """From the end of a brief sound to the chunk that reports it. Before its end is negative."""
    delays: dict[bool, list[float]] = {False: [], True: []}
    tone = acoustics.room_tone(rng, 20, ROOM_TONE_DBFS)[: 40 * _CHUNK]
    for clip, dry in ((clip, dry) for clip, dry in dev.items() if clip.label in _BRIEF):
        scene, first = tone.copy(), SAMPLE_RATE + int(rng.integers(_CHUNK))
        wet = Bathroom.tiled(rng).play(dry, -28)
        scene[first : first + len(wet)] += wet
        end, told = first / SAMPLE_RATE + audible(dry, clip.label)[-1][1], {}
        for count, heard in enumerate(hear(model, iter(scene.reshape(-1, _CHUNK))), 1):
            for event in (each for each in heard.events if each.sound == clip.label):
                if event.over or False not in told:
                    told[event.over] = count * STREAM_CHUNK_S - end
        for over, delay in told.items():
            delays[over].append(delay)
    rows = [
        [name, *(f"{each:.2f} s" for each in np.quantile(delays[over], (0.5, 0.95, 1)))]
        for name, over in (("Its event", False), ("The report that it is over", True))
        if delays[over]
    ]
    return markdown(["From a sound's end to", "Median", "95th percentile", "Longest"], rows)
