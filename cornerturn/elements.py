"""Element types, in NumPy and in C++, and test data that shows up any misplaced element."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cornerturn.errors import LaunchError

DType = np.dtype[Any]

POISON = 0xA5  # the byte that fills memory which nothing has written

# A transpose does no arithmetic, so float16 can travel as any other two bytes.
_C_NAMES = {
    "float32": "float",
    "float64": "double",
    "float16": "unsigned short",
    "uint8": "unsigned char",
    "int8": "signed char",
    "uint16": "unsigned short",
    "int16": "short",
    "uint32": "unsigned",
    "int32": "int",
    "uint64": "unsigned long long",
    "int64": "long long",
    "complex64": "float2",
    "complex128": "double2",
}


def element_type(dtype: DTypeLike) -> DType:
    try:
        found = np.dtype(dtype)
    except TypeError:
        found = None
    if found is None or found.name not in _C_NAMES or not found.isnative:
        raise LaunchError(f"{dtype} is not an element type. Choose from {', '.join(_C_NAMES)}.")
    return found


def c_name(dtype: DType) -> str:
    """A C++ type that can carry such an element."""
    return _C_NAMES[dtype.name]


def arithmetic_name(dtype: DType) -> str:
    """The C++ type that means the same."""
    own = {"float16": "__half", "bfloat16": "__nv_bfloat16", "bool": "bool"}
    return own.get(dtype.name) or c_name(element_type(dtype))


def filled(shape: int | tuple[int, ...], byte: int, dtype: DType) -> NDArray[Any]:
    """An array in which every byte is `byte`."""
    array = np.empty(shape, dtype)
    array.view(np.uint8).fill(byte)
    return array


def scrambled(index: NDArray[Any], dtype: DType) -> NDArray[Any]:
    """The test element for each index, on the CPU or on the GPU, as `index` is.

    Every bit varies, so a lost bit shows. Floats are ordinary finite numbers.
    """
    word = np.dtype(f"u{min(dtype.itemsize // (2 if dtype.kind == 'c' else 1), 8)}")
    parts, bits = dtype.itemsize // word.itemsize, 8 * word.itemsize
    mixed = (index.astype(np.uint64)[..., None] * np.uint64(parts)).repeat(parts, -1)
    mixed[..., -1] += np.uint64(parts)
    for multiplier in (0x9E3779B97F4A7C15, 0xD1342543DE82EF95):
        mixed *= np.uint64(multiplier)
        mixed ^= mixed >> np.uint64(32)
    words = (mixed >> np.uint64(64 - bits)).astype(word)
    if dtype.kind in "fc":  # the exponent starts 01: neither infinite nor tiny
        words = words & ~word.type(1 << bits - 2) | word.type(1 << bits - 3)
    return words.view(dtype)[..., 0]


def same_bits(a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """Element by element. `==` would call a NaN different from itself, and -0 the same as 0."""
    word = math.gcd(a.itemsize, 8)
    left, right = (
        (x if x.flags.c_contiguous else x.copy()).ravel().view(f"u{word}") for x in (a, b)
    )
    return (left == right).reshape(*a.shape, a.itemsize // word).all(-1)
