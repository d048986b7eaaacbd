"""The ladder: the book's stages, measured together."""

from cornerturn.errors import CompileError
from cornerturn.measurements.bandwidth import Measurements, measure
from cornerturn.source.book import kernel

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


def ladder(last: str = STAGES[-1], *, recording: str | None = None) -> Measurements:
    """Measure the book's stages in order, as far as the one named `last`."""
    if last not in STAGES:
        raise CompileError(f"{last!r} is not a stage. They are: {', '.join(STAGES)}.")
    stages = [kernel(name) for name in STAGES[: STAGES.index(last) + 1]]
    stages[0].label = "simple copy"  # not the copy line, which it may not reach
    return measure(stages, recording=recording)
