"""Run a `RoomPipeline` in a simulated home, with the people who respond to it."""

from dataclasses import dataclass
from functools import partial
from random import Random
from typing import NamedTuple

from earshot_core.common.observations import Sensor
from earshot_core.common.settings import Settings
from earshot_core.detection.model import DetectionModel
from earshot_core.incidents.events import RoomEvent
from earshot_core.pipeline import RoomPipeline

from ..playback import Responder, play
from .carers import CONTACTS, CarerProfile, Carers
from .check_ins import answer_check_in
from .homes import Home
from .outcomes import Arrival


@dataclass(frozen=True)
class Setup:
    sensors: frozenset[Sensor]
    speaker: bool = False
    name: str = ""
    carers_answer: bool = True


class RunLog(NamedTuple):
    events: list[RoomEvent]
    arrivals: list[Arrival]


def run_pipeline(home: Home, setup: Setup, model: DetectionModel) -> RunLog:
    room = RoomPipeline(model, Settings(speaker=setup.speaker, contacts=CONTACTS))
    carers = Carers(home.truth, CarerProfile.draw(Random(f"{home.seed} carers")), home.seed)
    responders: list[Responder] = [partial(answer_check_in, home.truth, home.seed)]
    if setup.carers_answer:
        responders.append(carers.respond)
    observations = home.observations(setup.sensors | {Sensor.PERSON})
    events = list(play(room, observations, home.truth.end, responders))
    return RunLog(events, carers.arrivals)
