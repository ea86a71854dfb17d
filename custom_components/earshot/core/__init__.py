"""All of Earshot's logic. It imports nothing from Home Assistant."""
