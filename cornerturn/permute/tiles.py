"""The launch of tiles.cu: a batch of matrices whose rows all start on a word boundary."""

import math
from typing import NamedTuple

from cornerturn.costs import SECTOR
from cornerturn.permute.layout import WIDEST, Axis, Layout, count, grow_sides
from cornerturn.permute.packing import (
    ELEMENT,
    INDEX_LIMIT,
    call,
    few_axes,
    grid,
    ints,
)
from cornerturn.source.book import library_constant
from cornerturn.source.expressions import ceil_div
from cornerturn.source.kernel import Call


class Matrices(NamedTuple):
    """A layout seen as a batch of matrices, each side of which may be several axes."""

    layout: Layout
    rows: list[Axis]
    cols: list[Axis]
    batch: list[Axis]

    @property
    def squares(self) -> tuple[int, int]:
        """Down and across a tile. Each is one thread's."""
        file, width = "permute/tiles.cu", self.layout.width
        return library_constant(file, "DOWN", width), library_constant(file, "ACROSS", width)

    @property
    def tile(self) -> tuple[int, int]:
        (down, across), per_word = self.squares, WIDEST // self.layout.width
        return down * per_word, across * per_word

    @property
    def grid(self) -> tuple[int, int]:
        return ceil_div(count(self.rows), self.tile[0]), ceil_div(count(self.cols), self.tile[1])

    @property
    def fullness(self) -> float:
        """The share of the tiles' cells that hold an element."""
        (down, across), (rows, cols) = self.grid, self.tile
        return count(self.rows) * count(self.cols) / (down * rows * across * cols)

    @property
    def whole_sectors(self) -> bool:
        row_bytes = count(self.rows) * self.layout.width
        return row_bytes % SECTOR == self.layout.out_skew == 0

    def call(self) -> Call:
        width, (down, across) = self.layout.width, self.grid

        def in_elements(axes: list[Axis]) -> list[Axis]:
            return [Axis(size, source // width, target // width) for size, source, target in axes]

        blocks, places = grid(down, across, in_elements(self.batch))
        parameters = [
            ints(count(self.rows), count(self.cols)),
            few_axes(in_elements(self.rows)),
            few_axes(in_elements(self.cols)),
            places,
        ]
        threads = math.prod(self.squares)
        return call("tiles", ELEMENT[width], blocks, threads, 0, b"".join(parameters))


def as_matrices(layout: Layout) -> Matrices | None:
    """The matrices, if every square that a thread turns is made of aligned words."""
    row, col = layout.axes[0], layout.input_run()[0]
    starts = [axis.source for axis in layout.axes if axis != col]
    starts += [layout.in_skew, layout.out_skew, row.size * layout.width, col.size * layout.width]
    if (
        row == col
        or any(start % WIDEST for start in starts)
        or max(row.size, col.size) >= INDEX_LIMIT
    ):
        return None
    rows, cols = grow_sides(layout, [row], [col], set())
    return Matrices(layout, rows, cols, [axis for axis in layout.axes if axis not in rows + cols])
