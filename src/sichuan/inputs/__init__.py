"""From what a user names to boards: which files, their formats, and their roles and cells."""
