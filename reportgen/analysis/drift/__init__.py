"""What the rows look like, how that has changed, and what the change explains."""
