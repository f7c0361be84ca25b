"""Single instructions that Numba has no name for: bit counts, raw pointers and the clock.

Kernels keep every mask in a signed 64-bit word, because Numba turns a mix of signed and unsigned
words into floats.
"""

import time
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# Widens a stored number to a signed word. Arithmetic on a small unsigned one would be unsigned.
signed: Callable[[Any], int] = cast(Any, np.int64)

WORD = ir.IntType(64)
# On macOS, CLOCK_MONOTONIC counts whole microseconds.
_CLOCK = getattr(time, "CLOCK_UPTIME_RAW", time.CLOCK_MONOTONIC)


def instruction(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Turn `emit(builder, *values)` into a function for kernels, with up to three parameters."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            value = emit(builder, *values)
            if isinstance(value, tuple):
                return context.make_tuple(builder, result, value)
            return context.get_dummy_value() if value is None else value

        typed = result(*parameters), generate
        # Numba reads the number of parameters from the function itself.
        typers: list[Any] = [
            lambda _: typed,
            lambda _, a: typed,
            lambda _, a, b: typed,
            lambda _, a, b, c: typed,
        ]
        typer = typers[len(parameters)]
        typer.__name__, typer.__doc__ = emit.__name__, emit.__doc__
        return intrinsic(typer)

    return decorate


@instruction(types.int64, types.int64)
def lowest_bit(builder: Any, mask: Any) -> Any:
    """The index of the lowest set bit, or 64."""
    return builder.cttz(mask, cgutils.false_bit)


@instruction(types.int64, types.int64)
def bit_length(builder: Any, mask: Any) -> Any:
    return builder.sub(WORD(64), builder.ctlz(mask, cgutils.false_bit))


@instruction(types.int64, types.int64)
def bit_count(builder: Any, mask: Any) -> Any:
    return builder.ctpop(mask)


@instruction(types.int64, types.int64, types.int64)
def shift_right(builder: Any, mask: Any, count: Any) -> Any:
    """`mask >> count`, filled with zeros."""
    return builder.lshr(mask, count)


@instruction(types.int64, types.int64, types.int64)
def wrapping_add(builder: Any, left: Any, right: Any) -> Any:
    """Numba's own `+` and `*` promise the compiler that they never overflow."""
    return builder.add(left, right)


@instruction(types.int64, types.int64, types.int64)
def wrapping_multiply(builder: Any, left: Any, right: Any) -> Any:
    return builder.mul(left, right)


@instruction(types.void, types.CPointer(types.uint8), types.int64)
def prefetch(builder: Any, cells: Any, index: Any) -> None:
    """Start loading `cells[index]` into the cache. An address that is not there is ignored."""
    flag = ir.IntType(32)
    signature = ir.FunctionType(ir.VoidType(), [cells.type, flag, flag, flag])
    fetch = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    for_reading, every_cache_level, as_data = flag(0), flag(3), flag(1)
    builder.call(fetch, [builder.gep(cells, [index]), for_reading, every_cache_level, as_data])


@instruction(types.CPointer(types.uint8), types.CPointer(types.int64))
def as_bytes(builder: Any, address: Any) -> Any:
    return builder.bitcast(address, ir.IntType(8).as_pointer())


@instruction(types.int64, types.CPointer(types.int64))
def load_shared(builder: Any, address: Any) -> Any:
    """A word that another thread may change, read anew every time."""
    return builder.load_atomic(address, "monotonic", 8, typ=WORD)


@instruction(types.CPointer(types.int64), types.CPointer(types.uint8))
def as_words(builder: Any, address: Any) -> Any:
    """The same memory, eight bytes at a time. It must be aligned for that."""
    return builder.bitcast(address, WORD.as_pointer())


@instruction(types.int64)
def clock_ns(builder: Any) -> Any:
    timespec = cgutils.alloca_once(builder, WORD, size=2)
    signature = ir.FunctionType(ir.IntType(32), [ir.IntType(32), WORD.as_pointer()])
    read = cgutils.get_or_insert_function(builder.module, signature, "clock_gettime")
    builder.call(read, [ir.IntType(32)(_CLOCK), timespec])
    seconds, nanoseconds = (builder.load(builder.gep(timespec, [WORD(i)])) for i in (0, 1))
    return builder.add(builder.mul(seconds, WORD(10**9)), nanoseconds)


@intrinsic
def pointer(_: Any, array: Any, index: Any) -> Any:
    """A raw pointer to `array[index]`. Its own indexing skips the test for negative indices."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        return builder.gep(data, [values[1]])

    return types.CPointer(array.dtype)(array, types.int64), generate
