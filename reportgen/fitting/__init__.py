"""Baseline models and their held-out scores, for tables that have no predictions."""
