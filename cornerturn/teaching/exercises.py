"""The exercises: kernels to finish, which are held to a goal."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

from cornerturn.checker import Report, check
from cornerturn.errors import CompileError
from cornerturn.files import KERNELS, read_source
from cornerturn.plots import listing, verdicts
from cornerturn.plots.display import card
from cornerturn.plots.figure import plural
from cornerturn.problems import Problem
from cornerturn.source import expressions
from cornerturn.source.kernel import Kernel
from cornerturn.tracing import Trace

FOLDER = KERNELS / "exercises"


class Goal(NamedTuple):
    """One term of a solution's `// goal:` line, such as `shared_load <= 1`, and how it fared."""

    name: str
    description: str
    actual: float
    met: bool


@dataclass(repr=False)
class Attempt:
    """The outcome of an exercise. `passed` means correct, and within the goal's costs."""

    report: Report
    goals: list[Goal]
    untouched: bool

    @property
    def passed(self) -> bool:
        return self.report.ok and all(goal.met for goal in self.goals)

    @property
    def advice(self) -> list[str]:
        """The checker's advice on the costs that miss their goal."""
        missed = {goal.name for goal in self.goals if not goal.met}
        return [each for each in self.report.advice if each.topic in missed]

    def __repr__(self) -> str:
        return f"<{'Passed' if self.passed else 'Not yet'}: {self.report.verdict}>"

    def _repr_html_(self) -> str:
        lead = "Passed" if self.passed else "The starter" if self.untouched else "Not yet"
        state = plural(len(self.report.faults), "fault")
        if self.report.ok:
            state = f"correct, {'and within' if self.passed else 'but short of'} its goal"
        parts = [verdicts.banner(self.passed, f"{lead}: {state}")]
        for goal in self.goals:
            heading = "Goal met:" if goal.met else "Goal missed:"
            parts.append(verdicts.item(heading, f"{goal.description}. Yours: {goal.actual:.4g}."))
        parts.append(verdicts.findings(self.report, self.advice))
        return card("".join(parts)).html + ("" if self.untouched else verdicts.details(self.report))


@dataclass(frozen=True)
class Exercise:
    """A kernel to finish. It displays as its solution, folded away.

    Attributes:
        starter: The source to begin from.
        solution: A source that passes.
    """

    name: str
    starter: str
    solution: str

    def check(self, source: str) -> Attempt:
        """Check your own source: is it right, and does it meet the goal?"""
        model = Problem(Kernel(self.solution))
        needs = ", ".join(need.text for need in model.needs)  # the exercise chooses the shapes
        report = check(Kernel(source, needs=needs, computes=model.computes), dtype=model.dtype)
        terms = expressions.split(model.kernel.setting("goal"))
        figures = _figures(report.typical) if report.ok and report.typical else {}
        goals = [_judge(term, figures) for term in terms if figures]
        return Attempt(report, goals, source.split() == self.starter.split())

    def _repr_html_(self) -> str:
        return listing.folded("Solution", listing.source(self.solution)).html


def exercise(name: str) -> Exercise:
    """The exercise whose files are `kernels/exercises/NAME.cu` and `NAME_solution.cu`."""
    if name not in names():
        raise CompileError(f"There is no exercise {name!r}. There are: {', '.join(names())}.")
    starter, solution = (read_source(FOLDER / f"{name}{end}.cu") for end in ("", "_solution"))
    return Exercise(name, starter, solution)


def names() -> list[str]:
    return sorted(path.stem.removesuffix("_solution") for path in FOLDER.glob("*_solution.cu"))


def _figures(run: Trace) -> dict[str, tuple[str, float]]:
    """All that a goal can name, each with its description."""
    figures: dict[str, tuple[str, float]] = {}
    for space in ("global", "shared"):
        for op in ("load", "store"):
            cost = run.cost(space, op)
            each = cost.per_request if cost.requests else 0
            figures[f"{space}_{op}"] = f"{cost.unit} for each {space} {op}", each
    moves = run.select("global", "load") + run.select("global", "store")
    threads = math.prod(run.geometry.grid + run.geometry.block)
    shared = sum(array.size for array in run.arrays if array.space == "shared")
    local = sum(len(access.warps) for access in run.accesses if access.space == "local")
    warps = math.prod(run.geometry.grid) * run.geometry.warps_per_block
    first_warp = (access for access in run.accesses if access.warps[0] == 0)
    early = itertools.takewhile(lambda a: (a.space, a.op) == ("global", "load"), first_warp)
    return figures | {
        "width": ("bytes in the narrowest global access", min((a.width for a in moves), default=0)),
        "bytes_per_thread": ("bytes a thread", run.outputs[0].actual.nbytes / threads),
        "in_flight": ("bytes that a thread loads before it uses any", sum(a.width for a in early)),
        "wasted": ("wasted sectors", sum(int((a.transactions - a.ideal).sum()) for a in moves)),
        "shared_bytes": ("bytes of shared memory", shared),
        "local": ("requests to local memory", local),
        "shuffles": ("shuffles a warp", sum(len(each.warps) for each in run.shuffles) / warps),
    }


def _judge(term: str, figures: dict[str, tuple[str, float]]) -> Goal:
    name, relation, bound = term.split()
    description, actual = figures[name]
    words = {"<=": "at most", ">=": "at least", "==": "exactly"}[relation]
    met = expressions.evaluate(expressions.term(term), {name: actual})
    return Goal(name, f"{description}: {words} {bound}", actual, bool(met))
