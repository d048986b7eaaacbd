"""The ladder: the book's stages, measured together."""

import itertools

from cornerturn.errors import CompileError
from cornerturn.measurements.bandwidth import Measurements, measure
from cornerturn.source.book import kernel
from cornerturn.source.kernel import Kernel

STAGES = [
    "copy",
    "naive",
    "naive_gather",
    "tiled",
    "padded",
    "batched",
    "swizzled",
    "tuned",
    "shuffle",
]


def ladder(last: str | Kernel = STAGES[-1], *, recording: str | None = None) -> Measurements:
    """Measure the book's stages in order, as far as the one named `last`.

    A kernel takes the place of the stage that has its name, or else follows them all.
    """
    name = last.name if isinstance(last, Kernel) else last
    if name not in STAGES and not isinstance(last, Kernel):
        raise CompileError(f"{last!r} is not a stage. They are: {', '.join(STAGES)}.")
    before = itertools.takewhile(lambda stage: stage != name, STAGES)
    stages = [*map(_stage, before), last if isinstance(last, Kernel) else _stage(last)]
    return measure(stages, recording=recording)


def _stage(name: str) -> Kernel:
    stage = kernel(name)
    if name == "copy":
        stage.label = "simple copy"  # not the copy line, which it may not reach
    return stage
