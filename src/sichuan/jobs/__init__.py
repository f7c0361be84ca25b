"""A job: its files, what is missing, and solving that on either engine."""
