"""Exactly rounded floating point, in every format and mode, from NumPy's doubles.

A result is carried as the nearest double, and a number whose sign says on which side of that the
true result lies. Those two decide any rounding.
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from cornerturn.costs import Lanes

Inexact = tuple[Lanes, Lanes | float]  # the nearest double, and the true value less that
WHOLE = {"rn": np.rint, "rz": np.trunc, "rm": np.floor, "rp": np.ceil}


class Format(NamedTuple):
    digits: int
    least_exponent: int
    largest: float
    carrier: str  # the narrowest NumPy type that holds its values


FORMATS = {
    "f16": Format(11, -14, 65504.0, "f2"),
    "bf16": Format(8, -126, (2 - 2**-7) * 2.0**127, "f4"),
    "f32": Format(24, -126, (2 - 2**-23) * 2.0**127, "f4"),
    "f64": Format(53, -1022, math.inf, "f8"),
}


def rounded(value: Inexact, name: str, mode: str) -> Lanes:
    near, error = value
    if name == "f64":
        if mode == "rn":
            return near
        goal = {"rz": 0.0, "rm": -np.inf, "rp": np.inf}[mode]
        overshot = np.where(goal < near, error < 0, (error > 0) & (goal > near))
        return np.where(overshot, np.nextafter(near, goal), near)
    form, odd = FORMATS[name], _to_odd(near, error)
    if mode == "rn" and name != "bf16":
        return odd.astype(form.carrier)
    step = np.ldexp(1.0, np.maximum(np.frexp(odd)[1] - 1, form.least_exponent) - form.digits + 1)
    result = WHOLE[mode](odd / step) * step
    low = -np.inf if mode in ("rn", "rm") else -form.largest
    high = np.inf if mode in ("rn", "rp") else form.largest
    result = np.where(result > form.largest, high, np.where(result < -form.largest, low, result))
    return np.where(np.isinf(odd), odd, result).astype(form.carrier)


def _to_odd(near: Lanes, error: Lanes | float) -> Lanes:
    """An inexact result whose last bit is odd can be rounded again, with no harm done."""
    if not np.any(moves := (np.abs(error) > 0) & (near.view(np.uint64) & 1 == 0)):
        return near
    return np.where(moves, np.nextafter(near, np.copysign(np.inf, error)), near)


def two_sum(a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    """Knuth's sum with its exact error."""
    near = a + b
    part = near - a
    return near, (a - (near - part)) + (b - part)


def _two_product(a: Lanes, b: Lanes) -> tuple[Lanes, Lanes]:
    """Dekker's product with its exact error, for numbers of moderate size."""

    def halves(x: Lanes) -> tuple[Lanes, Lanes]:
        high = x * 134217729.0 - (x * 134217729.0 - x)
        return high, x - high

    (a1, a2), (b1, b2) = halves(a), halves(b)
    return a * b, a1 * b1 - a * b + a1 * b2 + a2 * b1 + a2 * b2


def fused(a: Lanes, b: Lanes, c: Lanes) -> Inexact:
    """`a * b + c` for doubles, rounded once to the nearest, by Boldo and Melquiond's method."""
    a, b, c = np.broadcast_arrays(a, b, c)
    high, low = _two_product(a, b)
    total, rest = two_sum(c, high)
    tail = _to_odd(*two_sum(rest, low))
    result = np.where(tail == 0, total, total + tail)
    extreme = np.any([(np.abs(np.frexp(x)[1]) > 400) | ~np.isfinite(x) for x in (a, b, c)], axis=0)
    if extreme.any():
        result[extreme] = by_fractions(multiply_add, a[extreme], b[extreme], c[extreme])[0]
    return result, 0.0


def multiply_add(a: Lanes, b: Lanes, c: Lanes) -> Lanes:
    return a * b + c


def by_fractions(function: Callable[..., Lanes], *sources: Lanes) -> Inexact:
    """Slow, and right for any doubles."""
    sources = tuple(np.broadcast_arrays(*sources))
    near = np.array(function(*sources))
    if function is multiply_add:  # the product alone may overflow
        near = np.where(np.isfinite(sources[:2]).all(0) & np.isinf(sources[2]), sources[2], near)
    error = np.zeros(near.shape)
    for at in zip(*np.nonzero(np.isfinite(sources).all(0))):
        exact = [Fraction(source[at]) for source in sources]
        if function is np.sqrt:
            gap: Any = exact[0] - Fraction(near[at]) ** 2 if exact[0] > 0 else 0
        else:
            try:
                gap = function(*exact)
                near[at] = float(gap) if gap or near[at] else near[at]  # a zero keeps its sign
                gap -= Fraction(near[at])
            except ZeroDivisionError:
                continue
            except OverflowError:
                near[at], gap = (np.inf, -1) if gap > 0 else (-np.inf, 1)
        error[at] = int(gap > 0) - int(gap < 0)
    return near, error
