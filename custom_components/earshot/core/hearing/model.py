"""A sound model: one ONNX file that also carries its labels, thresholds and front end."""

import json
from collections.abc import Callable
from itertools import compress
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from ..common.audio import SAMPLE_RATE, Floats
from ..common.errors import ModelError
from ..common.sounds import CALLS_FOR_HELP, NAMED, Sound
from .frontend import FrontEnd
from .numpy_executor import OPERATORS, NumpyExecutor, Plan
from .onnx_file import Graph, Tensor, read_graph

SHIPPED_MODEL = Path(__file__).parent.parent / "models" / "sounds.onnx"
FORMAT = 2
"""Format 1 has no `FIRE_ALARM`."""
FIRE_ALARM = "fire_alarm"
"""A score that may follow the labels': that a beeper is a fire, smoke or CO alarm."""
METADATA_KEY = "earshot"
TRANSLATIONS = "translations"
EMBEDDING = "embedding"
MAX_STEPS_AT_ONCE = 64
_MAX_MEGABYTES = 50
_LEAST_CHANGE = 0.01
# A sound that has started goes on while its odds are above this share of the threshold's.
_RELEASE_ODDS = 1 / 8

Runtime = Literal["onnxruntime", "numpy"]
State = list[Tensor]


class Layout(NamedTuple):
    """Fill `mel`; `run` fills the rest, and the state."""

    mel: Floats
    """[step, frame and band]"""
    run: Callable[[], None]
    scores: Floats
    """[step, output]"""
    embeddings: Floats
    """[step, feature]"""


class _Executor(Protocol):
    def lay_out(self, plan: Plan, inputs: dict[str, Tensor]) -> list[Tensor]: ...


