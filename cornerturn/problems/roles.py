"""What a matrix kernel's parameters are for, and what its elements are."""

from collections.abc import Sequence

import numpy as np

from cornerturn.elements import DType
from cornerturn.errors import CompileError
from cornerturn.source.datatypes import CType, Kind, Parameter

ARRAYS, SIDES = ("in", "out", "inout"), ("rows", "cols", "n")
_OUTPUT_WORDS = ("out", "dst", "dest", "odata", "result", "target")


def roles_of(parameters: Sequence[Parameter], stated: str) -> list[str]:
    """As stated, or else as the signature suggests."""
    roles = [role.strip() for role in stated.split(",")] if stated else _likely(parameters)
    arrays = sorted(role for role in roles if role in ARRAYS)
    fits = (_fits(role, parameter.type) for role, parameter in zip(roles, parameters))
    if len(roles) != len(parameters) or arrays not in (["in", "out"], ["inout"]) or not all(fits):
        raise CompileError(
            f"The parameters ({', '.join(map(str, parameters))}) do not fit "
            f"`{stated or 'in,out,rows,cols'}`. A transpose takes two pointers (in, out) or one "
            "(inout), and integers that are each rows, cols or n. Give their order with --args, or "
            "in an `// args:` line. Any other kernel is run through `Kernel.call`."
        )
    return roles


def _fits(role: str, type_: CType) -> bool:
    if type_.kind is Kind.BITS:
        return role in SIDES or (role in ARRAYS and type_.size == 8)
    if type_.kind is Kind.POINTER:
        return role in ARRAYS and type_.target is not None and type_.target.kind is not Kind.POINTER
    return role in SIDES and type_.is_integer


def _likely(parameters: Sequence[Parameter]) -> list[str]:
    def points(each: Parameter) -> bool:
        return each.type.kind is Kind.POINTER or (each.type.kind, each.type.size) == (Kind.BITS, 8)

    def as_output(each: Parameter) -> tuple[bool, bool]:
        writable = not (each.type.target and each.type.target.const)
        return writable, any(word in each.name.lower() for word in _OUTPUT_WORDS)

    pointers = [each for each in parameters if points(each)]
    numbers = [each.name.lower() for each in parameters if not points(each)]
    arrays = ["inout"] if len(pointers) == 1 else ["in", "out"]
    if len(pointers) == 2 and as_output(pointers[0]) > as_output(pointers[1]):
        arrays.reverse()
    sides = ["n"] if len(numbers) == 1 else ["rows", "cols"]
    first = numbers[0] if numbers else ""
    if "col" in first or "width" in first or first == "w" or first.endswith("x"):
        sides.reverse()
    queues = {True: iter(arrays), False: iter(sides)}
    return [next(queues[points(each)], "?") for each in parameters]


def element_types(pointee: CType | None) -> list[DType]:
    """What such a pointer may point at, the likeliest first. None at all means anything.

    A `float2` is two floats, or one 8-byte element.
    """
    if pointee is None or pointee.kind is Kind.VOID:
        return []
    while pointee.kind is Kind.ARRAY and pointee.target:
        pointee = pointee.target
    if pointee.dtype:
        return [np.dtype("u1") if pointee.kind is Kind.BOOL else pointee.dtype]
    if pointee.size not in (1, 2, 4, 8, 16):
        raise CompileError(
            f"`{pointee.name}` is {pointee.size} bytes. An element must be 1, 2, 4, 8 or 16."
        )
    parts = {leaf.dtype for _, leaf in pointee.leaves()}
    if pointee.name.endswith(("2", "4")) and len(parts) == 1 and (part := parts.pop()):
        return [part, np.dtype(f"{'c' if pointee.size >= 8 else 'u'}{pointee.size}")]
    return [np.dtype(f"{'c' if pointee.size == 16 else 'u'}{pointee.size}")]
