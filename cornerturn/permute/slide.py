"""The launch of slide.cu, for one way of cutting an array into tiles.

A tile holds the fastest few axes of the input and of the output whole, and a window of the
next axis on each side: `cols` in the input and `rows` in the output. In a skinny array those
are one axis, which is then called `rows`.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cornerturn.costs import SECTOR, WARP, wavefronts_each
from cornerturn.permute.layout import WIDEST, Axis, Layout, count, locate
from cornerturn.permute.packing import (
    ELEMENT,
    call,
    divisor,
    few_axes,
    grid,
    ints,
    longs,
)
from cornerturn.source.book import library_constant
from cornerturn.source.expressions import ceil_div
from cornerturn.source.kernel import Call

LINE = 128  # bytes that eight lanes write
_TURNS = 6
_SWIZZLES = (0, 5, 6, 7)  # shifts for slide.cu's `swizzled`; 0 is none
_SWIZZLE_COST = 12  # its instructions, as so many wavefronts


class Reading(NamedTuple):
    """How the lanes read the tile."""

    wavefronts: float  # for a warp to gather one word a lane
    spread: int
    threads: int
    swizzle: int


@dataclass(frozen=True)
class Frame:
    """The part that each axis plays. Every list has its fastest axis first."""

    layout: Layout
    in_whole: list[Axis]
    out_whole: list[Axis]
    rows: list[Axis]
    cols: list[Axis]
    skinny: bool

    @cached_property
    def in_run_axes(self) -> list[Axis]:
        """The whole axes that tell one input run from another."""
        return [axis for axis in self.out_whole if axis not in self.in_whole]

    @cached_property
    def out_run_axes(self) -> list[Axis]:
        return [axis for axis in self.in_whole if axis not in self.out_whole]

    @cached_property
    def batch(self) -> list[Axis]:
        used = self.in_whole + self.out_whole + self.rows + self.cols
        return [axis for axis in self.layout.axes if axis not in used]

    @cached_property
    def in_bytes(self) -> int:
        """What one more index of the window adds to an input run."""
        return count(self.in_whole) * self.layout.width

    @cached_property
    def out_bytes(self) -> int:
        return count(self.out_whole) * self.layout.width

    @cached_property
    def in_alignment(self) -> int:
        """The boundary that the input's rows all start on."""
        others = self.in_run_axes + self.batch + ([] if self.skinny else self.rows)
        return math.gcd(LINE, self.layout.in_skew, *(axis.source for axis in others))

    @cached_property
    def out_alignment(self) -> int:
        others = self.out_run_axes + self.batch + self.cols
        return math.gcd(LINE, self.layout.out_skew, *(axis.target for axis in others))


def _joined(length: int, sizes: dict[int, int]) -> int:
    """Lengthen a run by each axis that steps to its end. `sizes` is by the axes' steps."""
    while size := sizes.pop(length, 0):
        length *= size
    return length


