"""Every output format, drawn from a Result alone."""
