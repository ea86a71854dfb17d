"""Use every core."""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def parallel_map(work: Callable[[_In], _Out], items: Sequence[_In]) -> list[_Out]:
    if len(items) == 1:
        return [work(items[0])]
    # A forked child would inherit onnxruntime's and PyAV's threads in whatever state they were.
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        return list(pool.map(work, items))
