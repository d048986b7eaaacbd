"""The things that a kernel can do wrong."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto

from cornerturn.source.ptx import Site


class Kind(StrEnum):
    """Causes come before their effects."""

    LAUNCH = "launch"
    BARRIER = "barrier"
    RACE = "race"
    MISALIGNED = "misaligned"
    OUT_OF_BOUNDS = "out-of-bounds"
    UNINITIALISED = "uninitialised"
    WRONG_VALUE = "wrong-value"
    UNWRITTEN = "unwritten"

    def __repr__(self) -> str:
        return repr(self.value)

    @property
    def rank(self) -> int:
        return list(Kind).index(self)


class Variety(Enum):
    """Those faults that are treated apart from the rest of their kind."""

    ASSERTION = auto()  # the kernel stopped itself
    COLLISION = auto()  # a race of two writes, which is most often a wrong index


@dataclass(frozen=True)
class Fault:
    """Something that a kernel did wrong, in words that name the threads."""

    kind: Kind
    site: Site
    message: str
    cure: str = ""  # where the fault itself says what to do
    variety: Variety | None = None

    @property
    def line(self) -> int:
        return self.site.line
