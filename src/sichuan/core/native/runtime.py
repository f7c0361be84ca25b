"""The process on its machine: a quick start, the allocator, and the cores that it may use."""

import ctypes
import gc
import math
import os
import sys
from contextlib import suppress
from pathlib import Path

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3


class _Unwanted:
    """An import hook under which pandas and SciPy look as if they were not installed."""

    def find_spec(self, name: str, *_: object) -> None:
        if name in ("pandas", "scipy"):
            raise ModuleNotFoundError(f"sichuan does not load {name}", name=name)


def start_lean() -> None:
    """Skip work that sichuan never needs. Only for processes that sichuan owns.

    Where they are installed, pyarrow imports pandas and Numba imports SciPy, and NumPy's linear
    algebra starts a thread for every core. Together that is about half a second.
    """
    sys.meta_path.insert(0, _Unwanted())
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # imports and levels make many objects, and few cycles
    # Both allocators would hand each batch's megabytes back to the system, and fault them in again.
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "2000")
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 64 << 20)


def reveal_libraries() -> None:
    """Take the import hook away, before a user's own code runs."""
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, _Unwanted)]


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may use, within a container's CPU limit."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((cgroup / f).read_text() for f in files).split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores
