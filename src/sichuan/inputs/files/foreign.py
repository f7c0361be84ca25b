"""The files of our own outputs, which are no input unless they are named."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

_PART = re.compile(r"part-\d{12}\.parquet")
_ENDINGS = (".parquet", ".summary.json", ".report.html")  # of an output that is one Parquet file


def is_output(path: PurePosixPath, beside: Collection[str]) -> bool:
    """Whether a file belongs to the output of a job. `beside` has the names in its folder."""
    if path.parent.name == "results.parquet":
        return bool(_PART.fullmatch(path.name))
    if path.name in ("summary.json", "report.html"):
        return "results.parquet" in beside
    stems = (path.name.removesuffix(ending) for ending in _ENDINGS if path.name.endswith(ending))
    return any(all(stem + ending in beside for ending in _ENDINGS) for stem in stems)
