"""The library: any shape, any axes, close to the speed of a copy.

layout                  drop and merge axes, and widen the element
planner                 choose a kernel, by rule
direct, tiles, slide    each kernel's call
cutting, packing        choose slide's tile; turn a plan's numbers into bytes
simulation              run a plan on the CPU model
adapters, arrays, lifetimes    run it on a GPU, for CuPy, PyTorch and DLPack
"""

import functools
from collections.abc import Callable, Iterable
from typing import Any

from cornerturn.gpu.driver import require_gpu
from cornerturn.permute.planner import Plan, plan
from cornerturn.permute.simulation import simulate

__all__ = ["Plan", "plan", "simulate", "transpose"]


def transpose(a: Any, axes: Iterable[int] | None = None, *, out: Any = None) -> Any:
    """Return `a` with its axes permuted, as a new C-contiguous array: NumPy's result, bit for bit.

    `a` is a CuPy array, a PyTorch tensor or another DLPack array on a GPU, with any strides. A
    tensor gives a tensor, in order on PyTorch's current stream; the others give a CuPy array, on
    CuPy's. `out`, if given, is a writable, C-contiguous array of the result's shape and type that
    shares no memory with `a`. The call queues one kernel and does not wait for it.
    """
    return _on_gpu()(a, axes, out)


@functools.cache
def _on_gpu() -> Callable[..., Any]:
    require_gpu()
    from cornerturn.permute import adapters

    return adapters.transpose
