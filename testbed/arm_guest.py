"""What `arm.py` runs on each processor: JOB AUDIO SECONDS FILE. It needs only NumPy and PyAV."""

import os
import sys
import time
from pathlib import Path

import numpy as np

from earshot_core.common.audio import SAMPLE_RATE, STREAM_CHUNK_S
from earshot_core.hearing.heard import hear
from earshot_core.hearing.model import SoundModel
from earshot_core.microphone.decode import read_file
from earshot_core.microphone.monotony import Monotony


def _ticks_of_other_threads() -> int:
    others = (each for each in Path("/proc/self/task").iterdir() if int(each.name) != os.getpid())
    fields = ((each / "stat").read_text().rpartition(")")[2].split() for each in others)
    return sum(int(each[11]) + int(each[12]) for each in fields)


def main(job: str, path: str, seconds: str, file: str) -> None:
    audio = read_file(Path(path))[: int(seconds) * SAMPLE_RATE]
    if job == "yamnet":
        sys.path.append(str(Path(__file__).parent.parent / "training/measure"))
        import frigate  # type: ignore[import-not-found]  # noqa: PLC0415

        listen = frigate.Frigate(file)
        for first in range(0, len(audio) - frigate.WINDOW, frigate.WINDOW):
            listen(audio[first : first + frigate.WINDOW])
        return
    size, model = round(STREAM_CHUNK_S * SAMPLE_RATE), SoundModel(runtime="numpy")
    time.sleep(2)  # OpenBLAS's threads spin for a moment when they are made
    before, chunks = _ticks_of_other_threads(), audio[: len(audio) // size * size].reshape(-1, size)
    scores = [each.steps.scores for each in hear(model, chunks, None, Monotony()) if each.steps]
    threads = len(os.listdir("/proc/self/task")) - 1  # noqa: PTH208
    np.savez(file, scores=np.vstack(scores), others=[threads, _ticks_of_other_threads() - before])


if __name__ == "__main__":
    main(*sys.argv[1:])
