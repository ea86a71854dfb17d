"""Forward the changes in one room that are evidence for other rooms."""

from collections.abc import Iterable, Sequence

from homeassistant.core import callback

from ..const import CONF_SHARED
from ..coordinator import RoomCoordinator
from ..core.common.observations import Mode, Observation, Sensor, SetMode, VisitElsewhere
from ..core.home.residents import RoomAssignment, has_same_resident, may_end_away
from ..core.view import RoomView

# One action gives every room the same expiry, apart from the jitter in each room's clock offset.
_EXPIRY_TOLERANCE_S = 5


@callback
def async_forward_changes(
    rooms: Iterable[RoomCoordinator],
    source: RoomCoordinator,
    previous_view: RoomView,
    observations: Sequence[Observation],
) -> None:
    """`source` has just processed `observations`, before which its view was `previous_view`."""
    visit_began = source.view.visit_confirmed and not previous_view.visit_confirmed
    away_ended = (
        Mode.AWAY in previous_view.modes
        and Mode.AWAY not in source.view.modes
        and not any(map(_is_away_command, observations))
    )
    if not (visit_began or away_ended):
        return
    source_assignment = _get_assignment(source)
    for room in rooms:
        if room is source or not room.running:
            continue
        assignment = _get_assignment(room)
        if visit_began and has_same_resident(source_assignment, assignment):
            room.async_submit_observation(VisitElsewhere())
        if (
            away_ended
            and may_end_away(source_assignment, assignment)
            and _has_same_away_expiry(previous_view, room.view)
        ):
            room.async_submit_observation(SetMode(Mode.AWAY, 0))


def _get_assignment(room: RoomCoordinator) -> RoomAssignment:
    person_ids = frozenset(room.sensors.get(Sensor.PERSON, ()))
    return RoomAssignment(person_ids, shared=bool(room.config.get(CONF_SHARED)))


def _is_away_command(observation: Observation) -> bool:
    return isinstance(observation, SetMode) and observation.mode is Mode.AWAY


def _has_same_away_expiry(first: RoomView, second: RoomView) -> bool:
    if Mode.AWAY not in second.modes:
        return False
    return abs(first.modes[Mode.AWAY] - second.modes[Mode.AWAY]) < _EXPIRY_TOLERANCE_S
