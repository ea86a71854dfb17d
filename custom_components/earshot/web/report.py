"""A period's report, as a page to print or as CSV."""

import csv
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from io import StringIO
from statistics import fmean

from aiohttp import web
from homeassistant.util import dt as dt_util

from ..core.common.clock import MINUTE
from ..core.common.words import Catalogue, Phrase
from ..core.detection.detection import Kind
from ..core.routine.days import Day, date_of, days
from ..core.routine.incident_record import IncidentRecord, RecordStage, Verdict
from ..core.routine.journal import Journal
from .entries import (
    NOT_ARRIVED,
    SUPPRESSED_NOTE,
    describe_entry,
    describe_mode_change,
    describe_omission,
)
from .notation import Notation
from .pages import HEADERS, PAGES
from .period import Asked, Period, PeriodView, saved_as

_COLUMNS = {
    "date": Phrase("Date"),
    "visits": Phrase("Visits"),
    "night_visits": Phrase("Night visits"),
    "minutes": Phrase("Typical visit, minutes"),
    "washes": Phrase("Showers and baths"),
    "hearing": Phrase("Could hear, %"),
    "counts": Phrase("An ordinary day"),
}
_INCIDENT_COLUMNS = Phrase("Time"), Phrase("Incident"), Phrase("Responded"), Phrase("How it ended")
_HISTORY_COLUMN = Phrase("History")
_VERDICTS = {Verdict.REAL: Phrase("Marked as real."), Verdict.FALSE: Phrase("Marked as false.")}


class ReportView(PeriodView):
    url = "/api/earshot/report/{room_id}"
    name = "api:earshot:report"

    async def async_answer(self, request: web.Request, asked: Asked) -> web.Response:
        hass, room, period = asked.hass, asked.room, asked.period
        zone, as_csv = room.pipeline.settings.zone, request.query.get("format") == "csv"
        twelve_hours = request.query.get("clock") == "12"
        notation = Notation(zone) if as_csv else Notation(zone, asked.language, twelve_hours)
        now = dt_util.utcnow().timestamp()
        report = Report(room.name, room.journal.copy(), period, now, asked.words, notation)
        if not as_csv:
            page = await hass.async_add_executor_job(report.page)
            return web.Response(text=page, content_type="text/html", headers=HEADERS)
        table = await hass.async_add_executor_job(report.table)
        headers = saved_as(f"earshot-{period.first}-{period.last}.csv")
        return web.Response(text=table, content_type="text/csv", headers=headers)


