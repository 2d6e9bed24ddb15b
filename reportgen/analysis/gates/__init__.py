"""Whether the candidate meets each gate, at the threshold in use and at any other."""
