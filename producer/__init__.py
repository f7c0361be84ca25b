"""What to send to the workers, and when."""
