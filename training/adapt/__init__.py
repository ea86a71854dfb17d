"""Adapt a finished model to a user's own recordings."""
