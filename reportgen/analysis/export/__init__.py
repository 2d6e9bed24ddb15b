"""Rows for people to look at: the judged ones, or a sample to label."""
