"""YAMNet under LiteRT, as Frigate runs it.

As a program it takes that model, and a 16 kHz WAV or else bare samples on standard input.
"""

import sys
import wave
from contextlib import ExitStack

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

WINDOW = 15_600
QUIETEST_RMS = 500 / 2**15
THRESHOLD = 0.8


class Frigate:
    def __init__(self, path: str) -> None:
        self._model = Interpreter(path, num_threads=1)
        self._model.allocate_tensors()
        self._input = self._model.get_input_details()[0]["index"]
        self._output = self._model.get_output_details()[0]["index"]

    def __call__(self, window: NDArray[np.float32]) -> NDArray[np.float32]:
        self._model.set_tensor(self._input, window)
        self._model.invoke()
        return np.asarray(self._model.get_tensor(self._output)[0], np.float32)


if __name__ == "__main__":
    listen = Frigate(sys.argv[1])
    with ExitStack() as stack:
        file = stack.enter_context(wave.open(sys.argv[2])) if sys.argv[2:] else None
        while (
            len(raw := file.readframes(WINDOW) if file else sys.stdin.buffer.read(2 * WINDOW))
            == 2 * WINDOW
        ):
            listen(np.divide(np.frombuffer(raw, "<i2"), 2**15, dtype=np.float32))
