"""Choose a kernel for a transpose, by rule, and say why. Nothing here needs a GPU."""

import operator
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from cornerturn.errors import LaunchError
from cornerturn.permute import direct
from cornerturn.permute.cutting import best_tiling
from cornerturn.permute.layout import WIDEST, Layout, dense_strides, normal_axes, simplify
from cornerturn.permute.tiles import as_matrices
from cornerturn.source.kernel import Call

LONG_ROW = 256  # bytes
FULL_ENOUGH = 0.7  # of a tile


@dataclass(frozen=True, repr=False)
class Plan:
    """What a transpose comes down to, the kernel that will do it, and why."""

    layout: Layout
    call: Call
    reason: str

    @property
    def kernel(self) -> str:
        """The name of a file in kernels/permute/."""
        return self.call.kernel.name.partition("<")[0]

    @property
    def width(self) -> int:
        """The bytes that move as one element."""
        return self.layout.width

    @property
    def shape(self) -> tuple[int, ...]:
        """The input's shape, once axes have been dropped and merged."""
        return tuple(self.layout.axes[k].size for k in self._input_order())

    @property
    def axes(self) -> tuple[int, ...]:
        order = self._input_order()
        return tuple(order.index(k) for k in reversed(range(len(order))))

    def _input_order(self) -> list[int]:
        axes = self.layout.axes
        return sorted(range(len(axes)), key=lambda k: -abs(axes[k].source))

    def __repr__(self) -> str:
        blocks, threads = self.call.launch.blocks, self.call.launch.threads
        lines = {
            "simplified": f"shape {self.shape}, axes {self.axes}, {self.width}-byte elements",
            "kernel": f"{self.kernel}.cu",
            "because": self.reason,
            "launch": f"{blocks:,} block{'s' * (blocks != 1)} of {threads} threads",
        }
        return "\n".join(
            textwrap.fill(f"{name:12}{text}", 80, subsequent_indent=" " * 12)
            for name, text in lines.items()
        )


def choose(layout: Layout) -> Plan:
    """The first rule that applies wins."""
    if layout.nbytes <= layout.width:
        return Plan(layout, direct.gather(layout), "there is at most one element to move")
    if not layout.input_run():
        return Plan(layout, direct.gather(layout), "no axis of the input is contiguous")

    last = layout.axes[0]
    row_bytes = last.size * layout.width
    long_rows = row_bytes >= (LONG_ROW if len(layout.axes) > 1 else WIDEST)
    if last.source == layout.width and long_rows:
        rows = f"rows of {row_bytes:,} bytes move whole"
        if layout.width == WIDEST:
            return Plan(layout, direct.gather(layout), f"{rows}, and are aligned")
        return Plan(layout, direct.splice(layout), f"{rows}, but are not aligned")

    matrices = as_matrices(layout)
    if matrices and matrices.whole_sectors and matrices.fullness >= FULL_ENOUGH:
        tile = " x ".join(map(str, matrices.tile))
        return Plan(layout, matrices.call(), f"the rows are aligned, and fill tiles of {tile}")

    if tiling := best_tiling(layout):
        return Plan(layout, tiling.call(), f"the rows are short or not aligned: {tiling}")
    return Plan(layout, direct.gather(layout), "no tile fits")


def plan(
    shape: Sequence[int], axes: Iterable[int] | None = None, dtype: DTypeLike = "float32"
) -> Plan:
    """The plan for transposing a fresh C-contiguous array. Print it to read it."""
    try:
        sides = [operator.index(side) for side in shape]
    except TypeError:
        raise LaunchError(f"A shape is a sequence of whole numbers; got {shape!r}.") from None
    if any(side < 0 for side in sides):
        raise LaunchError(f"A shape has no negative sides; got {shape!r}.")
    itemsize = element_size(dtype)
    order = normal_axes(axes, len(sides))
    return choose(simplify(sides, dense_strides(sides, itemsize), order, itemsize, 0, 0))


def element_size(dtype: DTypeLike) -> int:
    try:
        dtype = np.dtype(dtype)
    except TypeError:
        raise LaunchError(f"{dtype!r} is not a NumPy type.") from None
    if dtype.hasobject or not dtype.itemsize:
        raise LaunchError(f"Elements of type {dtype} are not plain bytes, so they cannot be moved.")
    return dtype.itemsize
