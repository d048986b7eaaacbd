"""Choose slide.cu's tile: list the ways to cut the array, and take the one that wastes least."""

import itertools
import math
from collections.abc import Iterator

from cornerturn.costs import SECTOR, WARP
from cornerturn.permute.layout import MOST_AXES, WIDEST, Axis, Layout, count, grow_sides
from cornerturn.permute.packing import INDEX_LIMIT
from cornerturn.permute.slide import LINE, Frame, Reading, Tiling
from cornerturn.source.expressions import ceil_div

TILE_BYTES = (4096, 12288, 16384, 20480, 24576, 32768)
RUN_BYTES = (128, 256, 512, 1024)
MAX_SHARED = 48 * 1024  # every GPU gives a block this much
MAX_WARPS = 16
_BURST = 512  # bytes: runs that are multiples of this are a little faster still


def frames(layout: Layout) -> Iterator[Frame]:
    """Every choice of how many axes a tile holds whole, on each side."""

    def beginnings(chain: list[Axis]) -> list[tuple[list[Axis], list[Axis]]]:
        splits = [(chain[:k], chain[k : k + 1]) for k in range(min(len(chain), MOST_AXES) + 1)]
        return [split for split in splits if count(split[0]) * layout.width <= max(TILE_BYTES)]

    sides = itertools.product(beginnings(layout.input_run()), beginnings(list(layout.axes)))
    for (in_whole, col), (out_whole, row) in sides:
        whole = {*in_whole, *out_whole}
        if {*col} & whole or count(whole) * layout.width > max(TILE_BYTES):
            continue
        if row == col:
            yield Frame(layout, in_whole, out_whole, row, [], skinny=True)
        if row == col or {*row} & whole:  # do without a row window, if whole runs are long enough
            if not row or count(out_whole) * layout.width < LINE:
                continue
            row = []
        even, tall = (grow_sides(layout, row, col, whole, favour) for favour in (False, True))
        for rows, cols in [even] if even == tall else [even, tall]:
            if max(count(rows), count(cols)) * count(whole) < INDEX_LIMIT:
                yield Frame(layout, in_whole, out_whole, rows, cols, skinny=False)


def _window(size: int, wanted: int, step_bytes: int, boundary: int) -> int:
    """About `wanted` indices: equal shares of `size`, that end on a `boundary` if they can."""
    wanted = max(wanted, 1)
    if size <= wanted * 5 // 4:
        return size
    units = (
        each // math.gcd(each, step_bytes) for each in (boundary, min(boundary, LINE), SECTOR, 1)
    )
    unit = next(unit for unit in units if unit <= wanted)
    windows = ceil_div(size, wanted // unit * unit)
    return ceil_div(size, windows * unit) * unit


def tilings(frame: Frame) -> Iterator[Tiling]:
    """The tiles worth trying in one frame."""
    core = frame.in_bytes * count(frame.in_run_axes)
    height, breadth = count(frame.rows), count(frame.cols)
    windows: dict[tuple[int, int], None] = {}
    for tile_bytes, run_bytes in itertools.product(TILE_BYTES, RUN_BYTES):
        cells = tile_bytes // core
        rows = _window(height, min(run_bytes // frame.out_bytes, cells), frame.out_bytes, _BURST)
        cols = _window(breadth, cells // rows, frame.in_bytes, max(frame.in_alignment, SECTOR))
        if cols == breadth:
            rows = _window(height, cells // cols, frame.out_bytes, _BURST)
        windows[rows, cols] = None
    for rows, cols in windows:
        sliding = Tiling(frame, rows, cols, slides=True)
        both = [sliding, Tiling(frame, rows, cols, slides=False)] if sliding.halo else [sliding]
        for tiling in both:
            fits = tiling.shared <= MAX_SHARED and tiling.warps <= MAX_WARPS
            if fits and tiling.halo <= rows and tiling.blocks < INDEX_LIMIT:
                yield tiling


def _waste(tiling: Tiling, reading: Reading) -> float:
    """Roughly the time that a tiling adds to a copy's.

    The weights were fitted to timings of many tilings of random cases on an H100.
    """
    layout = tiling.frame.layout
    useful, per_word = layout.nbytes / tiling.blocks, WIDEST // layout.width
    torn = (1 / tiling.down if tiling.halo else 1) if tiling.slack else 0
    read_stretch, write_stretch = tiling.stretches
    most, last = tiling.lines
    reach = (most + (last - most) / tiling.down) * LINE * tiling.out_runs  # idle lanes included
    work = 0.004 * reading.wavefronts + (0.007 * per_word * reach + 2 * tiling.table_size) / useful
    return (
        0.108 * tiling.words * WIDEST / useful  # halo, covering words and part-filled tiles
        + 6.8 / read_stretch  # DRAM likes long stretches
        + 3.5 / write_stretch
        + 2.5 * torn * per_word / tiling.out_length  # runs that end inside a sector
        + 0.00055 * per_word * max(reading.threads / WARP - 8, 0)  # large blocks wait at barriers
        + work**2  # a little hides behind the memory's time, and a lot does not
    )


def best_tiling(layout: Layout) -> Tiling | None:
    """Conflicts take a while to count, so only tilings that could still win are asked."""
    found = [(_waste(t, t.unhindered), t) for frame in frames(layout) for t in tilings(frame)]
    best, least = None, math.inf
    for bound, tiling in sorted(found, key=lambda pair: pair[0]):
        if bound < least and (waste := _waste(tiling, tiling.reading)) < least:
            best, least = tiling, waste
    return best
