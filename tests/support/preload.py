"""What `forked.py` loads once: all of sichuan but for what starts on import."""

import importlib
import pkgutil

import sichuan
from sichuan.core.native.runtime import start_lean

start_lean()
for module in pkgutil.walk_packages(sichuan.__path__, "sichuan."):
    if not module.name.endswith(("__main__", ".celery")):
        importlib.import_module(module.name)
sichuan.solve("AA")  # which loads the first kernels, and has pyarrow look for pandas
