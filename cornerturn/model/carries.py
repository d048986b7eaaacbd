"""Arithmetic that passes a carry from one instruction to the next, to make wider numbers."""

from dataclasses import replace

import numpy as np

from cornerturn.costs import Lanes
from cornerturn.model import arithmetic
from cornerturn.model.loadstore import Action
from cornerturn.model.threads import CARRY, Threads
from cornerturn.model.values import TYPES, unsigned
from cornerturn.source.ptx import Instruction


def decode(instruction: Instruction) -> Action:
    op, mods = instruction.op[:3], tuple(mod for mod in instruction.mods if mod != "cc")
    if op not in ("add", "sub", "mad") or mods[-1] not in TYPES:
        raise instruction.refusal()
    result, *firsts, last = (group[0] for group in instruction.operands)
    word, takes_carry = unsigned(TYPES[mods[-1]].itemsize), instruction.op.endswith("c")
    first_term = replace(instruction, op="mul" if op == "mad" else "mov", mods=mods)
    types, term, _ = arithmetic.decode(replace(first_term, operands=instruction.operands[:-1]))

    def action(threads: Threads, mask: Lanes) -> None:
        a = term(*map(threads.read, firsts, types)).view(word)
        b, carry = threads.read(last, word), threads.read(CARRY, TYPES["pred"]) & takes_carry
        total = a - b - carry if op == "sub" else a + b + carry
        low, high = (a, b) if op == "sub" else (total, a)
        threads.write(result, total, mask)
        if "cc" in instruction.mods:
            threads.write(CARRY, np.asarray((low < high) | ((low == high) & carry)), mask)

    return action
