"""Activity recognition on the logs of whole homes: the paper, and Earshot."""
