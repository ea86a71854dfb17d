"""Stage 4: detections and user actions to incidents and events."""
