"""What `forked.py` loads once."""

import importlib

from numba.core.registry import cpu_target

for name in ("click", "jinja2", "pyarrow.compute", "pyarrow.parquet", "redis", "rich.cells"):
    importlib.import_module(name)
cpu_target.target_context.refresh()
