"""How the model holds numbers: a register is one NumPy array, with an element for each thread.

The array has the shape (blocks, threads), or broadcasts to it: `threadIdx.x` is one row,
`blockIdx.x` one column, and a constant a single cell.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cornerturn.costs import Lanes

EVERY_LANE: Lanes = np.ones((1, 1), bool)

TYPES: dict[str, np.dtype[Any]] = {
    "pred": np.dtype(bool),
    "bf16": np.dtype("u2"),  # NumPy has no such types, so the model holds their bits
    "f16x2": np.dtype("u4"),
    "bf16x2": np.dtype("u4"),
    **{f"{ptx}{8 * n}": np.dtype(f"{k}{n}") for ptx, k in ("bu", "uu", "si") for n in (1, 2, 4, 8)},
    **{f"f{8 * n}": np.dtype(f"f{n}") for n in (2, 4, 8)},
}


class Operation(NamedTuple):
    """The types in which to read an instruction's sources, and the function of them."""

    sources: list[np.dtype[Any]]
    function: Callable[..., Lanes]
    effort: int = 1  # for each lane, in additions


def take_mod(mods: set[str], *choices: str) -> str:
    """Which of `choices` an instruction has, if any. It is then crossed off."""
    chosen = next((choice for choice in choices if choice in mods), "")
    mods.discard(chosen)
    return chosen


def unsigned(size: int) -> np.dtype[Any]:
    return np.dtype(f"u{size}")


def reinterpret(value: Lanes, dtype: np.dtype[Any]) -> Lanes:
    """The same bits as another type: cut if that is narrower, extended if it is wider."""
    if value.dtype == dtype:
        return value
    if value.itemsize == dtype.itemsize and dtype.kind != "b":
        return value.view(dtype)
    whole = value.view(unsigned(value.itemsize)) if value.dtype.kind == "f" else value
    return whole.astype(dtype if dtype.kind == "b" else unsigned(dtype.itemsize)).view(dtype)


@functools.cache
def immediate(text: str, dtype: np.dtype[Any]) -> Lanes:
    """A number written in PTX: decimal, hex, or a float's bits after `0f` or `0d`."""
    if text[:2] in ("0f", "0F", "0d", "0D"):
        bits = int(text[2:], 16)
        if dtype.kind == "f" and dtype.itemsize != (size := len(text[2:]) // 2):
            return np.full((1, 1), bits, unsigned(size)).view(f"f{size}").astype(dtype)
    elif "." in text and dtype.kind == "f":
        return np.full((1, 1), float(text), dtype)
    else:
        bits = int(text.rstrip("U"), 0)
    return reinterpret(np.full((1, 1), bits % 2**64, np.uint64), dtype)
