"""Arrays for kernels to fill, and Arrow columns that share their memory."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from sichuan.core.native.jit import Struct

T = TypeVar("T")

_per_thread = threading.local()


def scratch(count: int, dtype: DTypeLike, zeroed: bool = False) -> NDArray[Any]:
    """An array from Arrow's pool, which reuses pages where NumPy would fault in fresh ones."""
    memory = np.frombuffer(pa.allocate_buffer(count * np.dtype(dtype).itemsize), np.uint8)
    if zeroed:
        memory[:] = 0
    return memory.view(dtype)


def record_type(**fields: Any) -> np.dtype[np.void]:
    """A record type. A field is a type, or a type and the shape of an array of it."""
    return np.dtype(list(fields.items()), align=True)


def blank(dtype: np.dtype[np.void]) -> Struct:
    """One record of zeros. The system supplies its pages only as they are touched."""
    return np.zeros(1, dtype)[0]


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Make an array read-only. Some of Arrow's are and some not, and Numba compiles for each."""
    array.flags.writeable = False
    return array


def workspace(dtype: np.dtype[np.void]) -> Struct:
    """This thread's record of a type, kept so that its pages are faulted in only once."""
    records: dict[Any, Struct] = vars(_per_thread)
    if dtype not in records:
        records[dtype] = blank(dtype)
    return records[dtype]


def kept(make: Callable[[], T]) -> T:
    """This thread's value from a function, which goes when its records do."""
    values: dict[Any, T] = vars(_per_thread)
    if make not in values:
        values[make] = make()
    return values[make]


def drop_workspaces() -> None:
    """Give this thread fresh records from now on."""
    vars(_per_thread).clear()


def validity(present: NDArray[np.bool_]) -> pa.Buffer | None:
    """Arrow's bitmap of the values that are not null, or None if all are present."""
    return None if present.all() else pa.py_buffer(np.packbits(present, bitorder="little"))


def column(values: NDArray[Any], valid: pa.Buffer | None) -> pa.Array:
    """An Arrow array on the same memory. `valid` comes from `validity`."""
    arrow_type = pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(arrow_type, len(values), [valid, pa.py_buffer(values)])
