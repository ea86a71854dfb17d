"""The spoken check-in: room events to a speaker and lights, and answers back."""
