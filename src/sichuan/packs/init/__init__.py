"""`sichuan init`, the one place that guesses how a pack is to be read.

It is sure only of the whole names in `names.py`. Everything else is a choice.
"""
