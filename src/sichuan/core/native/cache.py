"""The kernels' machine code on disk, in a folder for each version of the core.

Numba's own cache notices a change only in a kernel's own file, keeps a copy for each install, and
will not read a folder that it cannot write to.
"""

import fcntl
import functools
import hashlib
import logging
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, Self

import numba
import platformdirs
from numba.core import caching

import sichuan.schemas

log = logging.getLogger(__name__)

_KEY_DIGITS = 16
_UNUSED_SECONDS = 30 * 24 * 3600
_CONSTANTS = "board.py", "proofs.py", "results.py", "rules/shifts.py"  # those of `schemas/`


def cache_key(core: Path, schemas: Path) -> str:
    """A digest of every source that may be compiled."""
    constants = (schemas / name for name in _CONSTANTS)
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in [*sorted(core.rglob("*.py")), *constants]:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:_KEY_DIGITS]


@functools.cache
def _folder() -> Path:
    root = os.environ.get("SICHUAN_CACHE") or _usual_root()
    return Path(root, cache_key(Path(__file__).parents[1], Path(sichuan.schemas.__file__).parent))


def _usual_root() -> str:
    """A container may run as a user who has no home at all."""
    has_home = os.path.expanduser("~") != "~"
    return platformdirs.user_cache_dir("sichuan") if has_home else "/.cache/sichuan"


@functools.cache
def _remove_unused_versions() -> None:
    """Every use of a kernel opens its lock for writing, so the newest lock tells the last use."""
    for other in _folder().parent.glob("[0-9a-f]" * _KEY_DIGITS):
        with suppress(OSError):
            uses = [lock.stat().st_mtime for lock in other.glob("*.lock")]
            if other != _folder() and uses and max(uses) < time.time() - _UNUSED_SECONDS:
                shutil.rmtree(other)


@functools.cache
def _say_once(level: int, message: str) -> None:
    log.log(level, message)


class _Locator:
    """Tells Numba where a kernel's files are."""

    @classmethod
    def from_function(cls, *_: object) -> Self:
        return cls()

    def get_cache_path(self) -> str:
        return str(_folder())

    def ensure_cache_path(self) -> None:
        _folder().mkdir(parents=True, exist_ok=True)

    def get_source_stamp(self) -> str:
        return _folder().name

    def get_disambiguator(self) -> str:
        return "kernel"


class _Files(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Numba's way to store compiled code, in our folder."""

    _locator_classes = (_Locator,)


class KernelCache(caching.FunctionCache):  # type: ignore[misc]
    """The cache of one kernel. Whatever is wrong with it costs a compile, and nothing more."""

    _impl_class = _Files

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Workers start together: one compiles, and the others load what it cached."""
        with ExitStack() as stack:
            with suppress(OSError):  # the folder is read-only, or its file system has no locks
                _folder().mkdir(parents=True, exist_ok=True)
                lock = stack.enter_context((_folder() / f"{self._py_func.__name__}.lock").open("w"))
                fcntl.flock(lock, fcntl.LOCK_EX)
            _remove_unused_versions()
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import all that it can compile, SciPy included. No kernel needs it."""
        try:
            found = self._load_overload(signature, context)
        except Exception:  # a damaged pickle, such as a power cut leaves, may raise anything
            found = None
            with suppress(OSError):
                self.flush()
        if found is None:
            self._explain_the_wait()
            context.refresh()
        return found

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # A damaged index that cannot be written again raises here as it did on loading.
        with suppress(Exception):
            super().save_overload(signature, compiled)

    def _explain_the_wait(self) -> None:
        if os.access(_folder(), os.W_OK):
            _say_once(logging.INFO, "compiling what this run needs; it is kept for later runs")
        else:
            advice = "set SICHUAN_CACHE to a writable folder"
            _say_once(logging.WARNING, f"compiling, as every run will; {advice}")
