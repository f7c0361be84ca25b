"""Results, as they come, to the output."""
