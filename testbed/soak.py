"""Break a real Home Assistant's microphones again and again, or kill it, and count the harm."""

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from earshot_core.common.sounds import Sound
from earshot_core.microphone.address import Address
from earshot_core.microphone.tls import fingerprint_of
from model_tools.scenes import visit

from . import microphones
from .home_assistant import HomeAssistant, Json
from .microphones import LiveRoom
from .network import HOST, free_port, free_udp_ports, wait_for

_RECOVERY_S = 15
_LOGIN = {"username": "soak", "password": "soak"}
_FALL_WAIT_S = 15
_NOISE = np.random.default_rng(0).standard_normal(160_000, np.float32)
_LOOPS = {"loop": _NOISE[:1600] / np.float32(100), "noise": _NOISE / np.float32(5)}
# What may go wrong in each round. The last two take long to show.
_ROUNDS = (*[["stall", "drop"]] * 4, ["loop", "noise"])


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("what", choices=["drops", "kills"])
    parser.add_argument("--times", type=int, help="200 drops or 50 kills, unless given")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with TemporaryDirectory(prefix="earshot-soak-") as folder:
        home, rng = HomeAssistant(Path(folder)), Random(args.seed)
        if args.what == "drops":
            return not _drops(home, args.times or 200, rng)
        return not _kills(home, args.times or 50, rng)


class _Microphone:
    """One that can stall, drop its stream, restart its whole server, or be impersonated."""

    def __init__(self, kind: str, folder: Path) -> None:
        self.room, self._stack, self._kind, self._folder = LiveRoom(), ExitStack(), kind, folder
        self._port = free_udp_ports(1)[0] if kind == "udp" else free_port()
        folder.mkdir()
        self._certificates = [microphones.self_signed(folder / f"{n}.pem") for n in range(2)]
        self.start()

    def start(self, *, as_a_stranger: bool = False) -> None:
        self.room.frozen, enter, room = False, self._stack.enter_context, self.room
        if self._kind == "udp":
            enter(microphones.udp_microphone(room, self._port))
            self.config: Json = {"url": f"udp://{HOST}:{self._port}"}
        elif self._kind == "rtsp":
            server = enter(microphones.rtsp_server(self._folder, "soak", "soak", self._port))
            url = enter(microphones.rtsp_microphone(f"{server}/room", room, "pcm_alaw", 8000))
            self.config = {"url": url, **_LOGIN}
        elif self._kind == "https":
            certificate = self._certificates[as_a_stranger]
            url = enter(microphones.http_microphone(room, None, self._port, certificate))
            self.config = {"url": url, "certificate": fingerprint_of(Address(url))}
        else:
            serve = getattr(microphones, f"{self._kind}_microphone")
            self.config = {"url": enter(serve(room, port=self._port))}

    def stop(self) -> None:
        self._stack.close()

    def fail(self, how: str) -> None:
        if how in _LOOPS:
            self.room.loop = _LOOPS[how]
            return
        self.room.frozen = True
        if how == "drop":
            self.stop()
            if self._kind == "https":
                self.start(as_a_stranger=True)

    def mend(self, how: str) -> None:
        # An RTSP server drops a publisher that is silent for long, so that one returns too.
        if how == "drop" or (how == "stall" and self._kind == "rtsp"):
            self.stop()
            self.start()
        self.room.frozen, self.room.loop = False, None


def _drops(home: HomeAssistant, times: int, rng: Random) -> bool:
    kinds = ["rtsp", "https", "http", "wyoming", "udp"] * 2
    sources = [_Microphone(kind, home.folder / str(index)) for index, kind in enumerate(kinds)]
    home.seed_rooms({f"Room {index}": each.config for index, each in enumerate(sources)}, 4)
    names = [f"sensor.room_{index}_microphone" for index in range(len(sources))]
    recoveries: list[float] = []
    megabytes: list[float] = []

    def listening() -> list[bool]:
        states = home.states()
        return [states.get(name, {}).get("state") == "listening" for name in names]

    with home, ExitStack() as stack:
        for each in sources:
            stack.callback(each.stop)
        wait_for(lambda: all(listening()), 60, "the microphones")
        rounds = cycle(_ROUNDS)
        while len(recoveries) < times:
            faults = dict(zip(sources, rng.choices(next(rounds), k=len(sources)), strict=True))
            for each, how in faults.items():
                each.fail(how)
            wait_for(lambda: not any(listening()), 150, "every fault to show")
            time.sleep(rng.uniform(0, 6))
            back = {}
            for index, (each, how) in enumerate(faults.items()):
                each.mend(how)
                back[index] = time.monotonic()
            recoveries += _recoveries(back, listening)
            megabytes.append(psutil.Process(home.process.pid).memory_info().rss / 1e6)
    median, longest = np.quantile(recoveries, (0.5, 1))
    print(f"{len(recoveries)} faults. Recovery took {median:.1f} s, and {longest:.1f} s at most.")
    print("Megabytes after each round:", *(f"{each:.0f}" for each in megabytes))
    return bool(longest <= _RECOVERY_S)


def _recoveries(back: dict[int, float], listening: Callable[[], list[bool]]) -> Iterator[float]:
    while back:
        heard, now = listening(), time.monotonic()
        for index in [i for i, since in back.items() if heard[i] or now - since > 4 * _RECOVERY_S]:
            yield now - back.pop(index)
        time.sleep(0.2)


def _kills(home: HomeAssistant, times: int, rng: Random) -> bool:
    """A flush and a fall, its alert, the acknowledgement and the end, round and round."""
    room, noise, lost = LiveRoom(), np.random.default_rng(0), 0
    (port,), stages = free_udp_ports(1), dict.fromkeys(["visit", "alert", "acknowledged"], 0)
    home.seed_rooms({"Bathroom": {"url": f"udp://{HOST}:{port}", "fall_wait": _FALL_WAIT_S}})

    def alert() -> Json | None:
        incidents = home.entity("binary_sensor.bathroom_problem")["attributes"]["incidents"]
        return next((each for each in incidents if each["kind"] == "fall"), None)

    def kill(stage: str) -> None:
        time.sleep(rng.choice([0, 0.02, 1]) * rng.random())
        home.crash()
        for stored in (home.folder / ".storage").glob("earshot.*"):
            if ".replay." not in stored.name:  # whose reader allows for a torn end
                json.loads(stored.read_bytes())
        home.start()
        stages[stage] += 1

    with microphones.udp_microphone(room, port), home:
        home.stop()  # Home Assistant is slow to write new entities and logins of its own
        home.start()
        while sum(stages.values()) < times:
            home.await_state("sensor.bathroom_microphone", "listening")
            heard = len(_falls(home))
            room.play(
                visit.in_a_bathroom(
                    visit.synthesised([Sound.TOILET_FLUSH, Sound.FALL], noise), noise
                )
            )
            try:
                wait_for(lambda heard=heard: len(_falls(home)) > heard, 30, "the fall")  # type: ignore[misc]
            except TimeoutError:
                continue
            kill("visit")
            wait_for(alert, 3 * _FALL_WAIT_S, "the alert")
            if stages["visit"] % 4 == 1:
                _reload_while_nothing_is_saved(home)
                lost += not alert()
            kill("alert")
            lost += not alert()
            home.call("button.press", entity_id="button.bathroom_acknowledge")
            kill("acknowledged")
            lost += not (alert() or {}).get("acknowledged_by")
            home.call("button.press", entity_id="button.bathroom_resolve")
        repairs = [
            each for each in home.ask("repairs/list_issues")["issues"] if "bad_" in each["issue_id"]
        ]
    print(f"Kills: {stages}. Lost: {lost}. Files that would not open: {len(repairs)}.")
    return not (lost or repairs)


def _reload_while_nothing_is_saved(home: HomeAssistant) -> None:
    def is_reported() -> bool:
        return "not_saving" in str(home.ask("repairs/list_issues"))

    (state := home.folder / ".storage/earshot.room0").unlink()
    state.mkdir()  # which not even root can write over
    home.post(f"/api/config/config_entries/entry/{home.entry_id()}/reload")
    wait_for(is_reported, 30, "word that nothing is saved")
    state.rmdir()
    wait_for(lambda: not is_reported(), 90, "saving to resume")


def _falls(home: HomeAssistant) -> list[Json]:
    return [each for each in home.events("event.bathroom_sound") if each["event_type"] == "fall"]


if __name__ == "__main__":
    sys.exit(main())
