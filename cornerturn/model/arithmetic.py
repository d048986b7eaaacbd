"""What each integer, logical and comparing instruction computes, as a NumPy function."""

import operator
from collections.abc import Callable

import numpy as np

from cornerturn.costs import Lanes
from cornerturn.elements import DType
from cornerturn.model import floats
from cornerturn.model.values import TYPES, Operation, take_mod, unsigned
from cornerturn.source.ptx import Instruction

U32, U64, PRED = TYPES["u32"], TYPES["u64"], TYPES["pred"]


def decode(instruction: Instruction) -> Operation:
    """The meaning of an instruction. One that is not known in every detail is refused."""
    types = [mod for mod in instruction.mods if mod in TYPES]
    mods = set(instruction.mods) - set(types)  # each decoder removes those that it honours
    op, operation = instruction.op, None
    if op == "cvt" and len(types) == 2:
        convert = floats.convert if floats.NAMES & set(types) else _convert
        operation = convert(types[0], types[1], mods)
    elif op == "dp4a" and len(types) == 2:
        operation = _dot(TYPES[types[0]], TYPES[types[1]])
    elif len(types) == 1 and types[0] in floats.NAMES and op not in ("mov", "selp"):
        comparison = _choose(op, TYPES["f64"], mods)
        operation = floats.operation(op, types[0], mods, comparison)
    elif len(types) == 1:
        dtype = TYPES[types[0]]
        operation = _choose(op, dtype, mods) or _integer(op, dtype, mods)
        operation = operation or _bit_field(op, dtype, mods)
    if operation is None or mods or len(operation.sources) != len(instruction.operands) - 1:
        raise instruction.refusal()
    return operation


_LOGIC = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
_COMPARE: dict[str, Callable[..., Lanes]] = {
    **{name: getattr(operator, name) for name in ("eq", "lt", "le", "gt", "ge")},
    **{"lo": operator.lt, "ls": operator.le, "hi": operator.gt, "hs": operator.ge},
    "ne": lambda a, b: (a < b) | (a > b),
    "num": lambda a, b: (a == a) & (b == b),
}
# A comparison that is true for a NaN is the negation of one that is not.
_NEGATED = {"equ": "ne", "neu": "eq", "ltu": "ge", "leu": "gt", "gtu": "le", "geu": "lt"}
_NEGATED["nan"] = "num"


def _choose(op: str, t: DType, mods: set[str]) -> Operation | None:
    if op == "mov":
        return Operation([t], lambda a: a)
    if op == "cvta":  # the model has one address space, so an address never changes
        mods -= {"to", "global", "shared", "local", "const", "param"}
        return Operation([t], lambda a: a)
    if op == "selp":
        return Operation([t, t, PRED], lambda a, b, p: np.asarray(np.where(p, a, b)))
    if op == "setp" and (name := take_mod(mods, *_COMPARE, *_NEGATED)):
        base = _COMPARE[_NEGATED.get(name, name)]
        compare = (lambda a, b: ~base(a, b)) if name in _NEGATED else base
        if logic := _LOGIC.get(take_mod(mods, *_LOGIC)):
            return Operation([t, t, PRED], lambda a, b, p: logic(compare(a, b), p))
        return Operation([t, t], compare)
    return None


