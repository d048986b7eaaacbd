"""C++ types, as the compiler lays them out."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np

from cornerturn.elements import DType


class Kind(Enum):
    """Those that NumPy has too are given by its letters."""

    FLOAT, SIGNED, UNSIGNED, BOOL = "f", "i", "u", "b"
    POINTER, STRUCT, ARRAY, VOID = "pointer", "struct", "array", "void"
    BITS = "bits"  # PTX gives a size, and leaves the meaning open


class Field(NamedTuple):
    name: str
    offset: int
    type: "CType"


@dataclass(frozen=True)
class CType:
    """`target` is what a pointer points at, or what an array holds."""

    name: str
    kind: Kind
    size: int
    const: bool = False
    target: "CType | None" = None
    fields: tuple[Field, ...] = ()

    @property
    def is_integer(self) -> bool:
        return self.kind in (Kind.SIGNED, Kind.UNSIGNED)

    @property
    def dtype(self) -> DType | None:
        """The NumPy type of a number."""
        is_number = self.kind in (Kind.FLOAT, Kind.SIGNED, Kind.UNSIGNED, Kind.BOOL)
        return np.dtype(f"{self.kind.value}{self.size}") if is_number and self.size <= 8 else None

    @property
    def members(self) -> list[Field]:
        """A struct's fields, or an array's elements."""
        if self.kind is Kind.ARRAY and self.target:
            step = self.target.size
            return [Field(str(i), i * step, self.target) for i in range(self.size // step)]
        return list(self.fields)

    def leaves(self, offset: int = 0) -> list[tuple[int, "CType"]]:
        """Each number or pointer in it, with its offset."""
        if self.kind not in (Kind.STRUCT, Kind.ARRAY):
            return [(offset, self)]
        return [leaf for each in self.members for leaf in each.type.leaves(offset + each.offset)]

    def __str__(self) -> str:
        return f"{'const ' * (self.const and self.kind is not Kind.POINTER)}{self.name}"


VOID = CType("void", Kind.VOID, 0)


class Parameter(NamedTuple):
    name: str
    type: CType

    def __str__(self) -> str:
        return f"{self.type} {self.name}"
