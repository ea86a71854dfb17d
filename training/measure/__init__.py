"""Measure a streaming model beside YAMNet, in one run."""
