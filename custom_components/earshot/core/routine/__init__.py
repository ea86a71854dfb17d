"""Visits in; activities, what is usual and what has changed out."""
