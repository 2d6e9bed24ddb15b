"""Evaluation reports for classifiers."""
