"""A config entry at runtime: its room coordinators, and the tasks that span them."""
