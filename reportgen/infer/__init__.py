"""From the options and a sample of the rows to a `Reading`, or to a question. Nothing here reads a file."""
