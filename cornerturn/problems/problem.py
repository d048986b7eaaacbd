"""A kernel's job on a matrix, as its `launch`, `needs`, `args` and `computes` lines describe it."""

import copy
import functools
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from cornerturn.elements import DType, c_name, element_type
from cornerturn.errors import CompileError, LaunchError
from cornerturn.problems.jobs import JOBS, Job
from cornerturn.problems.roles import ARRAYS, SIDES, element_types, roles_of
from cornerturn.source.arguments import Argument, Pointer
from cornerturn.source.expressions import Term, evaluate, is_float, split, term
from cornerturn.source.kernel import Call, Kernel
from cornerturn.source.launch import Launch, LaunchRule, Terms, launch_terms, resolve

Shape = tuple[int, int]


def as_shape(shape: Sequence[int]) -> Shape:
    """Check that `shape` is two sides that a kernel's `int rows, int cols` can hold."""
    try:
        rows, cols = (side.__index__() for side in shape)
    except (TypeError, ValueError, AttributeError):
        raise LaunchError(f"A shape is two whole numbers, (rows, cols); got {shape!r}.") from None
    if not (1 <= rows < 2**31 and 1 <= cols < 2**31):
        raise LaunchError(f"Each side must be from 1 to 2**31 - 1; got {rows} x {cols}.")
    return rows, cols


