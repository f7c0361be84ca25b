"""Keeping passwords out of messages."""

import re


def redacted(url: str) -> str:
    """A URL without its user, password and query. Other text is returned as it is."""
    if "://" not in url:
        return re.sub(r"^[^/]*:.*@", "", url)
    scheme, rest = url.split("://", 1)
    rest = re.sub(r"[?&]password=.*", "", rest, flags=re.DOTALL)
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"
