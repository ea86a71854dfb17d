"""Show what Earshot would have made of a replay file, or of a history download and its sounds."""

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from heapq import merge
from math import isfinite
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from earshot_core.common.clock import DAY, MINUTE, MONTH, in_words
from earshot_core.common.errors import EarshotError
from earshot_core.common.observations import Answer, MicrophoneState, Sensor
from earshot_core.common.settings import Settings
from earshot_core.common.signals import Signal
from earshot_core.detection.model import SHIPPED_DETECTION_MODEL, DetectionModel
from earshot_core.hearing.model import SoundModel
from earshot_core.incidents.events import EventType, RoomEvent
from earshot_core.pipeline import RoomPipeline
from earshot_core.routine.incident_record import RecordStage

from ..history import History
from ..playback import Timed, by_time, play, sound_observations
from ..replay_differences import Difference, differences
from ..replay_file import ReplayFile, is_replay_file
from ..sound_log import LoggedSound, read_sound_log, sounds_in_file
from ..table import parse_time
from .detect import add_model_options

_MAX_YEARS = 5
_APART_S = 31 * DAY
_SILENCE_AFTER_S = 30 * MINUTE
_FOR_A_HISTORY = ("sounds", "audio", "start", "end", "call", "fall", "speaker", "responsive")
# Seconds after a check-in starts: each time that the question is asked, and the delay of an answer.
_QUESTION_OFFSETS_S, _ANSWER_DELAY_S = (0, 20), 8


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("history", type=Path, metavar="HISTORY.csv", help="or a replay file")
    heard = parser.add_mutually_exclusive_group()
    heard.add_argument("--sounds", type=Path, metavar="EVENTS.jsonl", help="from `detect --json`")
    heard.add_argument("--audio", type=Path, metavar="FILE")
    parser.add_argument("--start", metavar="TIME", help="when the sounds begin (the first row)")
    parser.add_argument("--end", metavar="TIME", help="when to stop (where the data ends)")
    parser.add_argument("--time-zone", metavar="ZONE", help="such as Europe/London")
    for sensor in Sensor:
        parser.add_argument(f"--{sensor.replace('_', '-')}", metavar="ID", action="append")
    parser.add_argument("--call", metavar="ID", action="append", help="a cord or a button")
    parser.add_argument("--fall", metavar="ID", action="append", help="a device's fall signal")
    parser.add_argument("--speaker", action="store_true", help="check in before an alert")
    parser.add_argument("--responsive", metavar="ID", help="she answers while this entity is on")
    parser.add_argument("--judgement", type=Path, metavar="FILE.json", help="one from `fit`")
    parser.add_argument(
        "--differences", action="store_true", help="only how a replay file's home decided otherwise"
    )
    add_model_options(parser)


def run(args: Namespace) -> None:
    if is_replay_file(args.history):
        _replay_a_file(args)
    elif args.differences:
        raise EarshotError(f"--differences needs a replay file, and {args.history} is not one.")
    elif not args.time_zone:
        raise EarshotError("A history needs --time-zone, such as Europe/London.")
    else:
        _replay_a_history(args)


def _replay_a_file(args: Namespace) -> None:
    file = ReplayFile(args.history)
    if given := [name for name in (*_FOR_A_HISTORY, *Sensor) if getattr(args, name)]:
        option = given[0].replace("_", "-")
        raise EarshotError(f"A replay file has its own sounds and settings. Leave out --{option}.")
    zone = _zone(args.time_zone) if args.time_zone else file.zone
    for event in file.play(_judgement(args.judgement)):
        if not args.differences:
            print(_line(event, zone, as_json=args.json))
    found = differences(file.recorded, file.replayed, file.marks)
    if not args.json:
        count = sum(each.event != RecordStage.MISSED for each in found)
        print(f"The home, on Earshot {file.version}, made {len(file.recorded)} decisions.", end=" ")
        print(f"This replay differs in {count}." if count else "This replay makes the same.")
    if args.differences or not args.json:
        for each in found:
            print(_difference(each, zone, as_json=args.json))


