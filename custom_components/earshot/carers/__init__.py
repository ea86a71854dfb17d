"""Reaching people: the resident, their carers and an outside monitor."""
