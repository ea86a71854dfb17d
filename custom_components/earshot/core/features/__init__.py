"""Stage 1: observations to an immutable feature snapshot."""
