"""Making boards: `generate` and deals files."""
