"""What each floating-point instruction computes, to the bit, as the PTX ISA defines it."""

import operator
from collections.abc import Callable

import numpy as np

from cornerturn.costs import Lanes
from cornerturn.model import rounding
from cornerturn.model.rounding import FORMATS, WHOLE, Inexact, multiply_add, two_sum
from cornerturn.model.values import TYPES, Operation, take_mod, unsigned

NAMES = {*FORMATS, "f16x2", "bf16x2"}
_EXACT: dict[str, tuple[int, Callable[..., Lanes]]] = {
    **{name: (2, getattr(operator, name)) for name in ("add", "sub", "mul")},
    **{"div": (2, operator.truediv), "rcp": (1, lambda a: 1 / a), "sqrt": (1, np.sqrt)},
    **dict.fromkeys(("fma", "mad"), (3, multiply_add)),
}
# The model gives the nearest float, which is within the error that these are allowed.
_APPROXIMATE: dict[str, Callable[..., Lanes]] = {"rsqrt": lambda a: 1 / np.sqrt(a), "ex2": np.exp2}
_APPROXIMATE |= {"lg2": np.log2, "sin": np.sin, "cos": np.cos, "tanh": np.tanh}
_UNROUNDED = _APPROXIMATE | {"neg": np.negative, "abs": np.abs}
_USUAL, _BY_FRACTIONS = 12, 15_000  # efforts


class _Lens:
    """Reads a format's values as doubles, and writes results back, with an instruction's mods."""

    def __init__(self, name: str, flush: bool, saturate: bool = False, mode: str = "") -> None:
        self.keeps_nans = name == "f64"  # in other arithmetic the hardware has only one
        self.name, self.saturate, self.mode = name, saturate, mode or "rn"
        self.flush = flush and name != "f64"
        self.tiny = 2.0 ** FORMATS[name].least_exponent

    def read(self, held: Lanes) -> Lanes:
        value = (held.astype(np.uint32) << 16).view(np.float32) if self.name == "bf16" else held
        return self._flushed(value.astype(np.float64))

    def write(self, result: Inexact) -> Lanes:
        value = self._flushed(rounding.rounded(result, self.name, self.mode))
        if self.saturate:
            value = np.where(value > 0, np.minimum(value, 1), value.dtype.type(0))
        if not self.keeps_nans and (nans := np.isnan(value)).any():
            bits = np.array(2 ** (8 * value.itemsize - 1) - 1, unsigned(value.itemsize))
            value = np.where(nans, bits.view(value.dtype), value)
        return (value.view(np.uint32) >> 16).astype(np.uint16) if self.name == "bf16" else value

    def _flushed(self, value: Lanes) -> Lanes:
        return np.where(np.abs(value) < self.tiny, value * 0, value) if self.flush else value


def operation(op: str, name: str, mods: set[str], comparison: Operation | None) -> Operation | None:
    """`comparison` is the meaning of a `setp` for doubles, if that is what this is."""
    if name.endswith("x2"):
        half = None if comparison else operation(op, name[:-2], mods, None)
        return half and _paired(half)
    mode, flush, saturate = (take_mod(mods, *each) for each in (WHOLE, ["ftz"], ["sat"]))
    lens, held = _Lens(name, bool(flush), bool(saturate), mode), TYPES[name]
    if comparison:
        compare = comparison.function
        sources = [held, held, *comparison.sources[2:]]
        return Operation(sources, lambda a, b, *rest: compare(lens.read(a), lens.read(b), *rest))
    if op == "testp" and (test := take_mod(mods, *_TESTS)):
        return Operation([held], lambda a: _TESTS[test](lens.read(a)))
    if op == "copysign":
        return Operation([held] * 2, lambda sign, size: np.copysign(size, sign))

    def lifted(count: int, function: Callable[..., Inexact], effort: int = _USUAL) -> Operation:
        return Operation(
            [held] * count, lambda *xs: lens.write(function(*map(lens.read, xs))), effort
        )

    mods -= {"approx", "full"}
    if op in ("min", "max"):
        keeps_nan = bool(take_mod(mods, "NaN"))
        return lifted(2, lambda a, b: (_extreme(a, b, op == "max", keeps_nan), 0.0))
    if op in _UNROUNDED:
        return lifted(1, lambda a: (_UNROUNDED[op](a), 0.0))
    if op not in _EXACT:
        return None
    count, exact = _EXACT[op]
    if name == "f64" and lens.mode != "rn":
        return lifted(
            count,
            _zero_by_mode(op, lens, lambda *xs: rounding.by_fractions(exact, *xs)),
            _BY_FRACTIONS,
        )
    if name == "f64":
        return (
            lifted(3, rounding.fused, 60)
            if count == 3
            else lifted(count, lambda *xs: (exact(*xs), 0.0))
        )
    # A double holds the product of two floats exactly, and enough of a quotient or a root.
    sums: dict[Callable[..., Lanes], Callable[..., Inexact]] = {
        operator.add: two_sum,
        operator.sub: lambda a, b: two_sum(a, -b),
        multiply_add: lambda a, b, c: two_sum(a * b, c),
    }
    return lifted(count, _zero_by_mode(op, lens, sums.get(exact, lambda *xs: (exact(*xs), 0.0))))


