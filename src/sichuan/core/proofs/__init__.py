"""What verdicts are checked against. It shares no code with the solvers."""
