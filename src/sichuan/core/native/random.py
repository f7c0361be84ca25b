"""Random numbers that are the same on every machine and with every NumPy: SplitMix64."""

from sichuan.core.native.intrinsics import shift_right, wrapping_add, wrapping_multiply
from sichuan.core.native.jit import Struct, inline

_GOLDEN = 0x9E3779B97F4A7C15 - (1 << 64)
_FIRST = 0xBF58476D1CE4E5B9 - (1 << 64)
_SECOND = 0x94D049BB133111EB - (1 << 64)


@inline
def mix(seed: int, value: int) -> int:
    """64 random-looking bits that depend on nothing but the two numbers."""
    word = wrapping_add(seed, wrapping_multiply(wrapping_add(value, 1), _GOLDEN))
    word = wrapping_multiply(word ^ shift_right(word, 30), _FIRST)
    word = wrapping_multiply(word ^ shift_right(word, 27), _SECOND)
    return word ^ shift_right(word, 31)


@inline
def below(holder: Struct, limit: int) -> int:
    """The next number under `limit` from the stream in `holder.random`."""
    holder.random = mix(holder.random, 0)
    return (shift_right(holder.random, 33) * limit) >> 31  # a fraction of 31 bits, times the limit
