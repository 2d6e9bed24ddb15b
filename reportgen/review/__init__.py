"""Judgement of a Result: findings, verdict, gates and history."""
