"""Charts, each with a caption that says what it shows in this data."""
