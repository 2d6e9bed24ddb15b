"""Every row decoded, checked and turned into batches."""
