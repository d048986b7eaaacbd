"""The book's kernels and the dozen, each changed by one token.

`python -m tests.mutation.mutants COUNT SEED` prints the checker's verdict on a random sample.
"""

import random
import sys
from typing import NamedTuple

import cornerturn as ct
from cornerturn.errors import CompileError, LaunchError, ModelLimit
from cornerturn.source.book import book_kernels
from cornerturn.source.syntax import syntax, text_of
from tests.calls import dozen

CASES = {make.__name__: make for make in dozen.DOZEN}
_SWAPS = """<,<= >,>= +,- *,+ /,% &&,|| ==,!= ^,| &,| +=,= *=,+= x,y rows,cols top,left row,col r,c
blockIdx,threadIdx blockDim,gridDim __syncthreads,__syncwarp size_t,int in,out m,n i,t upper,lower
above,below now,next atomicAdd,atomicExch"""
_PAIRS = [pair.split(",") for pair in _SWAPS.split()]


class Mutant(NamedTuple):
    kernel: str
    line: int
    column: int
    old: str
    new: str

    def build(self):
        original = _original(self.kernel)
        lines = original.source.split("\n")
        text, end = lines[self.line - 1], self.column + len(self.old)
        assert text[self.column : end] == self.old, f"{self.kernel} has changed"
        lines[self.line - 1] = text[: self.column] + self.new + text[end:]
        return ct.Kernel("\n".join(lines), original.name)

    def check(self):
        kernel = self.build()
        return CASES[self.kernel](0).check(kernel) if self.kernel in CASES else ct.check(kernel)

    def verdict(self):
        """The first fault; or a limit of size that the original lacks; or `correct`."""
        try:
            report = self.check()
        except ModelLimit:
            return "endless"
        limits = [each.kind for each in report.limits if each.kind in ("overflow", "size")]
        return str(report.faults[0].kind) if report.faults else next(iter(limits), "correct")


def _original(name):
    return dozen.kernel(name) if name in CASES else ct.kernel(name)


def every_mutant():
    for name in [*book_kernels(), *CASES]:
        for node in syntax(_original(name).source).nodes:
            old = text_of(node) if not node.children else ""
            news = [b if a == old else a for a, b in _PAIRS if old in (a, b)]
            if node.type == "number_literal" and old.isdigit():
                news = {int(old) + 1, abs(int(old) - 1), 2 * int(old)} - {int(old)}
            for new in sorted(map(str, news)):
                yield Mutant(name, node.start_point.row + 1, node.start_point.column, old, new)


def sample(count, seed):
    """That many which compile, each with its verdict."""
    mutants = list(every_mutant())
    random.Random(seed).shuffle(mutants)
    for mutant in mutants:
        try:
            yield mutant, mutant.verdict()
        except (CompileError, LaunchError):
            continue
        if not (count := count - 1):
            return


if __name__ == "__main__":
    for mutant, verdict in sample(*map(int, sys.argv[1:])):
        print(*mutant, verdict, sep=",", flush=True)
