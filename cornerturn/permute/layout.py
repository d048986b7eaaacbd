"""Reduce a transpose to the fewest axes and the widest elements that move the same bytes."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from cornerturn.errors import LaunchError

WIDEST = 16  # bytes in a thread's widest access
MAX_BYTES = 1 << 40
MOST_AXES = 6  # in a side of a matrix, and held whole by a tile: the kernels have room for both
_ONLY_INT = frozenset([int])
_LONGEST_SIDE = 1 << 24


class Axis(NamedTuple):
    """One axis, and the bytes that a step along it moves in the input and in the output."""

    size: int
    source: int
    target: int


class Layout(NamedTuple):
    """A transpose with nothing left to simplify."""

    axes: tuple[Axis, ...]  # the output's fastest first
    width: int  # bytes in an element
    in_skew: int  # bytes from a sector boundary to the first element
    out_skew: int

    @property
    def nbytes(self) -> int:
        return count(self.axes) * self.width

    @property
    def extent(self) -> tuple[int, int]:
        """The input's lowest byte and the one past its highest, from its first element."""
        reaches = [(axis.size - 1) * axis.source for axis in self.axes]
        return sum(r for r in reaches if r < 0), sum(r for r in reaches if r > 0) + self.width

    def input_run(self) -> list[Axis]:
        """The axes that walk consecutive elements of the input, fastest first."""
        by_stride = {axis.source: axis for axis in self.axes}
        run, stride = [], self.width
        while stride in by_stride:
            run.append(by_stride.pop(stride))
            stride *= run[-1].size
        return run


def count(axes: Iterable[Axis]) -> int:
    return math.prod(axis.size for axis in axes)


def locate(axes: Iterable[Axis], index: Any) -> tuple[Any, Any]:
    """The two offsets of a flat index, or an array of them, as the kernels' `locate` finds them."""
    source = target = 0 * index
    for axis in axes:
        index, digit = divmod(index, axis.size)
        source, target = source + digit * axis.source, target + digit * axis.target
    return source, target


def as_axes(axes: Any) -> tuple[int, ...] | None:
    """`axes` as a tuple of ints, whatever kind of sequence and integer it came in."""
    if axes is None or (type(axes) is tuple and _ONLY_INT.issuperset(map(type, axes))):
        return axes
    try:
        given = tuple(axes) if np.iterable(axes) else (axes,)
        if bool not in map(type, given):
            return tuple(map(operator.index, given))
    except TypeError:
        pass
    raise LaunchError(f"axes must be whole numbers, or None; got {axes!r}.")


def normal_axes(axes: Iterable[int] | None, rank: int) -> tuple[int, ...]:
    """NumPy's rules: None reverses the axes, and a negative axis counts from the end."""
    given = as_axes(axes)
    if given is None:
        return tuple(reversed(range(rank)))
    order = tuple(axis + rank if axis < 0 else axis for axis in given)
    if sorted(order) != list(range(rank)):
        raise LaunchError(f"axes must name each of the array's {rank} axes once; got {given}.")
    return order


def dense_strides(shape: Sequence[int], itemsize: int) -> tuple[int, ...]:
    return tuple(math.prod(shape[k + 1 :]) * itemsize for k in range(len(shape)))


def simplify(
    shape: Sequence[int],
    strides: Sequence[int],
    order: Sequence[int],
    itemsize: int,
    in_skew: int,
    out_skew: int,
) -> Layout:
    """Drop axes of size 1, merge those that stay neighbours, and widen the element."""
    # An element is one more axis, of bytes, so it merges with its neighbours like any other.
    merged = [Axis(itemsize, 1, 1)]
    for k in reversed(order):
        inner = merged[-1]
        if strides[k] == inner.size * inner.source:
            merged[-1] = inner._replace(size=inner.size * shape[k])
        elif shape[k] != 1:
            merged.append(Axis(shape[k], strides[k], inner.size * inner.target))
    if count(merged) > MAX_BYTES:
        raise LaunchError(f"The array has {count(merged):,} bytes; the limit is {MAX_BYTES:,}.")

    row, *rest = merged
    width = math.gcd(WIDEST, row.size, in_skew, out_skew, *(axis.source for axis in rest))
    kept = [Axis(row.size // width, width, width)] if row.size != width else []
    return Layout((*kept, *rest), width, in_skew, out_skew)


def grow_sides(
    layout: Layout, row: list[Axis], col: list[Axis], taken: set[Axis], favour_rows: bool = False
) -> tuple[list[Axis], list[Axis]]:
    """Lengthen a matrix's sides with the axes that continue them, the shorter side first.

    The rows' axes are neighbours in the output and the columns' in the input, so that each side
    can be counted with one index.
    """
    rows, cols = [*row], [*col]
    free = set(layout.axes) - {*taken, *rows, *cols}
    sides = [(rows, list(layout.axes)), (cols, layout.input_run())]
    while offers := [
        (side, chain[at])
        for side, chain in sides
        if 0 < len(side) < MOST_AXES
        and (at := chain.index(side[-1]) + 1) < len(chain)
        and chain[at] in free
        and count(side) * chain[at].size < _LONGEST_SIDE
    ]:
        side, axis = offers[0] if favour_rows else min(offers, key=lambda offer: count(offer[0]))
        side.append(axis)
        free.remove(axis)
    return rows, cols
