"""A room in a few sentences, for a daily message."""

from homeassistant.util import dt as dt_util

from ..coordinator import RoomCoordinator
from ..core.common.clock import in_words
from ..core.common.words import Phrase


def summarise(coordinator: RoomCoordinator) -> str:
    room, now = coordinator.pipeline, dt_util.utcnow().timestamp()
    if fault := coordinator.fault_or_doubt:
        text = Phrase("Cannot hear.").then(fault.explanation)
    else:
        text = Phrase("Paused.") if coordinator.paused else Phrase("Listening.")
    if at := room.view.last_activity_at:
        text = text.then(Phrase("Last heard {length} ago.", length=in_words(now - at)))
    routine_status = coordinator.routine_status
    if room.settings.personal_routine and routine_status.night_visits is not None:
        usual = routine_status.usual.night_visits
        counted = (
            Phrase("Night visits: {n}.")
            if usual is None
            else Phrase("Night visits: {n}; usually {usual}.")
        )
        text = text.then(counted.fill(n=routine_status.night_visits, usual=round(usual or 0)))
    for kind in room.view.incidents:
        text = text.then(Phrase("Still open: {what}.", what=kind.headline))
    return Phrase("{room}: {what}", room=coordinator.name, what=text).say(room.settings.words)