_TESTS: dict[str, Callable[[Lanes], Lanes]] = {"finite": np.isfinite, "infinite": np.isinf}
_TESTS |= {"notanumber": np.isnan, "number": lambda a: ~np.isnan(a)}


def _zero_by_mode(op: str, lens: _Lens, function: Callable[..., Inexact]) -> Callable[..., Inexact]:
    """Rounding down, a sum that cancels is -0: the mirror image of what the other modes give."""
    if lens.mode != "rm" or op not in ("add", "sub", "fma", "mad"):
        return function

    def mirrored(first: Lanes, *rest: Lanes) -> Inexact:
        near, error = function(-first, *rest[:-1], -rest[-1])
        return -near, -error

    return mirrored


def _extreme(a: Lanes, b: Lanes, greater: bool, keeps_nan: bool) -> Lanes:
    """+0 counts as greater than -0, and a NaN loses to a number."""
    pick = [[np.fmin, np.fmax], [np.minimum, np.maximum]][keeps_nan][greater]
    return np.where(a == b, np.where(np.signbit(a) == greater, b, a), pick(a, b))


def _paired(half: Operation) -> Operation:
    def both(*words: Lanes) -> Lanes:
        halves = (np.ascontiguousarray(w)[..., None].view(t) for w, t in zip(words, half.sources))
        return np.ascontiguousarray(half.function(*halves)).view(np.uint32)[..., 0]

    return Operation([TYPES["u32"]] * len(half.sources), both, 2 * half.effort)


def convert(to: str, source: str, mods: set[str]) -> Operation | None:
    """`cvt`, with a float on one side or on both."""
    if to.endswith("x2"):
        if not (one := convert(to[:-2], source, mods)):
            return None

        def pack(high: Lanes, low: Lanes) -> Lanes:
            upper, lower = (one.function(x).view(np.uint16).astype(np.uint32) for x in (high, low))
            return upper << 16 | lower

        return Operation(one.sources * 2, pack, 2 * _USUAL)
    if source.endswith("x2"):
        return None
    whole = WHOLE.get(take_mod(mods, *(f"{mode}i" for mode in WHOLE))[:2], np.positive)
    mode, flush, saturate = (take_mod(mods, *each) for each in (WHOLE, ["ftz"], ["sat"]))
    if (to, source, flush) == ("f32", "bf16", ""):  # only a shift, so a NaN keeps its bits
        return Operation([TYPES[source]], lambda a: (a.astype(np.uint32) << 16).view(np.float32))

    def read(held: Lanes) -> Inexact:
        if source in FORMATS:
            return whole(_Lens(source, bool(flush) and source == "f32").read(held)), 0.0
        if held.itemsize < 8:
            return held.astype(np.float64), 0.0
        return two_sum((held >> 32) * 2.0**32, (held & 0xFFFFFFFF).astype(np.float64))

    if to in FORMATS:
        lens = _Lens(to, bool(flush) and to == "f32", bool(saturate), mode)
        lens.keeps_nans |= source == "f64"
        return Operation([TYPES[source]], lambda a: lens.write(read(a)), _USUAL)
    result, ends = TYPES[to], np.iinfo(TYPES[to])
    top_bit = np.array(1 << ends.bits - 1, unsigned(result.itemsize)).view(result)
    for_nan = top_bit if source == "f64" or ends.bits == 64 else result.type(0)

    def to_integer(held: Lanes) -> Lanes:
        value = read(held)[0]
        fits = np.where(
            value >= float(ends.max), ends.max, np.maximum(value, ends.min).astype(result)
        )
        return np.where(np.isnan(value), for_nan, fits).astype(result)

    return Operation([TYPES[source]], to_integer, _USUAL)
