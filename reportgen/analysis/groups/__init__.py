"""Where in the data a model does worse: slices, pairs of columns, protected groups and periods."""
