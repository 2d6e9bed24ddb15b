"""The pipeline, and the library around it."""
