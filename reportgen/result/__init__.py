"""The Result: all that a report says, as frozen records that are their own JSON format."""
