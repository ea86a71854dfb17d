"""Train the streaming model, calibrate it, and write it unless it is worse than the baseline."""

import json
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from torch import Tensor

from earshot_core.common.errors import EarshotError
from earshot_core.hearing.model import SoundModel
from model_tools.evaluation import Audio, Condition, peak_scorer, read_clips, run_trial

from ..fit import Tensors, claim, fit
from . import comparison
from .cache import decode_log_mel, load_cache
from .calibration import calibrate
from .checkpoint import load_network
from .dataset import ClipSplits, create_manifest, split_clips
from .export import apply_calibration, export, quantise
from .learner import ModelLearner
from .network import Network
from .recipe import ModelRecipe
from .translation import Translations, fit_translations

_CALIBRATION_CONDITIONS = (Condition.QUIET, Condition.FAN) * 2
_FIRST_CALIBRATION_SEED = 10_000  # far from those that anyone measures with
_EXAMPLE_SEGMENTS = 256


def run(recipe: ModelRecipe) -> None:
    output_directory, baseline = recipe.schedule.run, SoundModel(recipe.baseline)
    splits = split_clips(recipe)
    dev_audio = read_clips(splits.calibration)
    with TemporaryDirectory() as directory:
        candidate = Path(directory, "sounds.onnx")
        if (examples := train_network(recipe, splits, candidate)) is None:
            return
        calibrate_model(candidate, dev_audio)
        report, regressions = compare_models(baseline, SoundModel(candidate), dev_audio, splits)
        (output_directory / "comparison.md").write_text(report + "\n")
        print(report, end="\n\n")
        if regressions and not recipe.allow_regression:
            raise EarshotError(
                f"No model was written, since it is worse than {recipe.baseline.name} at "
                f"{'; '.join(regressions)}. Train for longer or on more recordings, use "
                "`scripts/train adapt`, or give --allow_regression true for an experiment."
            )
        (output_directory / "sounds.onnx").write_bytes(candidate.read_bytes())
        quantise(candidate, examples.numpy(), output_directory / "sounds-int8.onnx")
    for regression in regressions:
        print(f"Worse than the baseline at {regression}.")
    print(f"Wrote sounds.onnx and sounds-int8.onnx in {output_directory}.")


def train_network(recipe: ModelRecipe, splits: ClipSplits, path: Path) -> Tensor | None:
    """Export an uncalibrated model to `path`, and return some training log-mels.

    In a distributed run, every process but the first returns None.
    """
    manifest = create_manifest(recipe, splits)
    claim(
        recipe.schedule.run, recipe, [directory / "clips.csv" for directory in recipe.directories]
    )
    cache = load_cache(recipe, splits.training, manifest)
    examples = decode_log_mel(cache["log_mel"][:_EXAMPLE_SEGMENTS])
    start = load_network(recipe.start, examples[:48, None]) if recipe.start else None
    if not fit(learner := ModelLearner(cache, recipe, start, train_assistant(cache, recipe))):
        return None
    (recipe.schedule.run / "manifest.json").write_text(json.dumps(manifest, indent=1) + "\n")
    learner.network.whiten(examples[:, None])
    translations: Translations = {}
    for earlier_path in filter(None, (recipe.teacher_model, recipe.start)):
        translations |= fit_translations(earlier_path, learner.network, examples)
    export(learner.network, recipe.version, path, translations)
    return examples


def train_assistant(cache: Tensors, recipe: ModelRecipe) -> Network | None:
    settings, schedule = recipe.assistant, recipe.schedule
    if not settings.steps:
        return None
    schedule = replace(schedule, run=schedule.run / "assistant", steps=settings.steps)
    changes = {"channels": settings.channels, "loss_weights": settings.loss_weights}
    fit(learner := ModelLearner(cache, replace(recipe, schedule=schedule, **changes)))  # type: ignore[arg-type]
    return learner.network


def calibrate_model(path: Path, dev_audio: Audio) -> None:
    scorer = peak_scorer(SoundModel(path))
    trials = [
        run_trial(scorer, dev_audio, condition, seed)
        for seed, condition in enumerate(_CALIBRATION_CONDITIONS, _FIRST_CALIBRATION_SEED)
    ]
    apply_calibration(path, calibrate(trials), path)


def compare_models(
    baseline: SoundModel, candidate: SoundModel, dev_audio: Audio, splits: ClipSplits
) -> tuple[str, list[str]]:
    """Return a Markdown table, and a description of each regression."""
    models = baseline, candidate
    benchmarks = [
        *comparison.run_in_rooms("dev", models, dev_audio),
        *comparison.run_in_rooms("synthetic", models, comparison.synthesise_audio()),
    ]
    if splits.test:
        benchmarks.append(comparison.run_as_recorded("test, as recorded", models, splits.test))
    regressions = list(comparison.find_regressions(benchmarks))
    old_sounds, new_sounds = map(comparison.find_sounds_in_noise, models)
    regressions += [f"{sound} in plain noise" for sound in sorted(new_sounds - old_sounds)]
    return comparison.format_table(benchmarks, ["Before", "After"]), regressions
