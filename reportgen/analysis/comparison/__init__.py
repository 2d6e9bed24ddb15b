"""Models against each other, and against guessing."""
