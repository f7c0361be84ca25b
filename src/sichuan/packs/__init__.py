"""What designers do with level packs: checks, layouts, generating and repairs."""
