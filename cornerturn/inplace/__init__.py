"""Transposing in place: the mathematics, the schedule of launches, and running it."""

import itertools
from typing import Any

from cornerturn import model
from cornerturn.costs import Lanes
from cornerturn.elements import POISON, element_type, filled
from cornerturn.gpu.driver import require_gpu
from cornerturn.inplace.decomposition import Decomposition, c2r_steps
from cornerturn.inplace.passes import ARRAY, SCRATCH, schedule
from cornerturn.problems import as_shape
from cornerturn.source.arguments import require_contiguous

__all__ = ["Decomposition", "c2r_steps", "schedule", "simulate", "transpose_in_place"]


def transpose_in_place(a: Any) -> Any:
    """Transpose a C-contiguous CuPy matrix within its own memory.

    Returns a `(cols, rows)` view of that memory; `a` itself keeps its old shape. A square needs
    no other memory. Any other shape borrows scratch memory of at most a sixteenth of the array,
    or one row or column if that is more.
    """
    require_gpu()
    from cornerturn.inplace import adapter

    with adapter.bound(a) as passes:
        for launch in itertools.chain(*passes.values()):
            launch()
    return a.reshape(a.shape[::-1])


def simulate(a: Lanes, shared_limit: int = 48 << 10) -> tuple[Lanes, dict[str, list[model.Log]]]:
    """The same launches on the CPU model: the result, and each pass's logs. `a` is left alone."""
    require_contiguous(a.flags.c_contiguous, "np")
    plan = schedule(as_shape(a.shape), element_type(a.dtype), shared_limit)
    arrays = {ARRAY: a.copy(), SCRATCH: filled(plan.scratch_elements, POISON, a.dtype)}
    logs: dict[str, list[model.Log]] = {name: [] for name in plan.passes}
    for name, calls in plan.passes.items():
        for call in calls:
            logs[name].append(log := model.run(call.on(arrays), keep_values=True))
            arrays = log.results
    return arrays[ARRAY].reshape(a.shape[::-1]), logs
