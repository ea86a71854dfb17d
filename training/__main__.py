"""Adapt the sound model to your recordings, make one afresh, or train a detector."""

import sys
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from jsonargparse import ArgumentParser

from earshot_core.common.errors import EarshotError

from . import activities
from .adapt import memory
from .adapt import run as adapt
from .classifier import run as classifier
from .detector import run as detector
from .detector.compare import Comparison, compare
from .detector.recipe import Recipe
from .gather import run as gather
from .measure import run as measure
from .model import run as model
from .model.recipe import ModelRecipe
from .speech import run as speech

_COMMANDS: dict[str, tuple[type, Callable[[Any], None]]] = {
    "adapt": (adapt.Adaptation, adapt.run),
    "classifier": (classifier.ClassifierRecipe, classifier.run),
    "detector": (Recipe, detector.run),
    "compare": (Comparison, compare),
    "gather": (gather.Gathering, gather.run),
    "activities": (activities.Choice, activities.run),
    "measure": (measure.Measurement, measure.run),
    "memory": (memory.Remembering, memory.run),
    "model": (ModelRecipe, model.run),
    "speech": (speech.SpeechRecipe, speech.run),
}
_MAP_HELP = "Count labels of your own as sounds, as in walking_frame=footsteps."
_INTERRUPTED = 130


def main(arguments: list[str] | None = None) -> int:
    parser = ArgumentParser(prog="scripts/train", description=__doc__)
    commands = parser.add_subcommands()
    for name, (recipe, _) in _COMMANDS.items():
        summary = str(recipe.__doc__).splitlines()[0]
        command = ArgumentParser(description=summary)
        command.add_argument("--config", action="config", help="A YAML file of these options.")
        if recipe is adapt.Adaptation:  # its folder and --map are given as to `earshot evaluate`
            command.add_class_arguments(recipe, as_positional=True, skip={"map"})
            command.add_argument("--map", action="extend", nargs="+", default=[], help=_MAP_HELP)
        else:
            command.add_class_arguments(recipe)
        commands.add_subcommand(name, command, help=summary)
    try:
        parsed = parser.instantiate(parser.parse_args(arguments))
        (recipe, run), options = _COMMANDS[parsed.subcommand], parsed[parsed.subcommand]
        run(recipe(**{each.name: options[each.name] for each in fields(recipe)}))
    except EarshotError as error:
        print(f"train: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"train: {error.filename}: {error.strerror}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


if __name__ == "__main__":
    sys.exit(main())
