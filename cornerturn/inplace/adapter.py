"""Run an in-place transpose's schedule on a CuPy array."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import cupy

from cornerturn.elements import element_type
from cornerturn.gpu import device, launch
from cornerturn.inplace.passes import ARRAY, SCRATCH, schedule
from cornerturn.problems import as_shape

Passes = dict[str, list[Callable[[], None]]]


@contextlib.contextmanager
def bound(a: Any) -> Iterator[Passes]:
    """The launches of each pass. All that can fail is done here, before `a` is touched."""
    launch.require_matrix(a)
    if a.ndim == 2 and a.size == 0:
        yield {}
        return
    limit, aligned = device.shared_limit(a.device.id), a.data.ptr % 16 == 0
    plan = schedule(as_shape(a.shape), element_type(a.dtype), limit, aligned)
    with _scratch(plan.scratch_elements * a.itemsize) as scratch:
        addresses = {ARRAY: a.data.ptr, SCRATCH: scratch}
        yield {
            name: [launch.bind(c, addresses) for c in calls] for name, calls in plan.passes.items()
        }


@contextlib.contextmanager
def _scratch(size: int) -> Iterator[int]:
    """A graph runs long after CuPy's pool has lent the memory again, so it must own its own."""
    stream = cupy.cuda.get_current_stream()
    if size and stream.is_capturing():
        address = cupy.cuda.runtime.mallocAsync(size, stream.ptr)
        try:
            yield address
        finally:
            cupy.cuda.runtime.freeAsync(address, stream.ptr)
    else:
        memory = cupy.cuda.alloc(size)
        yield memory.ptr
