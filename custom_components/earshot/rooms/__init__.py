"""Running each room inside Home Assistant."""
