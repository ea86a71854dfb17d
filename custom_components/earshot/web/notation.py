"""How the report writes dates, times and numbers for its reader."""

from dataclasses import dataclass
from datetime import date, datetime, tzinfo

_DATES = {
    "de": "{0:%d.%m.%Y}",
    "en": "{0.day}\u00a0{0:%b}\u00a0{0.year}",
    "es": "{0:%d/%m/%Y}",
    "fr": "{0:%d/%m/%Y}",
    "ja": "{0.year}年{0.month}月{0.day}日",
    "ru": "{0:%d.%m.%Y}",
    "zh-Hans": "{0.year}年{0.month}月{0.day}日",
}
_DECIMAL_COMMA = {"de", "es", "fr", "ru"}


@dataclass(frozen=True)
class Notation:
    zone: tzinfo
    language: str | None = None
    """Without one, as programs and spreadsheets read them."""
    twelve_hours: bool = False

    def date(self, day: date) -> str:
        return _DATES[self.language].format(day) if self.language else day.isoformat()

    def time(self, at: float) -> str:
        local = datetime.fromtimestamp(at, self.zone)
        if self.twelve_hours:
            return f"{local.hour % 12 or 12}:{local:%M}\u00a0{'AM' if local.hour < 12 else 'PM'}"
        return f"{local:%H:%M}"

    def moment(self, at: float) -> str:
        return f"{self.date(datetime.fromtimestamp(at, self.zone).date())} {self.time(at)}"

    def number(self, value: float) -> str:
        text = str(round(value, 1))
        return text.replace(".", ",") if self.language in _DECIMAL_COMMA else text
