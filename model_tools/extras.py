"""The heavier libraries, which come with `earshot[evaluate]` and load only when needed."""

import warnings
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from earshot_core.common.errors import EarshotError

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def extra(name: str) -> ModuleType:
    try:
        with warnings.catch_warnings(action="ignore"):  # about their own dependencies
            return import_module(name)
    except ImportError as error:
        raise EarshotError(
            f'This needs {error.name}. In a clone of Earshot, run: pip install ".[evaluate]"'
        ) from None


def blank_figure(width: float, height: float) -> "Figure":
    figure: Figure = extra("matplotlib.figure").Figure((width, height), layout="constrained")
    return figure


def save_figure(figure: "Figure", path: Path) -> None:
    try:
        figure.savefig(path)
    except ValueError as error:
        raise EarshotError(f"{path}: {error}") from None
