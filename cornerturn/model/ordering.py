"""Which of two touches must come first, on any GPU and however its warps are scheduled."""

import bisect
from functools import cached_property

import numpy as np

from cornerturn.costs import WARP, Lanes
from cornerturn.model.decode import load
from cornerturn.model.events import Order
from cornerturn.model.log import Log
from cornerturn.model.touches import Touches

_NEVER = 2**62


class Ordering:
    def __init__(self, log: Log) -> None:
        self.log = log
        self._sync_times = [each.time for each in log.warp_syncs]

    def holds(self, a: Touches, rows: Lanes, b: Touches, others: Lanes) -> Lanes:
        """For each pair of a row of `a` and one of `b`: does something order the two?"""
        swap = (a.time[rows] > b.time[others])[None]
        time, thread, block = (
            np.where(swap, pair[::-1], pair)
            for name in ("time", "thread", "block")
            for pair in [np.array([getattr(a, name)[rows], getattr(b, name)[others]])]
        )
        same_block = block[0] == block[1]
        ordered = (thread[0] == thread[1]) | (same_block & (a.barriers[rows] != b.barriers[others]))
        in_a_warp = ~ordered & (thread[0] // WARP == thread[1] // WARP) & (time[0] < time[1])
        if in_a_warp.any() and self.log.warp_syncs:
            ordered[in_a_warp] = self._synced(time[:, in_a_warp], thread[:, in_a_warp])
        if not same_block.all() and self._signals:
            ordered[~same_block] = self._handed_over(time[:, ~same_block], block[:, ~same_block])
        return ordered

    def _synced(self, time: Lanes, thread: Lanes) -> Lanes:
        """Does a chain of warp syncs lead from the first lane to the second in that time?"""
        spans = time[0].astype(np.int64) * len(self.log.as_written) + time[1]
        order, synced = np.argsort(spans, kind="stable"), np.zeros(len(spans), bool)
        for rows in np.split(order, np.flatnonzero(np.diff(spans[order])) + 1):
            start, end = time[:, rows[0]]
            earlier = self.log.as_written[start]
            # A shuffle is no fence. But kernels lean on one in global memory, where a value that
            # went through it has surely been loaded before it is stored over.
            any_will_do = (earlier.space, earlier.op) == ("global", "load")
            reached = np.uint32(1) << (thread[0, rows] % WARP).astype(np.uint32)
            first, last = (bisect.bisect_right(self._sync_times, each) for each in (start, end))
            for sync in map(self.log.warp_syncs.__getitem__, range(first, last)):
                if not (sync.is_fence or any_will_do):
                    continue
                warps = thread[0, rows] // WARP
                at = np.searchsorted(sync.warps, warps).clip(max=len(sync.warps) - 1)
                met = (sync.groups[at] & reached[:, None] != 0) & (sync.warps[at] == warps)[:, None]
                reached |= np.packbits(met, axis=-1, bitorder="little").view(np.uint32)[:, 0]
                done = reached >> (thread[1, rows] % WARP).astype(np.uint32) & 1 == 1
                synced[rows[done]] = True
                rows, reached = rows[~done], reached[~done]
                if not len(rows):
                    break
        return synced

    @cached_property
    def _signals(self) -> list[tuple[int, Lanes]]:
        """The time of each atomic access to global memory, and the blocks that made it."""
        per_block = self.log.geometry.warps_per_block
        return [
            (time, np.unique(access.warps // per_block))
            for time, access in enumerate(self.log.as_written)
            if access.space == "global" and access.order is Order.ATOMIC
        ]

    @cached_property
    def _releases(self) -> list[tuple[int, Lanes]]:
        """The times at which blocks made their writes visible."""
        fences = [(fence.time, fence.blocks) for fence in self.log.fences]
        return fences + [
            (time, blocks)
            for time, blocks in self._signals
            if {"release", "acq_rel"} & set(self.log.as_written[time].instruction.mods)
        ]

    @cached_property
    def _read(self) -> set[str]:
        """The registers whose values are used."""
        body = load(self.log.call.kernel.code, self.log.target).function.body
        return {name for each in body for group in each.operands[1:] for name in group}

    def _handed_over(self, time: Lanes, block: Lanes) -> Lanes:
        """The first block fenced and then made an atomic, and the second read one after that.

        An atomic itself needs no fence.
        """
        fenced, received = np.full(len(time[0]), _NEVER), np.full(len(time[0]), -1)
        sent = np.where(np.isin(time[0], [at for at, _ in self._signals]), time[0], fenced)
        for at, blocks in self._releases:
            fenced = np.where(
                np.isin(block[0], blocks) & (time[0] < at), fenced.clip(max=at), fenced
            )
        for at, blocks in self._signals:
            sent = np.where(np.isin(block[0], blocks) & (fenced <= at), sent.clip(max=at), sent)
            instruction = self.log.as_written[at].instruction
            if instruction.op in ("ld", "atom") and instruction.operands[0][0] in self._read:
                received = np.where(np.isin(block[1], blocks) & (at < time[1]), at, received)
        return np.asarray((sent < received) | ((sent == received) & (block[0] < block[1])))
