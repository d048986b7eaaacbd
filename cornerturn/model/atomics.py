"""Atomics. The lanes at one address take turns, in the order of their threads."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from cornerturn.costs import Lanes
from cornerturn.elements import DType
from cornerturn.model.loadstore import Action, essential_mods, record, resolve
from cornerturn.model.threads import Threads
from cornerturn.source.ptx import Instruction

_UPDATES: dict[str, Callable[..., Any]] = {
    **{"add": np.add, "min": np.minimum, "max": np.maximum},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor},
    "exch": lambda old, new: new,
    "inc": lambda old, top: (old + 1) * (old < top),
    "dec": lambda old, top: np.where((old == 0) | (old > top), top, old - 1),
}
_TURN_PRICE = 6


def decode(instruction: Instruction) -> Action:
    rest, dtype = essential_mods(instruction)
    is_packed = instruction.mods[-1] in ("bf16", "bf16x2", "f16x2")
    if len(rest) != 1 or rest[0] not in {"cas", *_UPDATES} or is_packed:
        raise instruction.refusal()
    serve = _swap if rest == ["cas"] else functools.partial(_in_turn, _UPDATES[rest[0]])
    return functools.partial(_update, instruction, dtype, serve)


def _update(
    instruction: Instruction,
    dtype: DType,
    serve: Callable[[Lanes, Lanes, list[Lanes]], tuple[Lanes, int]],
    threads: Threads,
    mask: Lanes,
) -> None:
    operands = [group[0] for group in instruction.operands]
    result, operand, *sources = operands if instruction.op == "atom" else ["_", *operands]
    sources = sources[: 1 + ("cas" in instruction.mods)]  # a cache policy may follow
    values = [threads.by_warp(threads.read(source, dtype)).ravel() for source in sources]
    before, width = np.zeros(threads.size, dtype), dtype.itemsize
    found = list(resolve(instruction, threads.address(operand), width, threads, mask))
    for region, lanes, offsets, copies in found:
        if not region.contents:
            cells, places = region.cells(offsets, copies, width)
            own = [value[lanes] for value in values]
            before[lanes], turns = serve(cells.view(dtype), places, own)
            threads.budget.spend(turns * _TURN_PRICE, instruction.site)
    record(instruction, "atomic", found, width, threads)
    threads.write(result, before.reshape(threads.shape), mask)


def _in_turn(
    update: Callable[..., Lanes], cells: Lanes, places: Lanes, values: list[Lanes]
) -> tuple[Lanes, int]:
    """What each lane found, and how many steps that took: one a queue, or one a turn."""
    order, before = np.argsort(places, kind="stable"), np.empty(len(places), cells.dtype)
    _, starts, lengths = np.unique(places[order], return_index=True, return_counts=True)
    if isinstance(update, np.ufunc) and len(starts) < lengths.max():
        for queue in np.split(order, starts[1:]):
            place = places[queue[0]]
            totals = update.accumulate(np.append(cells[place], values[0][queue]), dtype=cells.dtype)
            before[queue], cells[place] = totals[:-1], totals[-1]
        return before, len(starts)
    turns = int(lengths.max())
    for turn in range(turns):
        starts, lengths = starts[lengths > turn], lengths[lengths > turn]
        lanes = order[starts + turn]
        before[lanes] = old = cells[places[lanes]]
        cells[places[lanes]] = update(old, *(value[lanes] for value in values))
    return before, turns


def _swap(cells: Lanes, places: Lanes, values: list[Lanes]) -> tuple[Lanes, int]:
    """Few compare-and-swaps succeed, so a step serves each queue as far as the next that does."""
    (expected, new), before = values, np.empty(len(places), cells.dtype)
    waiting, steps = np.argsort(places, kind="stable"), 0
    while len(waiting):
        own, steps = places[waiting], steps + 4
        before[waiting] = cells[own]
        succeeds = before[waiting] == expected[waiting]
        earlier = np.cumsum(succeeds) - succeeds
        is_served = earlier == earlier[np.searchsorted(own, own)]
        cells[own[succeeds & is_served]] = new[waiting[succeeds & is_served]]
        waiting = waiting[~is_served]
    return before, steps
