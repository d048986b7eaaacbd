"""What a call should leave in its arrays, and where it did not."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cornerturn.elements import same_bits
from cornerturn.errors import LaunchError
from cornerturn.source.arguments import Pointer
from cornerturn.source.kernel import Call

Expected = Mapping[int | str, Any]


@dataclass(frozen=True, eq=False)
class Output:
    """An array that a call has filled, beside the right answer. All three have one shape."""

    pointer: Pointer
    actual: NDArray[Any]
    expected: NDArray[Any]
    wrong: NDArray[np.bool_]


class Answers:
    """The arrays in `expected`, each checked against the argument that its key names."""

    def __init__(
        self, call: Call, expected: Expected | None, rtol: float = 0, atol: float | None = None
    ) -> None:
        if not isinstance(expected, Mapping | None):
            raise LaunchError(
                "`expected` is a dict, from an argument's position or name to its right values, "
                f"as in {{2: a @ b}}; got {type(expected).__name__}."
            )
        if not (rtol >= 0 and (atol or 0) >= 0):
            raise LaunchError(f"A tolerance is 0 or more; got rtol={rtol}, atol={atol}.")
        self.rtol, self.atol = rtol, atol
        pointers = {key: _pointer(call, key) for key in expected or {}}
        self._wanted = [
            (pointers[key], _shaped(pointers[key], pointers[key].view(call.arrays), values))
            for key, values in (expected or {}).items()
        ]

    def __bool__(self) -> bool:
        return bool(self._wanted)

    @property
    def fingerprint(self) -> list[str]:
        """The arrays that are held to an answer. Their values, as NumPy gave them, may differ in
        the last digit from one machine to another."""
        return sorted(pointer.label for pointer, _ in self._wanted)

    def compare(self, results: Mapping[str, NDArray[Any]]) -> list[Output]:
        found = [(pointer, pointer.view(results), values) for pointer, values in self._wanted]
        return [Output(*each, self._wrong(*each[1:])) for each in found]

    def _wrong(self, actual: NDArray[Any], expected: NDArray[Any]) -> NDArray[np.bool_]:
        """Numbers are compared as numbers: 0 is -0, and any NaN will do for a NaN."""
        if actual.dtype.names:
            fields = (self._wrong(actual[name], expected[name]) for name in actual.dtype.names)
            return np.any([each.reshape(*actual.shape, -1).any(-1) for each in fields], axis=0)
        if not np.can_cast(actual.dtype, np.complex128):
            return ~same_bits(actual, expected.astype(actual.dtype))
        with np.errstate(all="ignore"):
            stored = expected if actual.dtype.kind in "iub" else expected.astype(actual.dtype)
            right = (actual == stored) | ((actual != actual) & (expected != expected))
            if self.rtol or self.atol:
                wanted = expected.astype(np.complex128 if np.iscomplexobj(expected) else np.float64)
                right |= np.abs(actual - wanted) <= self._allowance(wanted)
        return np.asarray(~right)

    def _allowance(self, wanted: NDArray[Any]) -> NDArray[Any]:
        sizes = scales(wanted) if self.atol is None else np.abs(wanted)
        return np.where(np.isfinite(sizes), (self.atol or 0) + self.rtol * sizes, 0)


def scales(values: NDArray[Any]) -> NDArray[Any]:
    """What each value's error is measured against.

    A sum that cancels is small, and its error is not, so none counts as less than the median. If
    the median is far above the rest, as that of a mask is, the smallest values set the floor.
    """
    sizes = np.abs(values)
    if not len(usual := sizes[np.isfinite(sizes) & (sizes > 0)].astype(float)):
        return np.asarray(sizes)
    return np.asarray(
        np.maximum(sizes, min(np.median(usual), 1000 * np.quantile(usual, 0.001, method="lower")))
    )


def _pointer(call: Call, key: int | str) -> Pointer:
    names = [parameter.name for parameter in call.kernel.code.parameters]
    place = names.index(key) if isinstance(key, str) and key in names else key
    if isinstance(place, int | np.integer) and -len(names) <= place < len(names):
        found = [pointer for _, pointer in call.arguments[place].pointers]
    else:
        found = [pointer for pointer in call.pointers if pointer.label == key]
    if len(found) != 1:
        choices = (
            f"{index} or {pointer.label!r}" if len(argument.pointers) == 1 else repr(pointer.label)
            for index, argument in enumerate(call.arguments)
            for _, pointer in argument.pointers
        )
        listed = "; ".join([*choices, *map(repr, call.symbols)])
        raise LaunchError(
            f"`expected` has the key {key!r}, which does not name one array of "
            f"{call.kernel.label}. The arrays are: {listed}."
        )
    return found[0]


def _shaped(pointer: Pointer, array: NDArray[Any], values: Any) -> NDArray[Any]:
    """A flat array may stand for any of its size, and one number for every element."""
    wanted = np.asarray(values)
    is_flat = min(wanted.squeeze().ndim, array.squeeze().ndim) <= 1 and wanted.size == array.size
    if wanted.ndim and wanted.shape != array.shape and not is_flat:
        raise LaunchError(
            f"`{pointer.label}` has shape {array.shape}, and its answer has {wanted.shape}."
        )
    is_number = [np.can_cast(each.dtype, np.complex128) for each in (wanted, array)]
    if wanted.dtype.names != array.dtype.names or is_number[0] != is_number[1]:
        raise LaunchError(
            f"`{pointer.label}` holds {array.dtype}, and its answer holds {wanted.dtype}."
        )
    return wanted.reshape(array.shape) if wanted.ndim else np.broadcast_to(wanted, array.shape)
