"""Which column plays which role, decided on a sample of the rows."""
