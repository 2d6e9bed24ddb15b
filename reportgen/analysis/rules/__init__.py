"""Rules from a model's outputs to an action, beyond one threshold on one score."""
