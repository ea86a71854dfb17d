"""Mix the training segments once, and cache them with the teachers' outputs.

The teachers cost about a hundred times as much as the model, so they hear each segment once.
"""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from hashlib import sha256
from math import log
from time import perf_counter
from typing import Any

import numpy as np
import torch
from filelock import FileLock
from torch import Tensor, nn
from tqdm import tqdm

from earshot_core.common.errors import EarshotError
from earshot_core.hearing.model import SoundModel
from model_tools.scenes.clips import Clip, load_rooms

from ..encoders import locate
from ..fit import Tensors
from .checkpoint import load_network
from .dsp import LogMel
from .encoders import WhisperEncoder, YamnetEncoder
from .library import AudioLibrary
from .mixer import MixedBatch, SegmentMixer, pad_for_streaming
from .network import FRONT_END
from .objective import (
    FEATURE_DELAY_STEPS,
    STEPS_PER_FEATURE_FRAME,
    compute_peaks,
    limit_safety_targets,
)
from .outputs import OUTPUTS
from .recipe import ModelRecipe
from .sources import SYNTHETIC, Source, load_sources
from .teachers import DetectorTeacher, FeatureExtractor, train_heads

CACHE_FORMAT = 1
_LOG_MEL_STEP = 0.1  # 0.43 dB, for storage in 8 bits
_GPU_BATCH_SIZE, _CPU_BATCH_SIZE = 128, 2
_MAX_PCA_SEGMENTS = 512
_SCORING_BATCH_SIZE = 512


def encode_log_mel(log_mel: Tensor) -> Tensor:
    return ((log_mel - log(FRONT_END.floor)) / _LOG_MEL_STEP).round().clamp(0, 255).byte()


def decode_log_mel(encoded: Tensor) -> Tensor:
    return encoded * _LOG_MEL_STEP + log(FRONT_END.floor)


def load_cache(recipe: ModelRecipe, clips: list[Clip], manifest: dict[str, Any]) -> Tensors:
    """Build it if no run has. Each row is a segment. `features` may cover only the first ones."""
    models = {name: digest for name, digest in manifest["models"].items() if name != "start"}
    inputs = [CACHE_FORMAT, models, manifest["rooms"], manifest["training"]]
    inputs += [recipe.segment_count, recipe.encoder_segment_count]
    inputs += [asdict(recipe.augmentation), recipe.schedule.seed]
    path = recipe.cache / f"segments-{sha256(json.dumps(inputs).encode()).hexdigest()[:16]}.pt"
    recipe.cache.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):  # every process of a run gets here
        if not path.exists():
            torch.save(_build_cache(recipe, clips), partial := path.with_suffix(".part"))
            partial.replace(path)
            torch.cuda.empty_cache()
    cache: Tensors = torch.load(path, "cpu", mmap=True)
    return cache


def _build_cache(recipe: ModelRecipe, clips: list[Clip]) -> Tensors:
    has_gpu = recipe.schedule.accelerator in ("auto", "cuda") and torch.cuda.is_available()
    device, seed = torch.device("cuda" if has_gpu else "cpu"), recipe.schedule.seed
    detector = DetectorTeacher(recipe.teacher) if recipe.teacher else None
    if detector and (other_terms := detector.terms - set(recipe.terms)):
        raise EarshotError(
            f"The teacher was trained on {min(other_terms)} recordings; this may not be."
        )
    encoders: list[nn.Module] = [
        encoder_class(locate(name)).to(device)
        for encoder_class, name in (
            (YamnetEncoder, recipe.yamnet),
            (WhisperEncoder, recipe.whisper),
        )
        if name
    ]
    torch.manual_seed(seed)
    sources = load_sources(clips, seed)
    mixer = SegmentMixer(
        AudioLibrary(sources, device), load_rooms(recipe.recordings), recipe.augmentation
    )
    cache = _mix_segments(recipe, mixer, encoders, device)
    excerpts = cache.pop("excerpts").cpu()
    if detector:
        cache["detector"] = _score_excerpts(detector, sources, excerpts, seed)
    if encoders or recipe.teacher_model:
        cache["soft_targets"] = _compute_soft_targets(cache)
    cache.pop("teacher_model_peaks", None)
    return cache


