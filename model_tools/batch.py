"""Work through many files, and say what went wrong with them."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from earshot_core.common.errors import EarshotError

_FAULTS_SHOWN = 10
_Result = TypeVar("_Result")


def for_all(
    work: Callable[[Path], _Result], paths: Iterable[Path]
) -> Iterator[tuple[Path, _Result]]:
    """Yield those that succeed. Then name the others, so that one run finds them all."""
    faults = []
    for path in paths:
        try:
            result = work(path)
        except EarshotError as error:
            faults.append(str(error))
        except OSError as error:
            faults.append(f"{without_addresses(str(path))}: {error.strerror}.")
        else:
            yield path, result
    if faults:
        more = f" And {n} more." if (n := len(faults) - _FAULTS_SHOWN) > 0 else ""
        raise EarshotError(" ".join(faults[:_FAULTS_SHOWN]) + more)


def without_addresses(message: str) -> str:
    """Even a mistyped one may hold a password or a token."""
    return re.sub(
        r"(?i)(rtsps?|https?|udp|tcp|wyoming):/[^\s']*|[^\s']+:[^\s']*@[^\s']*",
        "<address>",
        message,
    )
