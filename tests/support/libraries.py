"""What `forked.py` loads once."""

import importlib

for name in (
    "click",
    "jinja2",
    "numba",
    "pyarrow.compute",
    "pyarrow.parquet",
    "redis",
    "rich.cells",
):
    importlib.import_module(name)