@torch.no_grad()
def _mix_segments(
    recipe: ModelRecipe, mixer: SegmentMixer, encoders: list[nn.Module], device: torch.device
) -> Tensors:
    batch_size = _GPU_BATCH_SIZE if device.type == "cuda" else _CPU_BATCH_SIZE
    segment_count, front_end = recipe.segment_count, LogMel(FRONT_END).to(device)

    def mix_batch(first_row: int) -> MixedBatch:
        rng = np.random.default_rng([recipe.schedule.seed, first_row])
        return mixer.mix(min(batch_size, segment_count - first_row), rng)

    def compute_log_mel(audio: Tensor) -> Tensor:
        return front_end.forward(pad_for_streaming(audio))

    encoded_count = min(recipe.encoder_segment_count or segment_count, segment_count)
    pca_rows = range(0, min(_MAX_PCA_SEGMENTS, encoded_count // 20 + 2, segment_count), batch_size)
    examples = [mix_batch(row).clean_audio for row in pca_rows]
    extractor = FeatureExtractor(encoders, examples)
    teacher_model = None
    if recipe.teacher_model:
        if SoundModel(recipe.teacher_model).outputs != list(OUTPUTS):
            raise EarshotError(
                f"teacher_model {recipe.teacher_model} lacks some of Earshot's sounds."
            )
        log_mel = compute_log_mel(examples[0][:4]).cpu()[:, None]
        teacher_model = load_network(recipe.teacher_model, log_mel).eval().to(device)

    @torch.no_grad()
    def compute_rows(first_row: int) -> Tensors:
        mixed = mix_batch(first_row)
        log_mel = compute_log_mel(mixed.audio)
        rows = mixed.targets | {"log_mel": encode_log_mel(log_mel)}
        if encoders and first_row < encoded_count:
            audio = mixed.clean_audio[: encoded_count - first_row]
            rows["features"] = extractor.extract(audio).half()
        if teacher_model:
            logits = teacher_model(compute_log_mel(mixed.clean_audio)[:, None])[0]
            rows["teacher_model_peaks"] = compute_peaks(logits[..., 0].mT, rows["spans"])
            embeddings = teacher_model.embed(teacher_model(log_mel[:, None])[1])[..., 0].mT
            rows["embeddings"] = embeddings[:, FEATURE_DELAY_STEPS::STEPS_PER_FEATURE_FRAME].half()
        return rows

    cache: Tensors = {}
    started_at, first_rows = perf_counter(), range(0, segment_count, batch_size)
    batches = tqdm(
        _map_batches(compute_rows, first_rows, device), "Mixing", len(first_rows), mininterval=5
    )
    for first_row, rows in zip(first_rows, batches, strict=True):
        for name, values in rows.items():
            if name not in cache:
                row_count = encoded_count if name == "features" else segment_count
                cache[name] = values.new_empty(row_count, *values.shape[1:])
            cache[name][first_row : first_row + len(values)] = values
    rate = segment_count / (perf_counter() - started_at)
    print(f"Mixed {segment_count} segments with their teachers' outputs, {rate:.1f} a second.")
    return cache


def _map_batches(
    function: Callable[[int], Tensors], first_rows: range, device: torch.device
) -> Iterator[Tensors]:
    """A CPU is fastest with one batch on each core."""
    if device.type != "cpu":
        yield from map(function, first_rows)
        return
    thread_count = torch.get_num_threads()
    pool = ThreadPoolExecutor(thread_count, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield from pool.map(function, first_rows)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(thread_count)


def _compute_soft_targets(cache: Tensors) -> Tensor:
    """Each event's peak logits: the mean of the heads, averaged with the earlier model's."""
    ensemble = cache.get("teacher_model_peaks")
    if "features" in cache:
        heads, parts = train_heads(cache), []
        for features, spans in zip(
            torch.split(cache["features"], _SCORING_BATCH_SIZE),
            torch.split(cache["spans"][: len(cache["features"])], _SCORING_BATCH_SIZE),
            strict=True,
        ):
            with torch.no_grad():
                parts.append(
                    torch.stack([compute_peaks(z, spans) for z in heads(features)]).mean(0)
                )
        peaks = torch.cat(parts)
        if ensemble is not None:
            peaks = torch.cat([(peaks + ensemble[: len(peaks)]) / 2, ensemble[len(peaks) :]])
        ensemble = peaks
    assert ensemble is not None
    return limit_safety_targets(ensemble, {name: cache[name][: len(ensemble)] for name in cache})


def _score_excerpts(
    detector: DetectorTeacher, sources: list[Source], excerpts: Tensor, seed: int
) -> Tensor:
    """NaN for unused slots (index -1, the extra last row) and for synthetic sounds."""
    scores, rng = (
        torch.full((len(sources) + 1, len(OUTPUTS)), torch.nan),
        np.random.default_rng(seed),
    )
    for index in sorted(set(excerpts[excerpts >= 0].tolist())):
        excerpt, samples = sources[index]
        if excerpt.corpus != SYNTHETIC:
            scores[index] = torch.from_numpy(detector.predict(samples, rng))
    return scores[excerpts]