class Tiling:
    """A frame with its windows' sizes chosen, and all that follows from them."""

    def __init__(self, frame: Frame, rows: int, cols: int, slides: bool) -> None:
        self.frame, self.rows, self.cols = frame, rows, cols
        width = frame.layout.width
        self.down = ceil_div(count(frame.rows), rows)
        self.across = ceil_div(count(frame.cols), cols)
        self.last_rows = count(frame.rows) - (self.down - 1) * rows
        self.blocks = self.down * self.across * count(frame.batch)

        self.out_runs = count(frame.out_run_axes) * cols
        self.out_length = rows * frame.out_bytes
        self.out_alignment = math.gcd(frame.out_alignment, self.out_length * (self.down > 1))
        self.slack = max(SECTOR - self.out_alignment, 0)  # the farthest that a run slides back
        self.halo = ceil_div(self.slack, frame.out_bytes) if slides and self.down > 1 else 0

        reach = rows + self.halo
        self.in_runs = count(frame.in_run_axes) * (1 if frame.skinny else reach)
        self.in_length = frame.in_bytes * (reach if frame.skinny else cols)
        if frame.skinny:
            cuts = math.gcd(rows, self.halo) * (self.down > 1)
        else:
            cuts = cols * (self.across > 1)
        self.in_alignment = math.gcd(frame.in_alignment, cuts * frame.in_bytes)
        self.pitch = ceil_div(self.in_length + max(WIDEST - self.in_alignment, 0), WIDEST)
        if width == WIDEST:
            self.pitch += self.pitch % 2  # odd, with the kernel's spare word

        per_word = WIDEST // width
        self.words = self.in_runs * self.pitch
        self.tile_words = ceil_div(self.words + self.in_runs // per_word, 8) * 8  # to swizzle in
        self.warps = ceil_div(self.words, library_constant("permute/slide.cu", "LOADS") * WARP)

        # An output run's slowest axis, if it lies along the input runs, only shifts the table.
        self.period, self.period_bytes = count(frame.out_whole) * reach, 0
        if frame.skinny and reach > 1:
            self.period, self.period_bytes = count(frame.out_whole), frame.in_bytes
        elif reach == 1 and frame.out_whole and frame.out_whole[-1] in frame.in_whole:
            self.period, self.period_bytes = count(frame.out_whole[:-1]), frame.out_whole[-1].source
        self.table_size = self.period + per_word + 2  # a lane reads on past its own phase
        self.shared = (
            WIDEST * (self.tile_words + self.in_runs + self.out_runs) + 2 * self.table_size
        )

    def __str__(self) -> str:
        return (
            f"a tile reads {self.in_runs} x {self.in_length:,} bytes, and writes "
            f"{self.out_runs} x {self.out_length:,}{', slid to whole sectors' * bool(self.halo)}"
        )

    @property
    def lines(self) -> tuple[int, int]:
        """The 128-byte pieces of an output run: in most windows, and in the last."""
        in_step = self.halo and self.out_length % SECTOR == 0  # both ends slide equally far
        most = self.out_length + (0 if in_step else self.slack)
        return ceil_div(most, LINE), ceil_div(
            self.last_rows * self.frame.out_bytes + self.slack, LINE
        )

    @property
    def stretches(self) -> tuple[int, int]:
        """The bytes read, and written, without a gap: a run, and all that adjoin it."""
        frame = self.frame
        window = [] if frame.skinny else frame.rows[:1]
        reads = {axis.source: axis.size for axis in frame.in_run_axes}
        reads |= {axis.source: min(axis.size, self.rows) for axis in window}
        writes = {axis.target: axis.size for axis in frame.out_run_axes}
        writes |= {axis.target: min(axis.size, self.cols) for axis in frame.cols[:1]}
        return _joined(self.in_length, reads), _joined(self.out_length, writes)

    def _cell_places(self) -> list[Axis]:
        """For a step along each axis of an output run: (bytes along an input run, input runs)."""
        frame, places, runs = self.frame, [], 1
        for axis in frame.out_whole:
            if axis in frame.in_whole:
                places.append(Axis(axis.size, axis.source, 0))
            else:
                places.append(Axis(axis.size, 0, runs))
                runs *= axis.size
        step = (frame.in_bytes, 0) if frame.skinny else (0, runs)
        return [*places, Axis(1 << 16, *step)]

    @property
    def unhindered(self) -> Reading:
        """A reading that costs nothing, and so no more than the real one."""
        return Reading(0, 1, self.warps * WARP, 0)

    @cached_property
    def reading(self) -> Reading:
        """The spread and the swizzle that best keep the lanes out of each other's banks."""
        if self.frame.layout.width > 2:  # so few reads a word that conflicts cost nothing
            return self.unhindered
        return min(r for spread in (1, 2, 4) if spread <= self.warps for r in self._try(spread))

    def _try(self, spread: int) -> list[Reading]:
        """Follow the first warp of a block through its first few words, as the kernel would."""
        frame, width = self.frame, self.frame.layout.width
        per_word, warps = WIDEST // width, ceil_div(self.warps, spread) * spread
        lane, turn = np.arange(WARP), np.arange(_TURNS)[:, None]
        line, run = np.divmod(lane // 8 * spread + turn * warps * 4, self.out_runs)
        back = locate(frame.out_run_axes + frame.cols, run)[1] % SECTOR // width
        cell = (line % self.lines[0] * 8 + lane % 8) * per_word - back + SECTOR // width
        cycle, phase = np.divmod(cell, self.period if self.period_bytes else 1 << 16)
        byte, in_run = locate(self._cell_places(), phase + turn * 5 % per_word)
        byte += cycle * self.period_bytes + locate(self._out_run_places(), run)[0]
        byte += locate(self._in_run_axes(), in_run)[0] % WIDEST
        addresses = (in_run * self.pitch + in_run // per_word) * WIDEST + byte
        shifts = np.array(_SWIZZLES)[:, None, None]
        layouts = addresses ^ (addresses >> shifts & 0x7C) * (shifts > 0)
        elements = wavefronts_each(layouts.reshape(-1, WARP), width, store=False)
        table = wavefronts_each(2 * phase, 2, store=False)
        table[1:] *= (phase[1:] != phase[:-1]).any(axis=1)  # read again only if the phase moved
        costs = per_word * elements.reshape(-1, _TURNS).mean(1) + (per_word // 2 + 1) * table.mean()
        return [
            Reading(float(cost) + _SWIZZLE_COST * bool(shift), spread, warps * WARP, shift)
            for cost, shift in zip(costs, _SWIZZLES)
        ]

    def _in_run_axes(self) -> list[Axis]:
        return self.frame.in_run_axes + ([] if self.frame.skinny else self.frame.rows)

    def _out_run_places(self) -> list[Axis]:
        return [*self.frame.out_run_axes, Axis(self.cols, self.frame.in_bytes, 0)]

    def call(self) -> Call:
        frame, layout = self.frame, self.frame.layout
        blocks, places = grid(self.down, self.across, frame.batch)
        parameters = [
            longs(*layout.extent),
            places,
            ints(self.down, self.across),
            ints(self.rows, self.last_rows),
            ints(self.cols, count(frame.cols) - (self.across - 1) * self.cols),
            ints(*self.lines),
            ints(count(frame.in_run_axes), frame.in_bytes),
            ints(count(frame.out_run_axes), count(frame.out_whole)),
            ints(self.halo, frame.skinny, self.reading.spread, self.period_bytes),
            ints(self.tile_words, self.in_runs, self.table_size, self.reading.swizzle),
            divisor(self.pitch) + divisor(self.out_runs) + divisor(self.period),
            few_axes(self._in_run_axes()),
            few_axes(frame.out_run_axes + frame.cols),
            few_axes(self._out_run_places()),
            few_axes(self._cell_places()),
        ]
        template = f"{ELEMENT[layout.width]}, {str(self.period_bytes > 0).lower()}"
        return call(
            "slide", template, blocks, self.reading.threads, self.shared, b"".join(parameters)
        )
