"""Files and frames as one table of raw cells."""
