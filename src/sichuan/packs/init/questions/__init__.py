"""The questions of `init`, with a module for each subject."""
