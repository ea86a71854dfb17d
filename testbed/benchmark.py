"""Measure what busy rooms add to a real Home Assistant, at real-time pace, decoding included."""

import argparse
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import psutil

from earshot_core.common.audio import SAMPLE_RATE
from earshot_core.common.sounds import Sound
from earshot_core.microphone.address import Address
from model_tools.scenes import visit

from . import environments, microphones
from .home_assistant import HomeAssistant, Json
from .microphones import LiveRoom
from .network import HOST, free_udp_ports

_RTSP = {
    "l16": ("pcm_s16be", 48_000),
    "pcma": ("pcm_alaw", 8_000),
    "aac": ("aac", 16_000),
    "opus": ("libopus", 48_000),
}
_BUSY = (Sound.DOOR, Sound.FOOTSTEPS, Sound.TOILET_FLUSH, Sound.TAP, Sound.SHOWER)
_SETTLE_S = 12
_USER = _PASSWORD = "benchmark"
_AS_FRIGATE = "-vn -threads 1 -f s16le -ar 16000 -ac 1 -"
_COLUMNS = ("Source", "Rooms", "Of a core, each", "Memory", "Loop delay", "Lost audio", "Set-up")
# A window may begin and end in the middle of a chunk.
_SLACK_S = 1


class _Cost(NamedTuple):
    cores: float
    megabytes: float
    delay_s: float = 0
    short: int = 0
    """Rooms that lost audio."""
    start_up_s: float = 0


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("--codec", choices=[*_RTSP, "udp", "wyoming"], nargs="+", default=["l16"])
    parser.add_argument("--rooms", type=int, nargs="+", default=[1])
    parser.add_argument("--seconds", type=int, default=40, help="for each measurement")
    parser.add_argument(
        "--yamnet", type=Path, metavar="TFLITE", help="time an ffmpeg child with it"
    )
    args = parser.parse_args()
    if args.yamnet and not (args.yamnet.is_file() and shutil.which("ffmpeg")):
        parser.error("--yamnet needs that file, and ffmpeg on the PATH")
    idle = _home_assistant([], LiveRoom(), args.seconds)
    print(f"Home Assistant alone: {idle.cores:.1%} of a core, {idle.megabytes:.0f} MB\n")
    print(f"| {' | '.join(_COLUMNS)} |\n{'|---' * len(_COLUMNS)}|")
    for codec in args.codec:
        for rooms in args.rooms:
            with _sources(codec, rooms, room := LiveRoom()) as sources:
                cost = _home_assistant(sources, room, args.seconds)
            cells = (
                f"{(cost.cores - idle.cores) / rooms:.2%}",
                f"{cost.megabytes - idle.megabytes:.0f} MB",
                f"{1000 * cost.delay_s:.1f} ms",
                cost.short,
                f"{cost.start_up_s:.2f} s",
            )
            print("|", *(f"{each} |" for each in (codec, rooms, *cells)), flush=True)
    if args.yamnet:
        peer = _frigate(args.yamnet, args.seconds)
        print(f"| l16, ffmpeg and YAMNet | 1 | {peer.cores:.2%} | {peer.megabytes:.0f} MB | | | |")


@contextmanager
def _sources(codec: str, count: int, room: LiveRoom) -> Iterator[list[Json]]:
    with ExitStack() as stack:
        if codec == "udp":
            stack.enter_context(microphones.udp_microphone(room, *(ports := free_udp_ports(count))))
            yield [{"url": f"udp://{HOST}:{port}"} for port in ports]
        elif codec == "wyoming":
            yield [{"url": stack.enter_context(microphones.wyoming_microphone(room))}] * count
        else:
            folder = Path(stack.enter_context(TemporaryDirectory()))
            server = stack.enter_context(microphones.rtsp_server(folder, _USER, _PASSWORD))
            url = stack.enter_context(
                microphones.rtsp_microphone(f"{server}/a", room, *_RTSP[codec])
            )
            yield [{"url": url, "username": _USER, "password": _PASSWORD}] * count


def _keep_busy(room: LiveRoom, seconds: float) -> None:
    rng, sounds = (
        np.random.default_rng(0),
        list(islice(cycle(_BUSY), int(seconds + _SETTLE_S) // 3)),
    )
    room.play(visit.in_a_bathroom(visit.synthesised(sounds, rng), rng))
    time.sleep(_SETTLE_S)


def _home_assistant(sources: list[Json], room: LiveRoom, seconds: float) -> _Cost:
    with TemporaryDirectory(prefix="earshot-benchmark-") as folder:
        home = HomeAssistant(Path(folder))
        probe = home.folder / "custom_components/probe"
        shutil.copytree(Path(__file__).with_name("probe"), probe)
        # Kept out of the repository, where hassfest would take it for a second integration.
        (probe / "manifest.json").write_text('{"domain": "probe", "name": "Probe", "version": "1"}')
        with (home.folder / "configuration.yaml").open("a") as file:
            file.write("probe:\n")
        if sources:
            home.seed_rooms({f"Room {index}": each for index, each in enumerate(sources)})
        with home:  # the first start also registers every entity and compiles the code
            pass
        with home:
            _keep_busy(room, seconds)
            first = home.post("/api/services/probe/read?return_response")["service_response"]
            cores, megabytes, *_ = _measure([psutil.Process(home.process.pid)], seconds)
            seen = home.post("/api/services/probe/read?return_response")["service_response"]
            set_up = {
                each["domain"]: each["seconds"] for each in home.ask("integration/setup_info")
            }
    enough = (seen["now"] - first["now"] - _SLACK_S) * SAMPLE_RATE
    short = len(sources) - sum(each >= enough for each in seen["samples"].values())
    return _Cost(
        cores, megabytes, np.quantile(seen["delays"], 0.99), short, set_up.get("earshot", 0)
    )


def _frigate(yamnet: Path, seconds: float) -> _Cost:
    with _sources("l16", 1, room := LiveRoom()) as (source,):
        url = Address(source["url"], _USER, _PASSWORD).with_credentials()
        decode = f"ffmpeg -nostdin -v quiet -rtsp_transport tcp -i {url} {_AS_FRIGATE}"
        script = environments.ROOT / "training/measure/frigate.py"
        with (
            psutil.Popen(decode.split(), stdout=subprocess.PIPE) as ffmpeg,
            psutil.Popen(
                [environments.tools(), "-P", script, yamnet], stdin=ffmpeg.stdout
            ) as model,
        ):
            try:
                _keep_busy(room, seconds)
                return _measure([ffmpeg, model], seconds)
            finally:
                ffmpeg.kill()


def _measure(processes: list[psutil.Process], seconds: float) -> _Cost:
    before = sum(sum(each.cpu_times()[:2]) for each in processes)
    time.sleep(seconds)
    used = sum(sum(each.cpu_times()[:2]) for each in processes) - before
    return _Cost(used / seconds, sum(each.memory_info().rss for each in processes) / 1e6)


if __name__ == "__main__":
    main()
