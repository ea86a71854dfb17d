"""Adapters that convert entity states, audio events and actions to observations."""
