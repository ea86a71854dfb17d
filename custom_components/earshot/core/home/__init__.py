"""Rules that span the rooms of one home."""
