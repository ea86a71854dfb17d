"""Audio chunks in; sound events out."""
