"""How the core is compiled: the options, and where the machine code is cached."""

import fcntl
import functools
import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

from sichuan.core.native.linking import StepCompiler

log = logging.getLogger(__name__)

Function = TypeVar("Function", bound=Callable[..., Any])
# A NumPy record of fixed arrays. Compiled code gets it as one pointer, with no reference counts.
Record = Any
Pointer = Any

# Kernels allocate nothing, so they do without Numba's runtime and its atomic reference counts.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def inline(function: Function) -> Function:
    """A named step of a kernel, inlined where it is called."""
    return _inner(function, forceinline=True)


def routine(function: Function) -> Function:
    """A step that is too large, or called from too many places, to be worth inlining."""
    return _inner(function)


def _inner(function: Function, **options: Any) -> Function:
    options |= {"no_cpython_wrapper": True, "pipeline_class": StepCompiler}
    dispatcher = numba.njit(**options, **_OPTIONS)(function)
    resolve = dispatcher.get_call_template

    def widened(arguments: Any, keywords: Any) -> Any:
        """Pass every integer as an int64. Numba would compile again for each width and literal."""
        plain = map(numba.types.unliteral, arguments)
        wide = (numba.int64 if isinstance(a, numba.types.Integer) else a for a in plain)
        return resolve(tuple(wide), keywords)

    dispatcher.get_call_template = widened
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """An entry to compiled code. It releases the GIL and is cached on disk."""
    folder = _cache_folder()
    # Numba reads this setting when a function is decorated. The user's own functions keep theirs.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        compiled = numba.njit(nogil=True, cache=True, **_OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = theirs

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if not compiled.signatures:
            # Workers start together: one compiles, and the others load what it cached.
            with open(folder / f"{function.__name__}.lock", "w") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                with event.install_listener("numba:compile", _notice):
                    _load_or_compile(compiled, tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return cast(Function, call)


def _load_or_compile(compiled: Any, signature: tuple[Any, ...]) -> None:
    try:
        compiled.compile(signature)
    except numba.NumbaError:
        raise
    except Exception:  # a damaged pickle, such as a power cut leaves, may raise anything
        for file in _cache_folder().rglob(f"*.{compiled.__name__}-*.nb?"):
            file.unlink(missing_ok=True)
        compiled.compile(signature)


def cache_key(core: Path) -> str:
    """A digest of every source that may be compiled, since Numba notices changes in one only."""
    names = "board.py", "proofs.py", "results.py", "rules/shifts.py"
    constants = (core.parent / "schemas" / name for name in names)
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for source in [*sorted(core.rglob("*.py")), *constants]:
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


@functools.cache
def _cache_folder() -> Path:
    root = os.environ.get("SICHUAN_CACHE") or platformdirs.user_cache_dir("sichuan")
    folder = Path(root, cache_key(Path(__file__).parents[1]))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        if all(os.access(path, os.W_OK) for path in folder.iterdir()):
            return folder
    # Numba will not read from a folder that it cannot write to.
    _scratch.append(tempfile.TemporaryDirectory(prefix="sichuan-"))
    for file in folder.glob("*/*.nb?"):
        (copy := Path(_scratch[0].name, file.parent.name)).mkdir(exist_ok=True)
        shutil.copyfile(file, copy / file.name)
    return Path(_scratch[0].name)


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Says once why the first run is slow."""

    said = False

    def on_start(self, _: event.Event) -> None:
        if not self.said:
            self.said = True
            if _scratch:
                log.warning("compiling, as every run will; set SICHUAN_CACHE to a writable folder")
            else:
                log.info("compiling for this machine; later runs start at once")

    def on_end(self, _: event.Event) -> None:
        pass


_notice = _CompileNotice()
_scratch: list[tempfile.TemporaryDirectory[str]] = []  # removed when the process ends
