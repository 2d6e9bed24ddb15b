"""What each section shows: figures of the Result, selected and put in order."""
