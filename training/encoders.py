"""Frozen pretrained networks, which turn audio into embeddings at even intervals."""

from pathlib import Path
from pickle import UnpicklingError
from typing import Protocol

import numpy as np
import onnxruntime
import torch

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.errors import EarshotError
from earshot_core.hearing.frontend import FrontEnd

from .tflite import yamnet_as_onnx

_HUB, _LITE = "hf://", ".tflite"
# Without it, eight-bit weights overflow their sums on processors that lack VNNI.
_NO_OVERFLOW = "session.x64quantprecision"


class Encoder(Protocol):
    def __call__(self, samples: Floats) -> Floats:
        """Give [interval, feature]."""


class Yamnet:
    """From Google's .tflite, or an ONNX file from `logmel` [96, 64] to `embedding` [1, 1024]."""

    FRONT_END = FrontEnd(window=400, low_hz=125, high_hz=7500, exponent=1, floor=1e-3)
    PATCH_FRAMES = 96
    _INTERVAL_S = 0.48

    def __init__(self, path: Path) -> None:
        try:
            is_lite = path.suffix.lower() == _LITE
            self._session = (
                open_session(yamnet_as_onnx(path), _NO_OVERFLOW) if is_lite else open_session(path)
            )
            self(np.zeros(SAMPLE_RATE, np.float32))
        except Exception:  # noqa: BLE001 - onnxruntime's errors share no narrower base class
            raise EarshotError(
                f"{path} is not a YAMNet: Google's classification .tflite, or an ONNX file that "
                "takes `logmel` [96, 64] and gives `embedding`."
            ) from None

    def __call__(self, samples: Floats) -> Floats:
        front_end, half = self.FRONT_END, self.PATCH_FRAMES // 2
        padded = np.pad(samples, half * front_end.hop + front_end.window // 2, "reflect")
        log_mel = front_end.compress(front_end.mel(padded))
        count = max(1, round(len(samples) / SAMPLE_RATE / self._INTERVAL_S))
        firsts = ((np.arange(count) + 0.5) * len(samples) / count / front_end.hop).astype(int)
        return np.stack([self.embed(log_mel[at : at + self.PATCH_FRAMES]) for at in firsts])

    def embed(self, patch: Floats) -> Floats:
        embedding: Floats = self._session.run(["embedding"], {"logmel": patch})[0][0]
        return embedding


class Beats:
    """From one of Microsoft's checkpoints, through SpeechBrain."""

    _BANDS = 128

    def __init__(self, path: Path) -> None:
        from speechbrain.lobes.models.beats import BEATs  # noqa: PLC0415 - takes seconds

        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        try:
            self._network = BEATs(str(path), freeze=True).to(self._device)
        except (UnpicklingError, RuntimeError, LookupError, AttributeError, EOFError):
            raise EarshotError(f"{path} is not a BEATs checkpoint.") from None

    def __call__(self, samples: Floats) -> Floats:
        audio = torch.from_numpy(samples)[None].to(self._device)
        patches = self._network(audio, torch.ones(1, device=self._device))[0][0]
        # Its patches run through the frequencies of one moment, and then of the next.
        per_moment = self._BANDS // self._network.input_patch_size
        return np.asarray(patches.unflatten(0, (-1, per_moment)).mean(1).cpu(), np.float32)


def open_session(model: Path | bytes, *flags: str) -> onnxruntime.InferenceSession:
    """On one thread, since the cores are shared out by process."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    for flag in flags:
        options.add_session_config_entry(flag, "1")
    return onnxruntime.InferenceSession(
        model.read_bytes() if isinstance(model, Path) else model, options
    )


def locate(name: str) -> Path:
    """A file, or hf://OWNER/REPOSITORY/FILE from the Hugging Face hub."""
    if not name.startswith(_HUB):
        Path(name).open("rb").close()  # says why, if it cannot be read
        return Path(name)
    from huggingface_hub import hf_hub_download  # noqa: PLC0415

    parts = name.removeprefix(_HUB).split("/")
    try:
        return Path(hf_hub_download("/".join(parts[:2]), "/".join(parts[2:])))
    except Exception as error:  # noqa: BLE001 - those of its HTTP client come through too
        raise EarshotError(f"{name} could not be fetched ({type(error).__name__}).") from None


def load_encoder(name: str) -> Encoder:
    path = locate(name)
    return Yamnet(path) if path.suffix.lower() in (".onnx", _LITE) else Beats(path)