def _integer(op: str, t: DType, mods: set[str]) -> Operation | None:
    bits = 8 * t.itemsize
    if op in ("mul", "mad", "mul24", "mad24"):
        part = take_mod(mods, "lo") if "24" in op else take_mod(mods, "lo", "hi", "wide")
        result = np.dtype(f"{t.kind}{2 * t.itemsize}") if part == "wide" else t

        def product(a: Lanes, b: Lanes) -> Lanes:
            if "24" in op:
                a, b = a << 8 >> 8, b << 8 >> 8
            if part == "hi":  # Python's own integers, where no NumPy type is wide enough
                double = object if bits == 64 else f"{t.kind}8"
                return (a.astype(double) * b.astype(double) >> bits).astype(t)
            return np.multiply(a, b, dtype=result)

        if op.startswith("mul"):
            return Operation([t, t], product)
        return Operation([t, t, result], lambda a, b, c: product(a, b) + c)
    if op in ("shl", "shr"):  # NumPy, like PTX, shifts everything out when the count is too big
        shift = operator.lshift if op == "shl" else operator.rshift
        return Operation([t, U32], lambda a, n: shift(a, np.minimum(n, bits).astype(t)))
    if op in ("add", "sub") and take_mod(mods, "sat"):
        exact, ends = getattr(operator, op), (np.iinfo(t).min, np.iinfo(t).max)
        return Operation([t, t], lambda a, b: exact(a.astype(np.int64), b).clip(*ends).astype(t))
    unary: dict[str, Callable[..., Lanes]] = {"neg": np.negative, "abs": np.abs, "not": np.invert}
    unary["cnot"] = lambda a: (a == 0).astype(t)
    binary: dict[str, Callable[..., Lanes]] = {
        **_LOGIC,
        **{"add": operator.add, "sub": operator.sub, "min": np.minimum, "max": np.maximum},
        # C rounds towards zero. PTX leaves a division by zero open; the hardware sets every bit.
        "div": lambda a, b: np.where(b, (a - np.fmod(a, b)) // b, ~t.type(0)),
        "rem": lambda a, b: np.where(b, np.fmod(a, b), ~t.type(0)),
    }
    if op in unary:
        return Operation([t], unary[op])
    return Operation([t, t], binary[op]) if op in binary else None


def _bit_field(op: str, t: DType, mods: set[str]) -> Operation | None:
    bits, u = 8 * t.itemsize, unsigned(t.itemsize)

    def each_bit(a: Lanes) -> Lanes:
        return a.view(u)[..., None] >> np.arange(bits, dtype=u) & 1

    def length(a: Lanes) -> Lanes:
        return (each_bit(a) * np.arange(1, bits + 1, dtype=u)).max(-1).astype(U32)

    def pair(low: Lanes, high: Lanes) -> Lanes:
        return high.astype(U64) << 32 | low

    def extract(a: Lanes, start: Lanes, count: Lanes) -> Lanes:
        if bits == 32:  # past 255 the ISA leaves these open, and this is what the hardware does
            start, count = start & 255, count & 255
        spare = (bits - np.minimum(count, bits)).astype(t)
        return a >> np.minimum(start, bits).astype(t) << spare >> spare

    def insert(a: Lanes, b: Lanes, start: Lanes, count: Lanes) -> Lanes:
        start = (start & 255).astype(u)
        field = (u.type(1) << (count & 255).astype(u)) - 1 << start
        return b & ~field | a << start & field

    def permute(a: Lanes, b: Lanes, selector: Lanes) -> Lanes:
        source, result = pair(a, b), np.zeros((1, 1), U64)
        for position in range(4):
            nibble = selector >> 4 * position
            byte = source >> (nibble & 7) * 8 & 255
            result = result | np.where(nibble & 8, (byte >> 7) * 255, byte) << 8 * position
        return result.astype(U32)

    def lookup(a: Lanes, b: Lanes, c: Lanes, table: Lanes) -> Lanes:
        rows = [row for row in range(8) if table.item() >> row & 1]
        terms = ((a if r & 4 else ~a) & (b if r & 2 else ~b) & (c if r & 1 else ~c) for r in rows)
        return sum(terms, np.zeros_like(a))

    if op == "shf":
        left, wrap = take_mod(mods, "l", "r") == "l", take_mod(mods, "wrap", "clamp") == "wrap"

        def funnel(low: Lanes, high: Lanes, count: Lanes) -> Lanes:
            count = count & 31 if wrap else np.minimum(count, 32)
            return (pair(low, high) >> (32 - count if left else count)).astype(U32)

        return Operation([U32] * 3, funnel)
    if op == "bfind":
        as_shift = take_mod(mods, "shiftamt")

        def highest(a: Lanes) -> Lanes:
            found = length(np.where(a < 0, ~a, a))
            return np.where(found, bits - found, ~U32.type(0)) if as_shift else found - 1

        return Operation([t], highest)
    reversed_places = np.arange(bits, dtype=u)[::-1]
    return {
        "popc": Operation([t], lambda a: each_bit(a).sum(-1, dtype=U32)),
        "clz": Operation([t], lambda a: bits - length(a)),
        "brev": Operation([t], lambda a: (each_bit(a) << reversed_places).sum(-1, dtype=u)),
        "bfe": Operation([t, U32, U32], extract),
        "bfi": Operation([t, t, U32, U32], insert),
        "prmt": Operation([U32] * 3, permute),
        "lop3": Operation([U32] * 4, lookup),
        "sad": Operation([t] * 3, lambda a, b, c: np.where(a < b, b - a, a - b) + c),
    }.get(op)


def _dot(first: DType, second: DType) -> Operation:
    def parts(word: Lanes) -> Lanes:
        return np.ascontiguousarray(word)[..., None].view(f"{word.dtype.kind}1").astype(np.int64)

    return Operation(
        [first, second, U32], lambda a, b, c: (parts(a) * parts(b)).sum(-1).astype(U32) + c
    )


def _convert(to: str, source: str, mods: set[str]) -> Operation | None:
    t, s = TYPES[to], TYPES[source]
    if take_mod(mods, "sat"):
        low, high = max(np.iinfo(t).min, np.iinfo(s).min), min(np.iinfo(t).max, np.iinfo(s).max)
        return Operation([s], lambda a: a.clip(low, high).astype(t))
    return Operation([s], lambda a: a.astype(t))
