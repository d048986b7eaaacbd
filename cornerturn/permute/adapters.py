"""Run the library's plans on a GPU. A warm call is a look-up, an allocation and a launch."""

import functools
import sys
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any, NamedTuple

import cupy
from cupy.cuda.function import CNumpyArray
from cupy.cuda.runtime import getDevice

from cornerturn.costs import SECTOR
from cornerturn.errors import LaunchError
from cornerturn.gpu import device
from cornerturn.permute import arrays, lifetimes
from cornerturn.permute.layout import as_axes, normal_axes, simplify
from cornerturn.permute.planner import choose
from cornerturn.source.kernel import Kernel

REMEMBERED_PLANS = 1024  # of up to 4 KB each


class _Job(NamedTuple):
    shape: tuple[int, ...]
    extent: tuple[int, int]
    function: Any  # None when there is nothing to move
    threads: int
    block: int
    shared: int
    parameters: Any


def transpose(a: Any, axes: Iterable[int] | None, out: Any) -> Any:
    if not isinstance(a, cupy.ndarray):
        torch = sys.modules.get("torch")
        if torch and isinstance(a, torch.Tensor):
            return _transpose_tensor(torch, a, axes, out)
        return _transpose_foreign(arrays.from_dlpack(a, "The input"), axes, out)
    memory, gpu = a.data, getDevice()
    if memory.device_id != gpu:
        with a.device:
            return transpose(a, axes, out)

    problem = a.shape, a.strides, as_axes(axes), a.itemsize, gpu, memory.ptr % SECTOR
    job = _prepare(problem, 0)
    if out is None:
        out = cupy.ndarray(job.shape, a.dtype)
    elif isinstance(out, cupy.ndarray):
        arrays.check_out(arrays.of_cupy(a), arrays.of_cupy(out), job.shape, job.extent)
    else:
        return _transpose_foreign(a, axes, out)
    if skew := out.data.ptr % SECTOR:
        job = _prepare(problem, skew)
    if job.function:
        job.function(job.threads, (a, out, job.parameters), job.shared, job.block)
    return out


def _transpose_foreign(a: Any, axes: Iterable[int] | None, out: Any) -> Any:
    """`a` is a CuPy array by now, but another library owns its memory, or that of `out`."""
    target = out if out is None or isinstance(out, cupy.ndarray) else arrays.writable(out)
    with a.device:
        result = transpose(a, axes, target)
        lifetimes.hold((a, target))
    return result if out is None else out


def _transpose_tensor(torch: Any, a: Any, axes: Iterable[int] | None, out: Any) -> Any:
    """Works from the tensor's address, so it takes types that CuPy has no name for."""
    seen = arrays.of_tensor(torch, a, "The input")
    if seen.gpu != getDevice():
        with cupy.cuda.Device(seen.gpu):
            return _transpose_tensor(torch, a, axes, out)
    size = a.element_size()
    strides = tuple([size * stride for stride in a.stride()])
    problem = seen.shape, strides, as_axes(axes), size, seen.gpu, seen.address % SECTOR
    job = _prepare(problem, 0)
    if out is None:
        out = a.new_empty(job.shape)
    elif isinstance(out, torch.Tensor):
        arrays.check_out(seen, arrays.of_tensor(torch, out, "out"), job.shape, job.extent)
        torch.autograd.graph.increment_version(out)  # autograd may have saved its old values
    else:
        raise LaunchError(f"The input is a tensor, so out must be; got {type(out).__name__}.")
    if (target := out.data_ptr()) % SECTOR:
        job = _prepare(problem, target % SECTOR)
    if job.function:
        stream = SimpleNamespace(ptr=torch.cuda.current_stream(seen.gpu).cuda_stream)
        job.function(
            job.threads, (seen.address, target, job.parameters), job.shared, job.block, stream
        )
    return out


@functools.lru_cache(maxsize=REMEMBERED_PLANS)
def _prepare(problem: tuple[Any, ...], out_skew: int) -> _Job:
    shape, strides, axes, itemsize, gpu, in_skew = problem
    order = normal_axes(axes, len(shape))
    layout = simplify(shape, strides, order, itemsize, in_skew, out_skew)
    call = choose(layout).call
    launch, struct = call.launch, device.by_value(call.arguments[-1].data)
    return _Job(
        tuple(shape[k] for k in order),
        layout.extent if layout.nbytes else (0, 0),
        _function(call.kernel, gpu) if layout.nbytes else None,
        launch.blocks * launch.threads,
        launch.threads,
        launch.shared,
        CNumpyArray(struct),  # what CuPy would wrap it in, at every call
    )


@functools.cache  # shapes are arguments, not template parameters: there are 27 kernels in all
def _function(kernel: Kernel, gpu: int) -> Any:
    with cupy.cuda.Device(gpu):
        return device.load(kernel).linear_launch
