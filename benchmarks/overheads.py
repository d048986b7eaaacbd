"""What a call costs besides moving bytes: small arrays, first calls and many shapes."""

import math
import os
import subprocess
import sys
import tempfile
import time
import timeit

import cupy
import numpy as np

import cornerturn as ct
from cornerturn.gpu import device
from cornerturn.measurements.scoreboard import Case

_SHAPES = 1000
_CALLS = 2000
# Bytes at an odd size need the kernel that is slowest to compile.
_FIRST_CALL = """
import time, cupy, cornerturn as ct
a = cupy.empty((1021, 1031), "uint8")
cupy.cuda.Device().synchronize()
start = time.perf_counter()
ct.transpose(a)
cupy.cuda.Device().synchronize()
print(time.perf_counter() - start)
"""


def sweep_cases() -> list[Case]:
    """Squares of float32 from 4 KiB to 4 GiB, or to what fits, and each with one more a side."""
    sides = [1 << power for power in range(5, 16)]
    sides = [side for side in sides if 5 * 4 * side**2 < device.free_bytes()]
    return [
        Case(group, (side + extra,) * 2, (1, 0), "float32")
        for group, extra in (("aligned", 0), ("ragged", 1))
        for side in sides
    ]


def measure() -> dict[str, float]:
    return _small_calls() | _first_calls() | _many_shapes()


def _small_calls() -> dict[str, float]:
    a = cupy.ones((64, 64), "float32")
    calls = {
        "small call": lambda: ct.transpose(a),
        "small call, CuPy": lambda: cupy.ascontiguousarray(a.T),
    }
    best = dict.fromkeys(calls, math.inf)
    for _ in range(10):  # in turn, so that both meet the same noise
        for name, call in calls.items():
            best[name] = min(best[name], timeit.timeit(call, number=_CALLS) / _CALLS)
    return best


def _first_calls() -> dict[str, float]:
    """In fresh processes: once with an empty cache of compiled kernels, and once more."""
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"XDG_CACHE_HOME": cache, "CUDA_CACHE_PATH": cache}
        command = [sys.executable, "-c", _FIRST_CALL]
        return {
            name: float(subprocess.check_output(command, env=environment))
            for name in ("first call", "first call, cached on disk")
        }


def _many_shapes() -> dict[str, float]:
    rng = np.random.default_rng(0)
    problems = [(tuple(rng.integers(2, 65, 3)), tuple(rng.permutation(3))) for _ in range(_SHAPES)]
    start = time.perf_counter()
    for shape, axes in problems:
        ct.transpose(cupy.empty(shape, "float32"), axes)
    seconds = (time.perf_counter() - start) / _SHAPES
    kernels = {ct.plan(shape, axes, "float32").call.kernel.name for shape, axes in problems}
    return {"new shape": seconds, "shapes": _SHAPES, "kernels": len(kernels)}
