"""The checker's verdict, as data, as JSON and as text."""

import textwrap
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from cornerturn.checker.advice import Advice
from cornerturn.checker.diagnosis import Cell, cell_grid
from cornerturn.display import Displayed
from cornerturn.model import Cost, Fault, Kind
from cornerturn.problems import Shape
from cornerturn.source.compiler import MODEL_ARCH
from cornerturn.source.kernel import Kernel
from cornerturn.source.ptx import Site
from cornerturn.tracing import Trace

_MAP_ROWS, _MAP_COLS = 24, 72


class Finding(NamedTuple):
    """A fault, with the smallest shape on which it was seen. That of a call has no shape."""

    kind: Kind
    site: Site
    shape: Shape | None
    message: str

    @staticmethod
    def of(fault: Fault, shape: Shape | None, hint: str) -> "Finding":
        text = fault.message.replace("thread", "Thread", fault.message.startswith("thread "))
        return Finding(fault.kind, fault.site, shape, f"{text} {hint}".strip())

    @property
    def line(self) -> int:
        return self.site.line

    @property
    def place(self) -> str:
        return "{}, at {} x {}".format(self.site, *self.shape) if self.shape else str(self.site)


class Limit(NamedTuple):
    """A size, a type or a GPU with which a correct kernel stops being so."""

    kind: str
    message: str


@dataclass(repr=False)
class Report(Displayed):
    """What `ct.check` found. It displays as a verdict, with the source and its costs.

    Attributes:
        faults: Each has a `kind`, a `line`, a `shape` and a `message`. Causes come first.
        limits: Sizes, types and GPUs with which a correct kernel stops being so. `ok` stays true.
        advice: For a correct kernel, why a line costs more than it need.
        cautions: For a correct kernel, anything else that its author should know.
        costs: The cost of each line, for each shape that was run; for a call, under `None`.
    """

    kernel: Kernel
    dtype: str
    compared: bool = True  # was there a right answer to hold the output to?
    assumed: dict[str, str] = field(default_factory=dict)
    faults: list[Finding] = field(default_factory=list)
    limits: list[Limit] = field(default_factory=list)
    advice: list[Advice] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    costs: dict[Shape | None, list[Cost]] = field(default_factory=dict)
    typical: Trace | None = None  # the run whose costs are shown
    failing: Trace | None = None  # the run whose wrong cells are shown

    @property
    def ok(self) -> bool:
        return not self.faults

    @property
    def kinds(self) -> set[str]:
        return {fault.kind for fault in self.faults}

    @property
    def arch(self) -> str:
        return f"sm_{MODEL_ARCH}"

    @property
    def verdict(self) -> str:
        outcome = f"{len(self.faults)} fault{'s' * (len(self.faults) != 1)}"
        if self.ok and None in self.costs:
            outcome = "correct" if self.compared else "no faults, with no answer to compare"
        elif self.ok:
            outcome = f"correct on {len(self.costs)} shape{'s' * (len(self.costs) != 1)}"
        return (
            f"{self.kernel.label}: {outcome} ({', '.join(filter(None, [self.dtype, self.arch]))})"
        )

    def as_json(self) -> dict[str, Any]:
        faults = [
            {"kind": f.kind, "line": f.line, "shape": f.shape, "message": f.message}
            for f in self.faults
        ]
        fields = ("line", "space", "op", "requests", "transactions", "ideal")
        costs = [
            {"shape": shape}
            | {name: getattr(cost, name) for name in fields}
            | ({"note": cost.note} if cost.note else {})
            for shape, each in self.costs.items()
            for cost in each
        ]
        return {
            "ok": self.ok,
            "dtype": self.dtype,
            "arch": self.arch,
            "assumed": self.assumed,
            "faults": faults,
            "limits": [limit._asdict() for limit in self.limits],
            "advice": self.advice,
            "notes": self.cautions,
            "costs": costs,
        }

    def __repr__(self) -> str:
        lines, source = [self.verdict], self.kernel.source.split("\n")
        for fault in self.faults:
            quoted = [f"    | {text.strip()}" for text in source[fault.line - 1 : fault.line]]
            lines += ["", f"{fault.kind}: {fault.place}", *quoted, _indented(fault.message)]
        if self.failing:
            lines += ["", *_cell_map(self.failing)]
        if self.typical and self.ok:
            lines += ["", f"Modelled cost of a request, at {self.typical.size_text}:"]
            lines += [
                f"    {cost.site}: {cost.space} {cost.op}, {cost.summary}"
                for cost in self.typical.costs
            ]
        for advice in self.advice:
            lines += ["", "cost:", _indented(advice)]
        for caution in self.cautions:
            lines += ["", "note:", _indented(caution)]
        for limit in self.limits:
            lines += ["", f"{limit.kind} limit:", _indented(limit.message)]
        return "\n".join(lines)


def _indented(text: str) -> str:
    return textwrap.fill(text, 96, initial_indent="    ", subsequent_indent="    ")


def _cell_map(run: Trace) -> list[str]:
    """The output in characters. Where one stands for several cells, it shows the worst."""
    output, states = run.outputs[0], cell_grid(run)
    steps = [-(-side // most) for side, most in zip(states.shape, (_MAP_ROWS, _MAP_COLS))]
    for axis, step in enumerate(steps):
        states = np.maximum.reduceat(states, np.arange(0, states.shape[axis], step), axis)
    marks = {Cell.RIGHT: ".", Cell.UNWRITTEN: "o", Cell.WRONG: "X"}
    scale = f"; a mark is {steps[0]} x {steps[1]} cells" * (steps != [1, 1])
    title = f"`{output.pointer.label}`, at {run.size_text} (. right, X wrong, o unwritten{scale}):"
    return [title, *("    " + "".join(marks[state] for state in row) for row in states)]
