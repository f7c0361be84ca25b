"""Files to chunks of boards, and queueing them."""
