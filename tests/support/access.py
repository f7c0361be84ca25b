"""Folders that cannot be read, even by root."""

import ctypes
import os
from contextlib import contextmanager

_CAPABILITIES_V3 = 0x20080522
_OVERRIDES_ACCESS = 0b110  # CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH


@contextmanager
def locked(folder, mode=0):
    """It holds for this thread, and for those that it starts."""
    before = os.stat(folder).st_mode
    os.chmod(folder, mode)
    try:
        with _as_any_user():
            yield
    finally:
        os.chmod(folder, before)


@contextmanager
def _as_any_user():
    if os.geteuid():
        yield
        return
    libc = ctypes.CDLL(None)
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITIES_V3, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective = sets[0]
    sets[0] &= ~_OVERRIDES_ACCESS
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        libc.capset(header, sets)
