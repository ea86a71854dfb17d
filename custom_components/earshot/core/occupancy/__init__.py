"""Stage 2: features to an occupancy probability and visits."""
