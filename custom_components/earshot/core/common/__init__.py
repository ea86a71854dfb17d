"""The vocabulary that every layer shares: time, sounds, faults, observations and settings."""
