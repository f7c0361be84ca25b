"""The process on its machine: a quick start, the allocator, and the cores that it may use."""

import ctypes
import gc
import math
import os
import sys
from contextlib import suppress
from pathlib import Path

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3
_QUOTA_FILES = ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]  # cgroups 2 and 1


class _PandasHider:
    """An import hook under which pandas looks as if it were not installed."""

    has_refused = False

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            self.has_refused = True
            raise ModuleNotFoundError("sichuan does not load pandas", name=name)


_hider = _PandasHider()


def start_lean() -> None:
    """Skip work that sichuan never needs. Only for processes that sichuan owns.

    Where pandas is installed, pyarrow imports it, and NumPy's linear algebra starts a thread for
    every core. Together that is about a third of a second.
    """
    if _hider not in sys.meta_path:
        sys.meta_path.insert(0, _hider)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.pop("NUMBA_DISABLE_JIT", None)  # it is meant for some other program
    gc.set_threshold(100_000)  # imports and levels make many objects, and few cycles
    # Both allocators would hand each batch's megabytes back to the system, and fault them in again.
    os.environ.setdefault("MIMALLOC_PURGE_DELAY", "2000")
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_MMAP_THRESHOLD, 32 << 20)
        mallopt(_TRIM_THRESHOLD, 64 << 20)


def reveal_libraries() -> None:
    """Undo the import hook, and what it has led pyarrow to believe, before a user's code runs."""
    if _hider not in sys.meta_path:
        return
    sys.meta_path.remove(_hider)
    if _hider.has_refused:
        import pyarrow as pa

        with suppress(ImportError):
            pa.table({}).to_pandas()  # which makes pyarrow look for pandas again


def usable_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that this process may use, within a container's CPU limit."""
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    for files in _QUOTA_FILES:
        with suppress(OSError, ValueError):
            numbers = " ".join((cgroup / name).read_text() for name in files)
            quota, period = map(int, numbers.split())
            if quota > 0:
                cores = min(cores, math.ceil(quota / period))
    return cores
