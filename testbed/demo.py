"""Play a visit that ends in a fall to Earshot, in a real Home Assistant on this machine."""

import argparse
import signal
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from earshot_core.common.audio import SAMPLE_RATE, Floats
from earshot_core.common.errors import EarshotError
from earshot_core.microphone.decode import read_file
from earshot_core.storage import journal_schema
from earshot_core.storage.journal import encode_journal
from model_tools.scenes import visit

from .environments import ROOT
from .history import made_up_journal
from .home_assistant import USERNAME, HomeAssistant
from .microphones import LiveRoom, http_microphone
from .network import is_listening

_FALL_WAIT_S = 20
_HISTORY_DAYS = 14
_LABEL = "Bathroom (simulated history)"
_USUAL_PORT = 8123
_NEARBY_RECORDINGS = ROOT.parent / "shared/audio"


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument(
        "recordings",
        nargs="*",
        type=Path,
        help="audio files to play in order, or a folder of them, or one with a clips.csv",
    )
    parser.add_argument("--synthetic", action="store_true", help="use no recordings")
    parser.add_argument("--exit", action="store_true", help="stop by itself: 0 if the alert came")
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    alerted = False
    try:
        source, scene = _scene(args.recordings, synthetic=args.synthetic)
        print("Starting Home Assistant")
        room, port = LiveRoom(), None if is_listening(_USUAL_PORT) else _USUAL_PORT
        with (
            TemporaryDirectory(prefix="earshot-demo-") as folder,
            http_microphone(room) as url,
            HomeAssistant(Path(folder), port) as home,
        ):
            login = f"{home.url}/earshot  user name: {USERNAME}  password: {home.password}"
            print(f"Home Assistant is at {login}")
            _set_up(home, url)
            print(f"Playing {source}")
            room.play(scene)
            alerted = _narrate(home, len(scene) / SAMPLE_RATE + 2 * _FALL_WAIT_S + 20)
            print("The alert came." if alerted else "No alert came.")
            if not args.exit:
                print(f"Look around at {login}\nPress Ctrl-C to stop.")
                home.process.wait()
    except (EarshotError, OSError, RuntimeError) as error:
        print(f"The demo failed: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        pass
    return 0 if alerted else 1


def _scene(paths: list[Path], *, synthetic: bool) -> tuple[str, Floats]:
    rng = np.random.default_rng(0)
    if not paths and _NEARBY_RECORDINGS.is_dir():
        paths = [_NEARBY_RECORDINGS]
    if synthetic or not paths:
        parts = visit.synthesised(visit.ENDS_IN_A_FALL, rng)
        return "a synthesised scene, of a kind that the model trained on", visit.in_a_bathroom(
            parts, rng
        )
    if (paths[0] / "clips.csv").exists():
        parts = visit.recorded(paths[0], visit.ENDS_IN_A_FALL)
        return f"real recordings from {paths[0]} (the fall is a dummy's)", visit.in_a_bathroom(
            parts, rng
        )
    files = [
        file for path in paths for file in (sorted(path.glob("[!.]*")) if path.is_dir() else [path])
    ]
    if not files:
        raise EarshotError(f"{paths[0]} is empty.")
    pause = np.zeros(2 * SAMPLE_RATE, np.float32)
    return "your real recordings", np.concatenate(
        [np.append(read_file(file), pause) for file in files]
    )


def _set_up(home: HomeAssistant, url: str) -> None:
    step = home.set_up({"name": "Bathroom", "url": url}, {"fall_wait": _FALL_WAIT_S}, {})
    if step["type"] != "create_entry":
        raise EarshotError(
            f"Earshot was not set up: {step.get('errors') or step['description_placeholders']}"
        )
    home.await_state("sensor.bathroom_microphone", "listening")
    (room,) = home.ask("config_entries/subentries/list", entry_id=home.entry_id())
    home.ask("config_entries/disable", entry_id=home.entry_id(), disabled_by="user")
    past = encode_journal(made_up_journal(_HISTORY_DAYS, time.time()))
    home.seed(f"earshot.{room['subentry_id']}.journal", journal_schema.VERSION, 1, past)
    home.change_room(room["subentry_id"], {"name": _LABEL, "url": url}, {"fall_wait": _FALL_WAIT_S})
    home.ask("config_entries/disable", entry_id=home.entry_id(), disabled_by=None)
    home.await_state("sensor.bathroom_microphone", "listening")
    print(f"The {_HISTORY_DAYS} days before now are simulated, and the room's name says so.")
    print(f"Earshot is listening to {url}")
    print(f"The demo waits {_FALL_WAIT_S} s after a fall. A real room takes minutes.")


def _narrate(home: HomeAssistant, seconds: float) -> bool:
    """Print what Home Assistant's entities show, until an alert or the time is up."""
    began, told, was_occupied = time.monotonic(), 0, False
    while (elapsed := time.monotonic() - began) < seconds:
        for sound in home.events("event.bathroom_sound")[told:]:
            print(f"{elapsed:4.0f} s  heard {sound['event_type']} ({sound['score']:.0%})")
            told += 1
        occupied = home.entity("binary_sensor.bathroom_occupied")["state"] == "on"
        if occupied != was_occupied:
            print(f"{elapsed:4.0f} s  the room is {'occupied' if occupied else 'empty'}")
        was_occupied = occupied
        incident = home.entity("event.bathroom_incident")["attributes"]
        if incident.get("stage") == "alert":
            print(f"{elapsed:4.0f} s  ALERT {incident['kind']}: {incident['reason']}")
            return True
        time.sleep(0.5)
    return False


if __name__ == "__main__":
    sys.exit(main())
