"""Users' text, made safe to show."""

import re

# Controls, line and paragraph separators, direction overrides, and what XML cannot hold.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """One line that a terminal, a log or an XML file shows as it is."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))
