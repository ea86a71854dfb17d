"""Print the sounds in audio files or a network stream."""

import os
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from math import inf
from pathlib import Path
from time import monotonic

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.errors import EarshotError
from earshot_core.common.faults import MicrophoneError
from earshot_core.hearing.model import SHIPPED_MODEL, SoundModel
from earshot_core.microphone.address import Address
from earshot_core.microphone.connection import ConnectionControl
from earshot_core.microphone.tls import UntrustedError

from ..batch import for_all
from ..frames import tables_for, write_frame_scores
from ..sound_log import LoggedSound, sounds_in, sounds_in_file


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="FILE_OR_URL")
    parser.add_argument(
        "--scores", type=Path, metavar="FOLDER", help="write each file's frame scores, for `score`"
    )
    parser.add_argument("--username", default="", help="the password is read from EARSHOT_PASSWORD")
    parser.add_argument("--password", type=_refuse_password, help=SUPPRESS)
    parser.add_argument(
        "--certificate", default="", metavar="SHA256", help="trust one with this fingerprint"
    )
    parser.add_argument("--seconds", type=float, default=inf, help="stop a stream after this long")
    add_model_options(parser)


def _refuse_password(_: str) -> str:
    raise ArgumentTypeError("other users could see it; set EARSHOT_PASSWORD instead")


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL, help="another sound model")
    parser.add_argument("--runtime", choices=["onnxruntime", "numpy"])


def run(args: Namespace) -> None:
    model = SoundModel(args.model, args.runtime)
    if not any("://" in each for each in args.sources):
        _files(model, list(map(Path, args.sources)), args.scores, as_json=args.json)
    elif args.sources[1:] or args.scores:
        raise EarshotError("A stream must be given alone, and has no --scores.")
    else:
        password = os.environ.get("EARSHOT_PASSWORD", "")
        address = Address.parse(args.sources[0], args.username, password, args.certificate)
        _print(_listen(model, address, args.seconds), as_json=args.json)


def _files(model: SoundModel, paths: list[Path], scores: Path | None, *, as_json: bool) -> None:
    tables = tables_for(paths, scores) if scores else {}
    for path, (sounds, _) in for_all(partial(sounds_in_file, model), paths):
        if paths[1:] and not as_json:
            print(path)
        _print(sounds, as_json=as_json, **{"file": str(path)} if paths[1:] else {})
        if scores:
            write_frame_scores(model, path, tables[path])


def _print(sounds: Iterable[LoggedSound], *, as_json: bool, **more: str) -> None:
    silent = True
    for sound in sounds:
        print(sound.to_json(**more) if as_json else _describe(sound), flush=True)
        silent = False
    if silent and not as_json:
        print("No sounds were recognised.")


def _listen(model: SoundModel, address: Address, seconds: float) -> Iterator[LoggedSound]:
    """However the stream stops, report the sounds that were still going before saying why."""
    from earshot_core.microphone.decode import stream_chunks  # noqa: PLC0415 - as in `whole_file`

    failures = []

    def chunks() -> Iterator[Floats]:
        received = 0
        try:
            with (
                suppress(KeyboardInterrupt),
                closing(stream_chunks(address, ConnectionControl(monotonic))) as stream,
            ):
                for chunk in stream:
                    yield chunk
                    if (received := received + len(chunk)) >= seconds * SAMPLE_RATE:
                        return
        except UntrustedError as error:
            advice = f"If it is the microphone's, add --certificate {error.fingerprint}"
            failures.append(EarshotError(f"Its certificate is not trusted. {advice}"))
        except MicrophoneError as error:
            failures.append(error)

    yield from sounds_in(model, chunks())
    if failures:
        raise failures[0]


def _describe(sound: LoggedSound) -> str:
    minutes, seconds = divmod(round(sound.start, 1), 60)
    length = f"{sound.end - sound.start:5.1f} s"
    note = "  (smoke or CO alarm)" if sound.cadence else ""
    return f"{minutes:3.0f}:{seconds:04.1f}  {sound.label:<16}{length}  {sound.score:4.0%}{note}"
