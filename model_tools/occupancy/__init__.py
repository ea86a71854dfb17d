"""Occupancy from tables of readings: the paper, and the model that Earshot ships."""
