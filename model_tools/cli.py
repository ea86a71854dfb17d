"""The `earshot` command."""

import argparse
import gc
import os
import sys
from importlib import import_module
from io import TextIOWrapper
from typing import NoReturn

from earshot_core.common.errors import EarshotError

from .batch import without_addresses

_COMMANDS = ("detect", "replay", "simulate", "occupancy", "activities", "fit", "evaluate", "score")
_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {without_addresses(message)} (see --help)\n")


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    # OpenBLAS's threads would spin as they start, and no matrix product here needs them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # or a table's rows are searched for cycles again and again
    if isinstance(sys.stdout, TextIOWrapper):  # a pipe on Windows cannot take every file's name
        sys.stdout.reconfigure(errors="backslashreplace")
    parser = _Parser(prog="earshot", description="Earshot's tools, outside Home Assistant.")
    commands = parser.add_subparsers(dest="command", required=True)
    # Importing only the command that was named makes it start sooner.
    named = arguments and arguments[0] in _COMMANDS
    names = arguments[:1] if named else _COMMANDS
    for name in names:
        module = import_module(f".commands.{name}", __package__)
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.add_argument("--json", action="store_true", help="print one JSON object a line")
        module.configure(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(arguments)
    try:
        args.run(args)
        sys.stdout.flush()
    except EarshotError as error:
        print(f"earshot: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as from `| head`; Python would complain again while exiting
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        name = without_addresses(str(error.filename or args.command))
        print(f"earshot: {name}: {error.strerror}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0