class Problem:
    """A transpose, or another job that only moves a matrix's elements, of one element type.

    By default that is the kernel's own type, or float32 for a template.
    """

    def __init__(self, kernel: Kernel, dtype: DTypeLike | None = None) -> None:
        if not isinstance(kernel, Kernel):
            raise TypeError(
                f"Give a kernel, such as ct.kernel('padded'), or a call of one; got {type(kernel)}."
            )
        self.template = kernel
        wanted = None if dtype is None else element_type(dtype)
        self.dtype: DType = wanted or np.dtype("float32")
        first = [each.name for each in kernel.code.open_parameters[:1] if each.is_type]
        self.is_generic = bool(first)
        self.kernel = kernel.instance(dict.fromkeys(first, c_name(self.dtype)))
        self.roles = roles_of(self.kernel.code.parameters, kernel.setting("args"))
        self._settle_type(wanted)
        self.computes: str | Job = kernel.setting("computes") or "transpose"
        if not callable(self.computes) and self.computes not in JOBS:
            raise CompileError(f"A kernel computes one of {list(JOBS)}; got {self.computes!r}.")
        self.job: Job = self.computes if callable(self.computes) else JOBS[self.computes]

        code = self.kernel.code
        stated = [need for need in split(kernel.setting("needs")) if need]
        self.needs = [
            *map(term, code.expanded(stated)),
            *[term("rows == cols")] * ("n" in self.roles),
        ]
        # A launch may use the kernel's own names for its sides.
        self._sides = dict(zip(SIDES, SIDES))
        self._sides |= {
            p.name: role for p, role in zip(code.parameters, self.roles) if role in SIDES
        }
        self._constants: dict[str, Any] = {"itemsize": self.dtype.itemsize}
        self._adopt(kernel.setting("launch"))

    def _adopt(self, rule: LaunchRule) -> None:
        code, self.rule = self.kernel.code, rule
        self.terms: Terms = {} if callable(rule) else launch_terms(rule, code.expanded)
        used = {name for each in (*self._all_terms, *self.needs) for name in each.names}
        unknown = sorted(used - self._sides.keys() - self._constants.keys())
        self._constants = self._constants | code.values(unknown, c_name(self.dtype))

    def _settle_type(self, wanted: DType | None) -> None:
        pairs = zip(self.roles, self.kernel.code.parameters)
        own = element_types(next(p.type.target for role, p in pairs if role in ARRAYS))
        if wanted is None:
            self.dtype = own[0] if own else self.dtype
        # An integer type carries any element of its size untouched.
        carried = any(each.kind in "iu" and each.itemsize == self.dtype.itemsize for each in own)
        if own and self.dtype not in own and not carried:
            raise LaunchError(f"{self.kernel.label} takes {own[0]} elements, not {self.dtype}.")

    @property
    def in_place(self) -> bool:
        return "inout" in self.roles

    @property
    def array_names(self) -> tuple[str, str]:
        """What the source calls its input and its output."""
        names = {role: p.name or role for role, p in zip(self.roles, self.kernel.code.parameters)}
        return (names["inout"],) * 2 if self.in_place else (names["in"], names["out"])

    def call(self, shape: Shape, source: Any, result: Any) -> Call:
        """The call that fills `result` from `source`. In place, `result` starts as the input."""
        launch, (source_name, result_name) = self.launch(shape), self.array_names
        pointers = {"in": source_name, "out": result_name, "inout": result_name}
        sides = {"rows": shape[0], "cols": shape[1], "n": shape[0]}
        arguments = (
            Pointer(pointers[role])
            if role in pointers
            else np.array(sides[role]).astype(f"i{parameter.type.size}")[()]
            for role, parameter in zip(self.roles, self.kernel.code.parameters)
        )
        arrays = {source_name: source, result_name: result}
        return Call(self.kernel, launch, tuple(map(Argument.of, arguments)), arrays)

    def _names(self, rows: Any, cols: Any) -> dict[str, Any]:
        sides = {"rows": rows, "cols": cols, "n": rows}
        return self._constants | {name: sides[role] for name, role in self._sides.items()}

    @property
    def _all_terms(self) -> list[Term]:
        return [each for part in self.terms.values() for each in part]

    def unchecked_launch(self, shape: Shape) -> Launch:
        if callable(self.rule):
            grid, block, *shared = self.rule(*shape)
            return Launch.of(map(int, np.ravel(grid)), map(int, np.ravel(block)), *map(int, shared))
        return resolve(self.terms, self._names(*shape))

    def launch(self, shape: Sequence[int]) -> Launch:
        """A shape that the kernel cannot take is refused."""
        rows, cols = as_shape(shape)
        self.require_needs((rows, cols))
        launch = self.unchecked_launch((rows, cols))
        try:
            launch.validate()
        except LaunchError as error:
            rounded = self.rounded_down((rows, cols)) if 0 in launch.grid else []
            cure = rounding_cure([d for d in rounded if not evaluate(d, self._names(rows, cols))])
            refusal = f"{self.kernel.label} cannot take {rows} x {cols}. {error} {cure}"
            raise LaunchError(refusal.strip()) from None
        return launch

    def rounded_down(self, shape: Shape) -> list[Term]:
        """The launch's divisions that drop a remainder, besides those like `(cols + 31) / 32`."""
        names, at_zero = self._names(*shape), self._names(0, 0)

        def drops(part: Term) -> bool:
            top, bottom = (evaluate(each, names) for each in part.operands)
            if is_float(top) or is_float(bottom) or not bottom or top % bottom == 0:
                return False
            is_sum = part.operands[0].op in ("+", "-")
            return not (is_sum and evaluate(part.operands[0], at_zero) == bottom - 1)

        return [p for each in self._all_terms for p in each.parts() if p.op == "/" and drops(p)]

    def rounding_up(self, divisions: Collection[Term]) -> "Problem":
        terms = {k: tuple(t.rounding_up(divisions) for t in part) for k, part in self.terms.items()}
        return self.varied(terms=terms)

    def with_rule(self, rule: LaunchRule) -> "Problem":
        variant = copy.copy(self)
        variant._adopt(rule)
        return variant

    def varied(self, **attributes: Any) -> "Problem":
        """A copy with other `terms`, `needs` or other `roles`."""
        variant = copy.copy(self)
        vars(variant).update(attributes)
        return variant

    def require_needs(self, shape: Shape) -> None:
        for need in self.needs:
            if not evaluate(need, self._names(*shape)):
                hint = " x ".join(map(str, self.nearest_shape(shape)))
                raise LaunchError(
                    f"{self.kernel.label} needs `{need.text}`, so it cannot take {shape[0]} x "
                    f"{shape[1]} {self.dtype}. The nearest shape that it takes is {hint}."
                )

    def nearest_shape(self, shape: Shape, no_smaller: bool = False) -> Shape:
        """The shape nearest to `shape` that meets the kernel's needs; if it can be, no smaller."""
        if all(evaluate(need, self._names(*shape)) for need in self.needs):
            return shape
        for reach in (32, 256, 1024):
            around = [np.arange(max(1, side - reach), side + reach + 1) for side in shape]
            sides = np.unique(np.concatenate([np.arange(1, 65), *around]))
            gaps = sides[:, None] - shape[0], sides[None] - shape[1]
            distance = sum(np.where(no_smaller & (gap < 0), -1e6 * gap, abs(gap)) for gap in gaps)
            met = (
                evaluate(need, self._names(sides[:, None], sides[None])) != 0 for need in self.needs
            )
            distances = np.where(functools.reduce(np.logical_and, met), distance, np.inf)
            row, col = np.unravel_index(distances.argmin(), distances.shape)
            if distances[row, col] < np.inf:
                return int(sides[row]), int(sides[col])
        needs = ", ".join(need.text for need in self.needs)
        raise LaunchError(f"No shape near {shape} meets {self.kernel.label}'s needs: {needs}.")


def rounding_cure(divisions: Collection[Term]) -> str:
    if not divisions:
        return ""
    written = " and ".join(f"`{each.text}`" for each in divisions)
    cures = (f"`ceil_div({each.operands[0].text}, {each.operands[1].text})`" for each in divisions)
    verb = "rounds" if len(divisions) == 1 else "round"
    return f"{written} {verb} down, as in C. To round up, write {' and '.join(cures)}."
