"""The stored form of a `Phrase`, shared by every schema that holds translatable text."""

from dataclasses import dataclass, field
from typing import Any, Self

from mashumaro import DataClassDictMixin
from mashumaro.config import BaseConfig

from ..common.words import Phrase


@dataclass(frozen=True)
class PhraseRecord(DataClassDictMixin):
    template: str
    values: dict[str, Any] = field(default_factory=dict)
    """Placeholders whose value is a JSON scalar. `Any` stops mashumaro from coercing 3 to 3.0."""
    phrases: dict[str, Self] = field(default_factory=dict)
    """Placeholders whose value is another phrase."""

    class Config(BaseConfig):
        forbid_extra_keys = True
        omit_default = True


def encode_phrase(phrase: Phrase) -> PhraseRecord:
    values: dict[str, Any] = {}
    phrases: dict[str, PhraseRecord] = {}
    for name, value in phrase.values.items():
        if isinstance(value, Phrase):
            phrases[name] = encode_phrase(value)
        elif value is None or type(value) in (str, int, float, bool):
            values[name] = value
        else:  # an enum member or a NumPy scalar is stored as it would be rendered
            values[name] = format(value)
    return PhraseRecord(phrase.template, values, phrases)


def decode_phrase(record: PhraseRecord) -> Phrase:
    phrases = {name: decode_phrase(nested) for name, nested in record.phrases.items()}
    return Phrase(record.template, **record.values, **phrases)
