"""Tallies, metrics, curves, intervals and tests, on arrays alone."""
