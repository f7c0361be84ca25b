"""What `forked.py` loads once: sichuan, the kernels that are cached, and the report's template."""

import gc
import importlib
import pkgutil

import pyarrow as pa
import pytest  # noqa: F401  (each fork runs the `pytest` script's imports again)
from numba.core.dispatcher import Dispatcher

import sichuan
from sichuan.core.native.cache import KernelCache
from sichuan.core.native.runtime import start_lean
from sichuan.report.pages.page import templates

start_lean()
pa.array([])  # which looks for pandas
for module in pkgutil.walk_packages(sichuan.__path__, "sichuan."):
    if not module.name.endswith(("__main__", ".celery")):
        importlib.import_module(module.name)
for name in templates().list_templates(["html", "css", "js"]):
    templates().get_template(name)
for kernel in [each for each in gc.get_objects() if issubclass(type(each), Dispatcher)]:
    if isinstance(kernel._cache, KernelCache):
        for signature, machine, _ in kernel._cache._cache_file._load_index():
            if machine == kernel.targetctx.codegen().magic_tuple():
                kernel.compile(signature)
gc.freeze()
