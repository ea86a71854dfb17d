"""The resident's own telephone number, which a carer's phone dials."""

import re

_SEPARATORS = re.compile(
    r"(?<=[0-9])\s*\(0\)|[\s()./-]"
)  # "(0)" is a trunk prefix after a country code
_NUMBER = re.compile(r"\+?[0-9]{3,15}")  # E.164 allows 15 digits


def build_tel_uri(number: str) -> str | None:
    """Return None if `number` is empty or is not a telephone number."""
    digits = _SEPARATORS.sub("", number)
    return f"tel:{digits}" if _NUMBER.fullmatch(digits) else None