def _replay_a_history(args: Namespace) -> None:
    zone = _zone(args.time_zone)
    sensors = {sensor: entities for sensor in Sensor if (entities := getattr(args, sensor))}
    if args.responsive and not args.speaker:
        raise EarshotError("--responsive needs --speaker, since only a check-in is answered.")
    signal_ids = {Signal.CALL: args.call or [], Signal.FALL: args.fall or []}
    history = History(args.history, sensors, zone, signal_ids, args.responsive)
    start = _time("--start", args.start, zone) if args.start else history.first
    if not isfinite(start):
        raise EarshotError(
            f"{args.history} has no rows, so --start must say when the sounds begin."
        )
    sounds, seconds = _sounds(args)
    first, end = _period(args, history, start, seconds, zone)
    room = RoomPipeline(_judgement(args.judgement), Settings(speaker=args.speaker, zone=zone))
    healthy: list[Timed] = [(first, MicrophoneState(None))]
    readings: Iterable[Timed] = history
    signals: Iterable[Timed] = sorted(history.signals, key=by_time)
    observations = merge(healthy, readings, signals, sound_observations(sounds, start), key=by_time)
    counts = Counter[EventType]()
    for event in play(room, observations, end, [partial(_answer_check_in, history)]):
        print(_line(event, zone, as_json=args.json))
        counts[event.type] += 1
    if args.responsive and not args.json and end > first:
        count = counts[EventType.CHECK_IN]
        print(f"Check-ins: {count}, or {count * MONTH / (end - first):.1f} a month.")
    if not counts and not args.json:
        told = sensors or args.call or args.fall or args.sounds or args.audio
        print("No visits and no incidents." if told else "No sensors or sounds were named.")


def _answer_check_in(history: History, event: RoomEvent) -> Iterator[Timed]:
    if event.type is EventType.CHECK_IN and event.incident:
        question_times = (event.time + offset_s for offset_s in _QUESTION_OFFSETS_S)
        if (asked_at := next(filter(history.is_switch_on, question_times), None)) is not None:
            yield asked_at + _ANSWER_DELAY_S, Answer(event.incident.id, fine=True)


def _period(
    args: Namespace, history: History, start: float, seconds: float, zone: ZoneInfo
) -> tuple[float, float]:
    """When the replay begins and ends. The sounds begin at `start`, and last for `seconds`."""
    first = min(start, history.first)
    end = max(history.last, start + seconds)
    if args.end:
        end = _time("--end", args.end, zone)
    elif args.sounds and end == start + seconds:
        end += _SILENCE_AFTER_S  # a log of sounds cannot show the silence that followed its last
    if end < first:
        raise EarshotError("--end is before the data begins.")
    apart_s = max(history.first - start - seconds, start - history.last)
    if isfinite(history.last) and apart_s > _APART_S:
        raise EarshotError("The sounds and the history are over a month apart. Check --start.")
    if end - first > _MAX_YEARS * 366 * DAY:
        raise EarshotError(f"That is more than {_MAX_YEARS} years. Check --start and the dates.")
    return first, end


def _sounds(args: Namespace) -> tuple[list[LoggedSound], float]:
    if args.audio:
        return sounds_in_file(SoundModel(args.model, args.runtime), args.audio)
    sounds = read_sound_log(args.sounds) if args.sounds else []
    return sounds, max((each.end for each in sounds), default=0)


def _judgement(path: Path | None) -> DetectionModel:
    return DetectionModel.load(path or SHIPPED_DETECTION_MODEL)


def _zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise EarshotError(f"{name!r} is not a time zone. Use one like Europe/London.") from None


def _time(option: str, text: str, zone: ZoneInfo) -> float:
    try:
        return parse_time(text, zone).timestamp()
    except ValueError as error:
        raise EarshotError(f"{option}: {error}.") from None


def _line(event: RoomEvent, zone: ZoneInfo, *, as_json: bool) -> str:
    time, incident = datetime.fromtimestamp(round(event.time), zone), event.incident
    reason = str(event.outcome or (incident.reason if incident else ""))
    if as_json:
        line = {"time": time.isoformat(), "event": event.type}
        line |= {"activity": event.visit.activity} if event.visit else {}
        return json.dumps(line | {"kind": incident.kind if incident else None, "reason": reason})
    named = event.visit.activity.replace("_", " ") if event.visit else ""
    detail = f"{incident.kind}: {reason}" if incident else named
    return f"{time:%Y-%m-%d %H:%M:%S %Z}  {event.type.replace('_', ' '):<14}{detail}".rstrip()


def _difference(each: Difference, zone: ZoneInfo, *, as_json: bool) -> str:
    def local(at: float) -> datetime:
        return datetime.fromtimestamp(round(at), zone)

    if as_json:
        times = {"home": each.home, "replay": each.replay}
        return json.dumps(
            each._asdict() | {k: v and local(v).isoformat() for k, v in times.items()}
        )
    if each.event == RecordStage.MISSED:
        how = "a fall that a carer reported. The replay "
        how += f"alerts after {in_words(each.replay - each.time)}" if each.replay else "misses it"
    elif each.home and each.replay:
        way = "later" if each.replay > each.home else "sooner"
        how = f"{in_words(abs(each.replay - each.home))} {way} in the replay"
    else:
        how = "only in the home" if each.home else "only in the replay"
    what = f"{each.event.replace('_', ' '):<14}{f'{each.kind}: ' if each.kind else ''}{how}"
    mark = f" (marked {each.mark})" if each.mark and each.event != RecordStage.MISSED else ""
    return f"{local(each.time):%Y-%m-%d %H:%M:%S %Z}  {what}{mark}"
