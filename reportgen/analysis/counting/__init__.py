"""The passes over the rows, and the figures that their tallies give."""
