"""Bathroom scenes, mixed from recorded or synthesised sounds."""
