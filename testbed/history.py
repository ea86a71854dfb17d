"""A made-up past for a room, for the demo and for trying the card."""

from random import Random

from earshot_core.common.clock import DAY, HOUR, MINUTE, in_words
from earshot_core.common.sounds import Sound
from earshot_core.common.words import Phrase
from earshot_core.routine.incident_record import Action, IncidentEntry, IncidentRecord, RecordStage
from earshot_core.routine.journal import Activity, Coverage, Journal, VisitRecord

# The hour in UTC, the kind, its minutes and its chance.
_HABITS = (
    (1.5, Activity.NIGHT_VISIT, 3, 0.3),
    (3.8, Activity.NIGHT_VISIT, 3, 0.8),
    (7.2, Activity.TOILET, 4, 1),
    (8.5, Activity.SHOWER, 16, 0.55),
    (11, Activity.TOILET, 3, 0.8),
    (14, Activity.TOILET, 3, 0.9),
    (17.5, Activity.TOILET, 3, 0.8),
    (21.7, Activity.WASH, 7, 1),
)
# From and until what share of the visit each is heard.
_TOILET = (0.1, 0.12, Sound.HANDLING), (0.75, 0.8, Sound.TOILET_FLUSH), (0.83, 0.92, Sound.TAP)
_SOUNDS: dict[str, tuple[tuple[float, float, Sound], ...]] = {
    Activity.TOILET: _TOILET,
    Activity.NIGHT_VISIT: _TOILET,
    Activity.SHOWER: ((0.1, 0.11, Sound.HANDLING), (0.15, 0.7, Sound.SHOWER)),
    Activity.WASH: ((0.2, 0.3, Sound.TAP), (0.4, 0.7, Sound.TOOTH_BRUSHING)),
}
_GAPS = (
    (0.3, 40 * MINUTE, Coverage.PAUSED),
    (0.55, 25 * MINUTE, Coverage.DEAF),
    (6, 7 * HOUR, Coverage.VISITORS),
)


def made_up_journal(days: int, now: float) -> Journal:
    rng, journal, start = Random(0), Journal(), now - days * DAY
    journal.mark(start, Coverage.LISTENING)
    gaps = sorted((now - ago * DAY, seconds, cover) for ago, seconds, cover in _GAPS if ago < days)
    for at, seconds, cover in gaps:
        journal.mark(at, cover)
        journal.mark(at + seconds, Coverage.LISTENING)
    for day in range(days + 1):
        for hour, activity, minutes, chance in _HABITS:
            began = (start // DAY + day) * DAY + (hour + rng.uniform(-0.5, 0.5)) * HOUR
            ended = began + minutes * MINUTE * rng.uniform(0.6, 1.4)
            unheard = any(
                at - HOUR < began < at + s for at, s, cover in gaps if cover != Coverage.VISITORS
            )
            if start < began and ended < now and rng.random() < chance and not unheard:
                _visit(journal, VisitRecord(began, ended, activity, True))
    reason = Phrase("The room fell below 18 °C {ago} ago.", ago=in_words(30 * MINUTE))
    at, outcome = now - min(days, 4) * DAY + HOUR, Phrase("The room is no longer reported cold.")
    entries = (
        IncidentEntry(at, Action.RAISED, detail=reason, stage=RecordStage.NOTICE),
        IncidentEntry(at + HOUR, Action.RESOLVED, detail=outcome),
    )
    journal.add_incident(IncidentRecord("0", "cold_room", at - 30 * MINUTE, entries))
    return journal


def _visit(journal: Journal, visit: VisitRecord) -> None:
    length = visit.ended_at - visit.started_at
    for start, end, sound in (0, 0.01, Sound.DOOR), *_SOUNDS[visit.activity], (0.98, 1, Sound.DOOR):
        journal.sound_started(visit.started_at + start * length, sound)
        journal.sound_ended(visit.started_at + end * length, sound)
    journal.add_visit(visit)
