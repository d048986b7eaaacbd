"""Watch a run for whole numbers that outgrow their width, or that will on a larger matrix."""

from collections.abc import Callable, Iterator

import numpy as np

from cornerturn.costs import Lanes
from cornerturn.model.threads import Threads
from cornerturn.model.values import TYPES
from cornerturn.source.ptx import Instruction, Site

_QUADRUPLED = 3.2  # clear of 3, which `side - 64` reaches between sides of 128 and 256
_NARROW = {f"{letter}{bits}": bits for letter in "bsu" for bits in (8, 16, 32)}
_MASKS = {"255": 8, "65535": 16}
_EXACT: dict[str, Callable[..., Lanes]] = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "mad": lambda a, b, c: a * b + c,
    "shl": lambda a, b: a * 2.0**b,
}


class Wraps:
    """Notes each instruction that loses bits. PTX seldom gives a sign, so both are tried."""

    def __init__(self) -> None:
        self.found: dict[tuple[Instruction, str], int] = {}  # the bits that were too few

    def __call__(self, instruction: Instruction, threads: Threads, mask: Lanes) -> None:
        op, mods = instruction.op, instruction.mods
        sources = [group[0] for group in instruction.operands[1:]]
        types = [mod for mod in mods if mod in TYPES and mod[0] in "bsu" and mod != "bf16"]
        if op in _EXACT and types and types[0] in _NARROW and not {"wide", "hi"} & set(mods):
            bits, exact = _NARROW[types[0]], _EXACT[op]
        elif (
            op == "cvt"
            and len(types) == 2
            and (widths := [_NARROW[t] for t in types if t in _NARROW])
        ):
            bits, exact = min(widths), lambda a: a
        elif op == "and" and sources[1] in _MASKS:
            bits, exact, sources = _MASKS[sources[1]], lambda a: a, sources[:1]
        else:
            return
        for sign, least in ("i", -(2 ** (bits - 1))), ("u", 0):
            sizes = (threads.size_of(name) or bits // 8 for name in sources)
            values = (
                threads.read(n, np.dtype(f"{sign}{s}")).astype(float)
                for n, s in zip(sources, sizes)
            )
            result = exact(*values)
            if (mask & ((result < least) | (result >= least + 2**bits))).any():
                # Shifting left and back is how a narrower type is made.
                kept = (
                    bits - int(sources[1]) if op == "shl" and sources[1] in ("16", "24") else bits
                )
                self.found[instruction, sign] = kept


class Meter:
    """Notes how full each number gets whose overflow would matter."""

    def __init__(self) -> None:
        self.fills: dict[Instruction, float] = {}  # a share of the largest that the type holds

    def __call__(self, instruction: Instruction, threads: Threads, mask: Lanes) -> None:
        if operands := _exposed(instruction):
            dtype = TYPES[instruction.mods[-1]]
            largest = max(int(np.abs(threads.read(name, dtype) * mask).max()) for name in operands)
            fill = largest / np.iinfo(dtype).max
            self.fills[instruction] = max(fill, self.fills.get(instruction, 0))

    def quadrupled(self, before: "Meter") -> Iterator[tuple[Site, float]]:
        """The numbers that kept pace with the area, when the sides were doubled since `before`."""
        for instruction, fill in self.fills.items():
            if fill > _QUADRUPLED * before.fills.get(instruction, fill):
                yield instruction.site, fill


def _exposed(instruction: Instruction) -> list[str]:
    """The 32-bit registers that it widens or compares. Other arithmetic may wrap and be right."""
    op, mods = instruction.op, instruction.mods
    widens = "wide" in mods or (op == "cvt" and mods[0] in ("s64", "u64"))
    if not (widens or op == "setp") or mods[-1] not in ("s32", "u32"):
        return []
    return [name for (name,) in instruction.operands[1:3] if name.startswith("%")]
