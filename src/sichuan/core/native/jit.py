"""How the core is compiled: a decorator for kernels, and two for their steps."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy.ma  # noqa: F401  (Numba would load it on first use, which fails in two threads at once)

from sichuan.core.native.cache import KernelCache
from sichuan.core.native.linking import StepCompiler
from sichuan.schemas.errors import UsageError

if numba.config.DISABLE_JIT:
    raise UsageError("sichuan's core runs only as machine code; unset NUMBA_DISABLE_JIT")

Function = TypeVar("Function", bound=Callable[..., Any])
# A NumPy record of fixed arrays. Compiled code gets it as one pointer, with no reference counts.
Struct = Any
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
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    cache = compiled._cache = KernelCache(function)  # in the place of `cache=True`

    def entry_for(arguments: tuple[Any, ...]) -> Callable[..., Any]:
        with cache.locked():
            return compiled.compile(tuple(map(numba.typeof, arguments)))

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if not compiled.overloads:
            entry_for(arguments)
        return compiled(*arguments)

    call.entry_for = entry_for  # type: ignore[attr-defined]
    return cast(Function, call)


def bound(function: Any, *arguments: Any) -> Callable[[], Any]:
    """A kernel with arguments that are kept. Their types are worked out at the first call only."""
    entry = functools.cache(lambda: function.entry_for(arguments))
    return lambda: entry()(*arguments)
