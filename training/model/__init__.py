"""The `model` command: distil, calibrate and export the streaming sound model."""
