"""How Earshot has done in this home, going by what carers said of each alert."""

from collections import Counter
from dataclasses import dataclass

from ..common.clock import DAY
from ..common.words import Phrase
from .incident_record import Verdict
from .journal import Journal

_MONTH_S = 30 * DAY
_MIN_RATE_PERIOD_S = 7 * DAY


@dataclass(frozen=True)
class Tally:
    seconds: float
    """For which Earshot had been set up."""
    alerts: int
    unmarked: int
    false_kinds: Counter[str]
    missed: int

    @property
    def false_a_month(self) -> tuple[float, float] | None:
        """If every unmarked alert was real, and if none was."""
        if self.seconds < _MIN_RATE_PERIOD_S:
            return None
        false, months = self.false_kinds.total(), self.seconds / _MONTH_S
        return false / months, (false + self.unmarked) / months

    @property
    def in_words(self) -> Phrase:
        return Phrase(
            "Alerts: {alerts}. False: {false}. Not yet marked: {unmarked}. Falls missed: {missed}.",
            alerts=self.alerts,
            false=self.false_kinds.total(),
            unmarked=self.unmarked,
            missed=self.missed,
        )


def tally(journal: Journal, start: float, end: float) -> Tally:
    records = [record for record in journal.incidents if start <= record.raised_at <= end]
    alerts = [record for record in records if record.accepts_verdict]
    return Tally(
        max(end - max(start, journal.began_at or end), 0),
        len(alerts),
        sum(alert.verdict is None for alert in alerts),
        Counter(alert.kind for alert in alerts if alert.verdict is Verdict.FALSE),
        sum(record.is_missed_fall for record in records),
    )