@dataclass
class Report:
    name: str
    journal: Journal
    period: Period
    now: float
    words: Catalogue
    notation: Notation

    @cached_property
    def days(self) -> list[Day]:
        first, last = self.period.first, self.period.last
        return list(days(self.journal, first, last, self.notation.zone, self.now))

    @cached_property
    def incidents(self) -> list[IncidentRecord]:
        start, end = self.period.start, self.period.end
        return [record for record in self.journal.incidents if start <= record.raised_at < end]

    def page(self) -> str:
        whole = [day for day in self.days if day.day_counts]
        nights = [day.night_visits for day in self.days if day.night_counts]
        lengths = [day.visit_s / MINUTE for day in whole if day.visit_s]
        summary = [
            (Phrase("Visits a day"), _mean([len(day.starts) for day in whole])),
            (Phrase("Night visits a night"), _mean(nights)),
            (_COLUMNS["minutes"], _mean(lengths)),
            (Phrase("Showers and baths a week"), _mean([7 * day.washes for day in whole])),
            (_COLUMNS["hearing"], _hearing(self.days)),
        ]
        return PAGES.get_template("report.html").render(
            t=lambda text, **values: Phrase(text, **values).say(self.words),
            cell=self._cell,
            report=self,
            # Days before Earshot was set up, and those to come, are no part of it.
            first=self.days[0].date if self.days else self.period.first,
            last=self.days[-1].date if self.days else self.period.last,
            summary={title.say(self.words): value for title, value in summary},
            columns={key: title.say(self.words) for key, title in _COLUMNS.items()},
            rows=[self._row(day) for day in self.days],
            incident_columns=[title.say(self.words) for title in _INCIDENT_COLUMNS],
            incidents=[
                (self._format_incident(record), self._format_entries(record))
                for record in self.incidents
            ],
            mode_changes=self._format_mode_changes(),
        )

    def table(self) -> str:
        """A row for each day, and below it one for each of its incidents."""
        titles = Phrase("Room"), *_COLUMNS.values(), *_INCIDENT_COLUMNS, _HISTORY_COLUMN
        by_date: dict[date, list[IncidentRecord]] = {}
        for record in self.incidents:
            by_date.setdefault(date_of(record.raised_at, self.notation.zone), []).append(record)
        by_day = {day.date: day for day in self.days}
        rows: list[list[object]] = [[title.say(self.words) for title in titles]]
        for row_date in sorted(by_day.keys() | by_date.keys()):
            if day := by_day.get(row_date):
                cells = [self.name, *self._row(day).values()]
                rows.append(cells + [None] * (len(titles) - len(cells)))
            day_cells = [self.name, row_date, *[None] * (len(_COLUMNS) - 1)]
            for record in by_date.get(row_date, ()):
                history = " | ".join(
                    " ".join(pair).strip() for pair in self._format_entries(record)
                )
                rows.append([*day_cells, *self._format_incident(record), history])
        csv.writer(file := StringIO(), quoting=csv.QUOTE_ALL).writerows(
            [map(_inert, r) for r in rows]
        )
        return "\ufeff" + file.getvalue()  # which tells Excel that it is UTF-8

    def _cell(self, value: object) -> object:
        if isinstance(value, date):
            return self.notation.date(value)
        if isinstance(value, float):
            return self.notation.number(value)
        return "\u2013" if value is None else value

    def _row(self, day: Day) -> dict[str, object]:
        """A day unheard, or with visitors, has no counts, rather than counts of nothing."""
        cells = (
            day.date,
            None if day.unheard else len(day.starts),
            day.night_visits if day.night_begun and not day.night_unheard else None,
            day.visit_s and round(day.visit_s / MINUTE, 1),
            None if day.unheard else day.washes,
            _hearing([day]),
            (Phrase("yes") if day.day_counts else Phrase("no")).say(self.words),
        )
        return dict(zip(_COLUMNS, cells, strict=True))

    def _format_incident(self, record: IncidentRecord) -> list[str]:
        """Return the cells of `_INCIDENT_COLUMNS`."""
        headline = Kind(record.kind).headline
        description = Phrase("({what}) {detail}", what=headline, detail=record.reason or "")
        if record.stage is RecordStage.SUPPRESSED:
            description = description.then(SUPPRESSED_NOTE)
        verdict = _VERDICTS[record.verdict] if record.verdict else None
        if record.stage is RecordStage.MISSED and not record.is_missed_fall:
            verdict = Phrase("The report was taken back.")
        ending = [record.outcome, verdict, *record.notes]
        return [
            self.notation.moment(record.raised_at),
            description.say(self.words),
            self._format_response(record),
            " ".join(phrase.say(self.words) for phrase in ending if phrase),
        ]

    def _format_response(self, record: IncidentRecord) -> str:
        parts = []
        if names := record.not_arrived_names:
            parts.append(NOT_ARRIVED.fill(who=", ".join(names)).say(self.words))
        if (response := record.response) and response.at is not None:
            parts.append(f"{response.who}, {self.notation.time(response.at)}")
        return " ".join(parts)

    def _format_entries(self, record: IncidentRecord) -> list[tuple[str, str]]:
        """Return each entry's time and text. A time has its date if the date has changed."""
        notation, lines = self.notation, []
        previous_date = datetime.fromtimestamp(record.raised_at, notation.zone).date()
        for entry in record.entries:
            time = ""
            if entry.at is not None:
                entry_date = datetime.fromtimestamp(entry.at, notation.zone).date()
                format_time = notation.time if entry_date == previous_date else notation.moment
                time, previous_date = format_time(entry.at), entry_date
            lines.append((time, describe_entry(record, entry).say(self.words)))
        if omission := describe_omission(record):
            lines.append(("", omission.say(self.words)))
        return lines

    def _format_mode_changes(self) -> list[tuple[str, str]]:
        lines = []
        for change in self.journal.mode_changes:
            if self.period.start <= change.at < self.period.end:
                end = "" if change.ends_at is None else self.notation.moment(change.ends_at)
                text = describe_mode_change(change, end).say(self.words)
                lines.append((self.notation.moment(change.at), text))
        return lines


def _mean(values: list[float] | list[int]) -> float | None:
    return fmean(values) if values else None


def _hearing(period: list[Day]) -> int | None:
    elapsed = sum(day.elapsed_s for day in period)
    return round(100 * sum(day.hearing_s for day in period) / elapsed) if elapsed else None


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    risky = isinstance(cell, str) and cell.lstrip().startswith(
        tuple("=+-@\uff1d\uff0b\uff0d\uff20")
    )
    return f"'{cell}" if risky else cell
