"""From batches, through tallies, to a Result."""
