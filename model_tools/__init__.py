"""The `earshot` command, and the scene mixer that training and the demo share."""
