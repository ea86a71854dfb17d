"""`scripts/train classifier`: fit the occupancy models and the collapse classifier."""
