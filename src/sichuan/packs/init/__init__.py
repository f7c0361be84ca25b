"""`sichuan init`, the one place that guesses how a pack is to be read.

What the files show beyond doubt becomes a setting. Everything else becomes a choice.
"""
