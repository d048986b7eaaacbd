"""`ct.run`: launch a kernel once on the GPU."""

import functools
import math
from typing import Any

from cornerturn.errors import LaunchError, WrongResult
from cornerturn.gpu.driver import require_gpu
from cornerturn.problems import Problem, Shape, as_shape
from cornerturn.problems.problem import rounding_cure
from cornerturn.source.kernel import Call, Kernel


def run(kernel: Kernel | Call, a: Any = None) -> Any:
    """Launch a transpose kernel on a C-contiguous CuPy matrix, and return its output.

    The array, its type and its shape are checked first, and a grid that rounds down and leaves
    cells out is refused. A kernel that works in place changes `a`.

    Given a call instead, it runs that on copies of its arrays, and returns the arguments as the
    kernel left them.
    """
    require_gpu()
    from cornerturn.gpu import bench, device, launch

    if isinstance(kernel, Call):
        if a is not None:
            raise LaunchError("A call has its own arrays, so it takes no other.")
        launch.bind(uploaded := launch.upload(kernel))()
        return kernel.on(launch.download(uploaded, kernel)).args
    launch.require_matrix(a)
    problem = _problem(kernel, a.dtype)
    _require_whole_grid(problem, as_shape(a.shape))
    shape = problem.job(a).shape
    if not problem.in_place:
        device.require_memory(math.prod(shape) * a.itemsize, "The output")
    out = a.reshape(shape) if problem.in_place else bench.empty(shape, a.dtype)
    bench.bind_matrix(problem, a, out)()
    return out


_problem = functools.lru_cache(maxsize=64)(Problem)


@functools.lru_cache(maxsize=256)
def _require_whole_grid(problem: Problem, shape: Shape) -> None:
    """Rounding down may be right, as when the kernel loops. So it is tried once, on test data."""
    from cornerturn.gpu import bench

    problem.launch(shape)
    if divisions := problem.rounded_down(shape):
        try:
            bench.Bench(shape, problem.dtype).check(problem, problem.kernel.label)
        except WrongResult as error:
            raise LaunchError(
                f"On test data of this shape, {error} {rounding_cure(divisions)}"
            ) from None
