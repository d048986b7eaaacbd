"""Run an in-place transpose's schedule on a CuPy array."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import cupy

from cornerturn.elements import DType, element_type
from cornerturn.gpu import device, launch
from cornerturn.inplace.passes import ARRAY, SCRATCH, schedule
from cornerturn.problems import Shape, as_shape

Passes = dict[str, list[Callable[[], None]]]


@contextlib.contextmanager
def bound(a: Any) -> Iterator[Passes]:
    """The launches of each pass. All that can fail is done here, before `a` is touched."""
    launch.require_matrix(a)
    if a.ndim == 2 and a.size == 0:
        yield {}
        return
    job = as_shape(a.shape), a.dtype, a.data.ptr % 16 == 0, a.device.id
    with _scratch(_prepared(*job)[1] * a.itemsize) as scratch:
        yield _addressed(job, a.data.ptr, scratch)


@functools.lru_cache(maxsize=64)
def _addressed(job: tuple[Shape, DType, bool, int], array: int, scratch: int) -> Passes:
    addresses = {ARRAY: array, SCRATCH: scratch}
    return {name: [each.at(addresses) for each in own] for name, own in _prepared(*job)[0].items()}


@functools.lru_cache(maxsize=64)
def _prepared(
    shape: Shape, dtype: DType, aligned: bool, gpu: int
) -> tuple[dict[str, list[launch.Launcher]], int]:
    plan = schedule(shape, element_type(dtype), device.shared_limit(gpu), aligned)
    passes = {name: list(map(launch.Launcher, calls)) for name, calls in plan.passes.items()}
    return passes, plan.scratch_elements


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
