"""Split a recipe's clips by purpose, and describe them in a manifest."""

from collections import defaultdict
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any

from earshot_core.common.errors import EarshotError
from model_tools.batch import for_all
from model_tools.scenes.clips import Clip, audio_files, load_sounds

from ..encoders import locate
from .recipe import ModelRecipe

MANIFEST_FORMAT = 1


@dataclass(frozen=True)
class ClipSplits:
    training: list[Clip]
    calibration: list[Clip]
    """The `dev` clips of the recipe's `recordings`."""
    test: list[Clip]
    """The corpora left out, and the `dev` clips of `more`. Nothing is fitted to them."""


def split_clips(recipe: ModelRecipe) -> ClipSplits:
    main_clips = load_sounds(recipe.recordings, None)
    more_clips = [clip for directory in recipe.more for clip in load_sounds(directory, None)]
    clips = [*main_clips, *more_clips]
    if unknown := {*recipe.leave_out, *recipe.superseded} - {clip.corpus for clip in clips}:
        raise EarshotError(f"There is no set named {min(unknown)!r} to leave out.")
    skipped = {*recipe.leave_out, *recipe.superseded}
    # Evaluation-only clips may calibrate, but not a model that is meant for commercial use.
    calibration_terms = {*recipe.terms, *["evaluation-only"] * ("non-commercial" in recipe.terms)}
    splits = ClipSplits(
        [
            c
            for c in clips
            if c.split == "train" and c.terms in recipe.terms and c.corpus not in skipped
        ],
        [
            clip
            for clip in main_clips
            if clip.split == "dev"
            and clip.terms in calibration_terms
            and clip.corpus not in recipe.leave_out
        ],
        select_test_clips(main_clips, more_clips, recipe.leave_out),
    )
    for name, selected in ("training", splits.training), ("dev", splits.calibration):
        if not selected:
            raise EarshotError(
                f"{recipe.recordings} has no {name} clips under the terms {recipe.terms}."
            )
    return splits


def select_test_clips(
    main_clips: list[Clip], more_clips: list[Clip], left_out: list[str]
) -> list[Clip]:
    return [
        *(clip for clip in main_clips if clip.corpus in left_out),
        *(clip for clip in more_clips if clip.corpus in left_out or clip.split == "dev"),
    ]


def create_manifest(recipe: ModelRecipe, splits: ClipSplits) -> dict[str, Any]:
    """Identify every input by its SHA-256, and none by its path."""
    files = {
        "start": recipe.start,
        "yamnet": locate(recipe.yamnet) if recipe.yamnet else None,
        "whisper": locate(recipe.whisper) if recipe.whisper else None,
        "teacher_model": recipe.teacher_model,
        "teacher": recipe.teacher / "detector.onnx" if recipe.teacher else None,
    }
    rooms = "".join(map(_hash_file, audio_files(recipe.recordings / "rooms")))
    return {
        "format": MANIFEST_FORMAT,
        "models": {name: _hash_file(path) for name, path in files.items() if path},
        "teacher_commit": recipe.teacher_commit,
        "rooms": sha256(rooms.encode()).hexdigest(),
        "training": _describe_corpora(splits.training),
        "calibration": _describe_corpora(splits.calibration),
    }


def _describe_corpora(clips: list[Clip]) -> dict[str, dict[str, Any]]:
    digests, corpora = dict(for_all(_hash_file, (clip.path for clip in clips))), defaultdict(list)
    for clip in clips:
        corpora[clip.corpus].append(clip)
    described = {}
    for name, members in sorted(corpora.items()):
        rows = [
            (digests[c.path], c.label, sorted(map(str, c.maybe)), c.group, c.source_label)
            for c in members
        ]
        described[name] = {
            "clips": len(members),
            "terms": " ".join(sorted({clip.terms for clip in members})),
            "sha256": sha256(repr(rows).encode()).hexdigest(),
        }
    return described


def _hash_file(path: Path) -> str:
    return sha256(path.read_bytes()).hexdigest()
