"""Failures that a user can act on."""


class EarshotError(Exception):
    """Its message names the cause in plain words, and never holds a secret."""


class ModelError(EarshotError):
    """The sound model cannot be used."""
