"""From the accesses of the PTX to those of the machine code, which is what a GPU runs.

ptxas may merge a thread's neighbouring accesses into a wide one, drop one that repeats another,
or make an atomic in some other way. The machine code says which line of PTX each of its
instructions came from, and how wide it is. The logged addresses say which others it serves.
"""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from cornerturn.costs import WARP, Lanes
from cornerturn.errors import CompileError, SetupError
from cornerturn.model.events import SPACES, Access
from cornerturn.source import machine_code
from cornerturn.source.code import Code
from cornerturn.source.compiler import Target
from cornerturn.source.machine_code import Move

_FROM_PTX = "counted from the PTX"
_LOST = f"{_FROM_PTX}: the machine code has no such access, so the hardware may count less"
_RESHAPED = f"{_FROM_PTX}: the machine code uses other widths, so the hardware's count may differ"
_CONTENDS = "as the model ran it: how often a swap is retried depends on the order of the threads"
_RETRIES = "at least: the machine code is a loop that loads, and tries again if lanes collide"


def as_machine_code_runs(accesses: list[Access], code: Code, target: Target) -> list[Access]:
    if not _could_change(accesses):
        return accesses
    try:
        moves = machine_code.moves(code.binary(target._replace(machine_code=True)).cubin)
    except (SetupError, CompileError) as error:
        note = f"{_FROM_PTX}, as the machine code could not be read: {' '.join(str(error).split())}"
        return [replace(each, note=note) for each in accesses]

    found: dict[int, Access] = {}
    hosts: dict[tuple[object, ...], list[int]] = defaultdict(list)
    guests: dict[int, list[int]] = defaultdict(list)
    orphans, widths, runs = [], {}, Counter(access.instruction for access in accesses)
    for time, access in enumerate(accesses):
        own = [m for m in moves.get(access.instruction.ptx_line, []) if m.op == access.op]
        sizes = {move.width for move in own}
        if access.space not in SPACES:
            found[time] = access
        elif not own:
            orphans.append(time)
        elif access.op == "atomic":
            found[time] = _atomic(access, own[0], runs[access.instruction])
        elif len(sizes) > 1 or min(sizes) < access.width:
            found[time] = replace(access, note=_RESHAPED)
        else:
            width = widths[time] = sizes.pop()
            earlier = hosts[_window(access, width)]
            # ptxas may have unrolled a loop, and merged the turns of one instruction.
            if (
                width > access.width
                and earlier
                and _is_next_turn(access, earlier[-1], accesses, guests, width)
            ):
                guests[earlier[-1]].append(time)
            else:
                earlier.append(time)
                found[time] = access
    for time in orphans:
        access = accesses[time]
        near = (
            host for width in (16, 8, 4, 2, 1) for host in hosts.get(_window(access, width), [])
        )
        serving = (
            host
            for host in sorted(near, key=lambda host: abs(host - time))
            if _serves(accesses[host], widths[host], access)
        )
        if (host := next(serving, None)) is None:
            found[time] = replace(access, note=_LOST)
        else:
            guests[host].append(time)
    for time, width in widths.items():
        if time in found and width > accesses[time].width:
            found[time] = _widened(accesses[time], width, [accesses[t] for t in guests[time]])
    return [found[time] for time in sorted(found)]


def _could_change(accesses: list[Access]) -> bool:
    """Reading machine code takes a third of a second, which most simple kernels can be spared.

    Two accesses can become one only if a thread makes both, within 16 bytes.
    """
    seen = Counter(_window(each, 16) for each in accesses if each.space in SPACES)
    is_special = any(a.op == "atomic" or (a.op == "load" and a.width > 4) for a in accesses)
    return is_special or any(count > 1 for count in seen.values())


def _window(access: Access, width: int) -> tuple[object, ...]:
    """Equal for two accesses that one instruction of this width could serve."""
    lane = int((access.addresses[0] >= 0).argmax())
    first = int(access.warps[0]) * WARP + lane, int(access.addresses[0, lane]) // width
    return access.array, access.op, width, len(access.warps), int(access.barriers[0]), *first


def _serves(host: Access, width: int, guest: Access) -> bool:
    """The same lanes, each at the same place in its window."""
    if guest.width > width or not np.array_equal(host.warps, guest.warps):
        return False
    same_window = np.array_equal(host.addresses // width, guest.addresses // width)
    places = guest.addresses[guest.addresses >= 0] & width - 1
    return same_window and bool(places.min() == places.max())


def _is_next_turn(
    access: Access, host: int, accesses: list[Access], guests: dict[int, list[int]], width: int
) -> bool:
    turns = [accesses[time] for time in (host, *guests[host])]
    is_new = all(_window(each, 1) != _window(access, 1) for each in turns)
    return (
        turns[0].instruction == access.instruction and is_new and _serves(turns[0], width, access)
    )


def _widened(host: Access, width: int, guests: list[Access]) -> Access:
    if not guests or not _serves(host, width, host):
        return replace(host, note=_RESHAPED)
    values: Lanes | None = None
    if host.values is not None:
        values = np.zeros((*host.addresses.shape, width), np.uint8)
        for part in host, *guests:
            at = int(part.addresses.max()) % width
            values[..., at : at + part.width] = part.values
    addresses = np.where(host.addresses < 0, -1, host.addresses // width * width)
    return replace(host, width=width, addresses=addresses, values=values)


def _atomic(access: Access, move: Move, runs: int) -> Access:
    if "cas" in access.instruction.mods and runs > 1:
        return replace(access, note=_CONTENDS)
    if move.retries:
        return replace(access, retries=True, note=_RETRIES)
    return replace(access, pooled=move.counts or move.combined)
