"""The keys under which format 1 filed its results, so that those recordings still give them.

Nothing here may change what it computes. Format 1 read C++ by patterns, keyed a launch by its
text, in which `/` rounded up, and left out what a kernel computes.
"""

import itertools
import re
from collections.abc import Container, Iterator, Sequence
from pathlib import Path

from cornerturn.errors import CornerTurnError, ModelError
from cornerturn.files import KERNELS, read_source
from cornerturn.measurements import keys
from cornerturn.problems import Problem, Shape
from cornerturn.source.expressions import NAME, NUMBER, Term, split, term
from cornerturn.source.kernel import Call, Kernel
from cornerturn.source.launch import launch_line, launch_parts
from cornerturn.tracing import sample_matrix, trace_matrix

_STRING = r'"(?:\\.|[^"\\\n])*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|[\w.]+|<<=?|>>=?|&&|\|\||\+\+|--|->|::|[-+*/%&|^<>=!]=|\S")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)
_ALL_EDGES = [(1021, 2053), (4099, 1031)]
_MOST_SPELLINGS = 256


def matrix_key(kind: str, problem: Problem, shape: Shape, filed: Container[str]) -> str | None:
    """The key of a result for the same code, the same launch and the same job, if there is one."""
    for described in _descriptions(problem, [shape]):
        if (key := keys.key(kind, described, shape, problem.dtype)) in filed:
            return key if kind == "counters" or _does_its_job(problem, shape) else None
    return None


def experiment_key(parts: Sequence[object], filed: Container[str]) -> str | None:
    """An experiment may launch its kernels on any shape, so their launches must always agree."""

    def describe(thing: object, choice: int) -> object:
        if not isinstance(thing, Kernel):
            return keys.description(thing)
        problem = Problem(thing)
        found = list(_descriptions(problem, [problem.nearest_shape(s) for s in _ALL_EDGES]))
        return found[choice] if found else None

    try:
        candidates = [keys.key(*parts, describe=lambda t, c=c: describe(t, c)) for c in (0, -1)]  # type: ignore[misc]
    except CornerTurnError:  # format 1 had no such kernel
        return None
    return next((key for key in candidates if key in filed), None)


def library_fingerprint(calls: Sequence[Call]) -> str:
    sources = {call.kernel.name.partition("<")[0]: call.kernel.source for call in calls}
    launches = [
        (*c.kernel.name[:-1].split("<", 1), *c.launch.grid, *c.launch.block, c.launch.shared, plan)
        for c in calls
        for plan in [c.arguments[-1].data.hex()]
    ]
    return keys.key([_code(sources[name], None) for name in sorted(sources)], launches)


def _does_its_job(problem: Problem, shape: Shape) -> bool:
    """It was right for whatever job it had then. If it is right for this one, they are the same."""
    small = problem.nearest_shape(
        (min(shape[0], 96 + shape[0] % 32), min(shape[1], 160 + shape[1] % 32))
    )
    try:
        covering = problem.rounding_up(problem.rounded_down(small))
        return trace_matrix(covering, sample_matrix(small, problem.dtype), records=False).correct
    except ModelError:
        return problem.computes == (problem.template.remark("computes") or "transpose")
    except CornerTurnError:
        return False


def _code(source: str, folder: Path | None) -> str:
    headers: dict[str, str] = {}
    pending = [source]
    while pending:
        for name in _INCLUDE.findall(pending.pop()):
            paths = (Path(place, name) for place in (folder, KERNELS) if place)
            if name not in headers and (path := next(filter(Path.is_file, paths), None)):
                headers[name] = read_source(path)
                pending.append(headers[name])
    code = _COMMENT.sub(lambda found: found[1] or " ", "\n".join([source, *headers.values()]))
    return " ".join(_TOKEN.findall(re.sub(r"(?m)^\s*#.*", r"\g<0> ;;", code.replace("\\\n", ""))))


def _descriptions(problem: Problem, shapes: list[Shape]) -> Iterator[list[object]]:
    """How format 1 described the kernel, with each launch line that then gave today's launch."""
    kernel = problem.template
    head: list[object] = [_code(kernel.source, kernel.folder), kernel.name, problem.roles]
    if callable(problem.rule):
        yield [*head, problem.rule]
        return
    parts = {
        name: [term(text) for text in split(t)] for name, t in launch_parts(problem.rule).items()
    }
    choices = itertools.product(
        *(itertools.product(*map(_spellings, each)) for each in parts.values())
    )
    for choice in itertools.islice(choices, _MOST_SPELLINGS):
        line = launch_line(dict(zip(parts, map(",".join, choice))))
        old = problem.with_rule(line)
        if all(
            old.rounding_up(old.rounded_down(s)).unchecked_launch(s) == problem.unchecked_launch(s)
            for s in shapes
        ):
            yield [*head, line.replace(" ", "")]


def _spellings(now: Term) -> list[str]:
    """What a term may have been before it was upgraded: `ceil_div(cols, 32)` was `cols/32`."""
    found = [] if any(part.op in ("ceil_div", "ceil") for part in now.parts()) else [now.text]
    match now:
        case Term("ceil_div", (top, bottom)) | Term("ceil", (Term("/", (top, bottom)),)):
            pass
        case Term("+", (Term("/", (Term("-", (top, _)), bottom)), _)):  # (cols - 1) / 32 + 1
            pass
        case Term("/", (Term("-", (Term("+", (top, _)), _)) | Term("+", (top, _)), bottom)):
            pass
        case _:
            return found or [now.text]
    tops = [f"({top.text})"] + [top.text] * (top.op in (NAME, NUMBER, "*"))
    bottom_text = (
        bottom.text.removesuffix("f").removesuffix(".0") if bottom.op == NUMBER else bottom.text
    )
    bottoms = [f"({bottom_text})"] + [bottom_text] * (bottom.op in (NAME, NUMBER))
    return [*found, *(f"{a}/{b}" for a in reversed(tops) for b in reversed(bottoms))]
