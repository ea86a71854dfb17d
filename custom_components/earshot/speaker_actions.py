"""The actions with which a carer speaks to the person during an alert."""

from homeassistant.util import dt as dt_util

from .access import refuse
from .check_in.controller import CheckInController
from .check_in.speaker import Reply
from .coordinator import RoomCoordinator
from .core.common.words import Phrase
from .core.detection.detection import Stage

REPLY_DESCRIPTIONS = {
    Reply.FINE: Phrase("Asked again: they answered that they are fine."),
    Reply.NOT_FINE: Phrase("Asked again: they may need help."),
    Reply.UNCLEAR: Phrase("Asked again: the answer was not understood."),
    Reply.NONE: Phrase("Asked again: there was no answer."),
}
SPOKEN = Phrase("Said through the speaker: {message}")
MAX_MESSAGE_LENGTH = 200


async def async_ask_again(room: RoomCoordinator, who: str) -> Reply:
    controller, alert_ids = _get_controller_and_alerts(room)
    reply = await controller.async_ask_again()
    await _async_add_note(room, alert_ids, who, REPLY_DESCRIPTIONS[reply])
    return reply


async def async_say(room: RoomCoordinator, who: str, message: str) -> None:
    controller, alert_ids = _get_controller_and_alerts(room)
    if not 0 < len(message := message.strip()) <= MAX_MESSAGE_LENGTH:
        raise refuse("bad_message", max_length=str(MAX_MESSAGE_LENGTH))
    await controller.async_say(message)
    await _async_add_note(room, alert_ids, who, SPOKEN.fill(message=message))


def _get_controller_and_alerts(room: RoomCoordinator) -> tuple[CheckInController, list[str]]:
    if not room.check_in:
        raise refuse("no_speaker")
    incidents = room.view.incidents.values()
    if not (alert_ids := [incident.id for incident in incidents if incident.stage is Stage.ALERT]):
        raise refuse("no_alert")
    return room.check_in, alert_ids


async def _async_add_note(
    room: RoomCoordinator, incident_ids: list[str], who: str, note: Phrase
) -> None:
    if not room.running:  # after a reload, another coordinator owns the files
        return
    now, text = dt_util.utcnow().timestamp(), note.say(room.pipeline.settings.words)
    for incident_id in incident_ids:
        room.pipeline.journal_writer.mark_incident(now, incident_id, who, None, text)
    await room.async_revised()
