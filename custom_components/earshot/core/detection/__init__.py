"""Stage 3: features and occupancy to detections."""