class SoundModel:
    """Holds no state, so one serves every room. Loading reads the disk and blocks."""

    def __init__(self, path: Path = SHIPPED_MODEL, runtime: Runtime | None = None) -> None:
        """Without a `runtime`, use onnxruntime if it imports and NumPy if not."""
        try:
            self._load(path, runtime)
            return
        except OSError as error:
            cause = f"it cannot be read ({error.strerror})"
        except ModelError as error:
            cause = str(error)
        except (ValueError, LookupError, TypeError, ArithmeticError, RecursionError):
            cause = "it is damaged, or is not an ONNX file"
        raise ModelError(f"The sound model {path.name} cannot be used: {cause}.")

    def _load(self, path: Path, runtime: Runtime | None) -> None:
        if path.stat().st_size > _MAX_MEGABYTES * 1e6:
            raise ModelError(f"it is larger than {_MAX_MEGABYTES} MB")
        if not path.is_file():
            raise ModelError("it is not a file")
        graph = read_graph(data := path.read_bytes())
        about = _about(graph)
        self.version = str(about["version"])
        self.checksum = graph.checksum
        if unknown := set(about["labels"]) - set(NAMED):
            raise ModelError(f"its label {min(unknown)[:40]!r} is no sound that Earshot knows")
        self.labels = [Sound(label) for label in about["labels"]]
        self.outputs: list[str] = [*self.labels]
        if about.get(FIRE_ALARM):
            self.outputs.append(FIRE_ALARM)
        self.thresholds = np.array([about["thresholds"][each] for each in self.labels], np.float32)
        if missing := CALLS_FOR_HELP - set(self.labels):
            raise ModelError(f"it could never hear {', '.join(sorted(missing))}")
        if not ((self.thresholds > 0) & (self.thresholds < 1)).all():
            raise ModelError("its thresholds must be between 0 and 1")
        odds = self.thresholds / (1 - self.thresholds) * _RELEASE_ODDS
        self.releases = odds / (1 + odds)
        self.front_end = front_end = FrontEnd(**about["front_end"])
        self.step_samples: int = about["frames_per_step"] * front_end.hop
        self.overlap_samples = front_end.window - front_end.hop
        sizes = front_end.mels, front_end.hop, front_end.window, front_end.fft, self.step_samples
        if not (min(sizes) >= 16 and self.overlap_samples >= 0 and max(sizes) <= SAMPLE_RATE):
            raise ModelError("its front end needs sizes from 16 to 16,000, and no gaps")
        self._inputs = graph.inputs
        if next(iter(graph.inputs.values()), (0, 0, 0))[2]:
            raise ModelError("it takes a fixed number of frames, and a stream's number varies")
        self._has_embedding = graph.outputs[-1] == EMBEDDING
        # Built and tried either way, so that a model which works here works in every home.
        self._executor: _Executor = NumpyExecutor(graph)
        self.runtime: Runtime = "numpy"
        self._self_test()
        self.translations = {
            checksum: np.array(matrix, np.float32).reshape(-1, self.embedding_size)
            for checksum, matrix in dict(about.get(TRANSLATIONS, {})).items()
        }
        """By an earlier model's checksum, the matrix that turns its embeddings into these."""
        if runtime != "numpy":
            self._use_onnxruntime(data, required=runtime is not None)

    def _use_onnxruntime(self, data: bytes, *, required: bool) -> None:
        try:
            from .onnxruntime_executor import OnnxruntimeExecutor  # noqa: PLC0415
        except ImportError:
            if required:
                raise ModelError("onnxruntime is not installed") from None
        else:
            self._executor, self.runtime = OnnxruntimeExecutor(data), "onnxruntime"
            self.lay_out(1, self.blank_state())  # which runs it once

    def _self_test(self) -> None:
        """A model that loads and hears nothing would look well for ever."""
        self.embedding_size: int = self._probe(1, 0).embeddings.shape[1]
        silence, sound = (self._probe(MAX_STEPS_AT_ONCE, peak).scores for peak in (0, 0.3))
        responds = (np.abs(sound - silence) > _LEAST_CHANGE * silence).any(0)
        if deaf := CALLS_FOR_HELP - set(compress(self.labels, responds)):
            raise ModelError(f"its score for {min(deaf)} is the same whatever it hears")

    def _probe(self, steps: int, peak: float) -> Layout:
        layout = self.lay_out(steps, self.blank_state())
        time = np.arange(self.overlap_samples + steps * self.step_samples)
        sounding = time % SAMPLE_RATE < SAMPLE_RATE / 3
        audio = np.where(sounding, peak * np.sin(time**2 / 1000), 0)
        layout.mel[:] = self.front_end.mel(audio.astype(np.float32)).reshape(steps, -1)
        with np.errstate(all="ignore"):
            layout.run()
        if layout.scores.shape != (steps, len(self.outputs)):
            raise ModelError("its output does not match its labels")
        if not ((layout.scores >= 0) & (layout.scores <= 1)).all():
            raise ModelError("its scores are not between 0 and 1")
        return layout

    def blank_state(self) -> State:
        plan = Plan()
        state = [plan.array(shape) for shape in list(self._inputs.values())[1:]]
        return state if self.runtime == "numpy" else [each.copy("C") for each in state]

    def lay_out(self, steps: int, state: State) -> Layout:
        plan, front_end = Plan(), self.front_end
        mel = plan.array((steps * self.step_samples // front_end.hop, front_end.mels))
        log_mel = plan.apply(front_end.compress, mel)[None, None]
        inputs = dict(zip(self._inputs, [log_mel, *state], strict=True))
        outputs = self._executor.lay_out(plan, inputs)
        for carried, kept in zip(outputs[1 : len(inputs)], state, strict=True):
            plan.copy(carried, kept)
        scores = outputs[0][0, :, :, 0].T
        embeddings = outputs[-1][0, :, :, 0].T if self._has_embedding else scores[:, :0]
        return Layout(mel.reshape(steps, -1), plan.run, scores, embeddings)


def _about(graph: Graph) -> dict[str, Any]:
    about: dict[str, Any] = json.loads(graph.metadata.get(METADATA_KEY, "{}"))
    if about and about["format"] not in (1, FORMAT):
        raise ModelError(f"it has format {about['format']}, and this Earshot reads up to {FORMAT}")
    # A file with damaged weights would load, run and hear nothing.
    changed = about and about["checksum"] != graph.checksum
    faults = ["it is damaged: its checksum does not match"] if changed else []
    if unknown := {node.operator[:40] for node in graph.nodes} - OPERATORS.keys():
        faults.append(f"it uses unsupported operators: {', '.join(sorted(unknown)[:10])}")
    if not (about or faults):
        faults.append("it is damaged, or was not made for Earshot: it has no labels")
    if faults:
        raise ModelError(", and ".join(faults))
    return about
