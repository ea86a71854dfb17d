"""Homes drawn at random, to fit the judgement and to measure it with the real `Room`."""
