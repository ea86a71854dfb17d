"""What Earshot says to people. A phrase's English is its key in the other languages."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType
from typing import Any

Catalogue = Mapping[str, str]
ENGLISH: Catalogue = MappingProxyType({})
_FOLDER = Path(__file__).parent.parent / "languages"
_LANGUAGES = {"de": "de", "es": "es", "fr": "fr", "ja": "ja", "ru": "ru", "zh": "zh-Hans"}


@dataclass(init=False, slots=True)
class Phrase:
    """Values are never read as templates, so a person's name stays text."""

    template: str
    values: dict[str, object]

    def __init__(self, template: str, /, **values: object) -> None:
        self.template, self.values = template, values

    def __str__(self) -> str:
        return self.say(ENGLISH)

    def __deepcopy__(self, _: object) -> "Phrase":
        return self  # nothing changes one

    @classmethod
    def restore(cls, stored: Mapping[str, Any]) -> "Phrase":
        """From what `dataclasses.asdict` gave."""
        values = {
            name: cls.restore(each) if isinstance(each, dict) else each
            for name, each in stored["values"].items()
        }
        return cls(str(stored["template"]), **values)

    def fill(self, **values: object) -> "Phrase":
        return Phrase(self.template, **values)

    def then(self, other: "Phrase | str") -> "Phrase":
        return Phrase("{first} {second}", first=self, second=other)

    def say(self, words: Catalogue) -> str:
        said = {k: v.say(words) if isinstance(v, Phrase) else v for k, v in self.values.items()}
        return words.get(self.template, self.template).format_map(said)


def spoken(language: str) -> str:
    """Takes a tag such as `ru` or `zh-Hans`. Any that Earshot does not speak is given English."""
    return _LANGUAGES.get(language.partition("-")[0], "en")


def load_catalogue(language: str) -> Catalogue:
    """This reads the disk."""
    if (name := spoken(language)) == "en":
        return ENGLISH
    words: Catalogue = json.loads((_FOLDER / f"{name}.json").read_bytes())
    return words


def build_text_phrase(text: str) -> Phrase:
    """Wrap text that must be neither translated nor interpreted as a template."""
    return Phrase("{reason}", reason=text)
