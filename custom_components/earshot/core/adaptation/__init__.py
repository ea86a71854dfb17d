"""Statistics that a room learns from completed visits."""
