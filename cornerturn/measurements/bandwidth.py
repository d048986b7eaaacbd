"""`ct.measure`: the bandwidth of kernels, beside that of a copy."""

import functools
import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from cornerturn.checker.vetting import vet_call, vet_problem
from cornerturn.display import Displayed
from cornerturn.elements import DType, element_type
from cornerturn.errors import LaunchError
from cornerturn.measurements import format_1, keys
from cornerturn.measurements.recording import DEFAULT, find
from cornerturn.measurements.results import Origin, Request, is_positive, obtain, opened
from cornerturn.model.events import OPS
from cornerturn.problems import Problem, Shape, as_shape
from cornerturn.problems.answers import Answers, Expected
from cornerturn.source.compiler import Target
from cornerturn.source.kernel import Call, Kernel
from cornerturn.tracing import require_no_shape

Function = Callable[[Any, Any], Any]
Subject = Kernel | Call | Function
STANDARD_BYTES = 256 << 20  # with its output, several times any GPU's L2 cache
_SIDE_STEP = 256
_MOST_COMPILERS = 4


@dataclass(frozen=True)
class Measurement:
    """One kernel's speed. With no GPU and no recording of this very code, the numbers are NaN.

    Attributes:
        seconds: The median time of a launch.
        quartiles: The times that a quarter of the samples beat, and that three quarters beat.
        bytes: Bytes read plus bytes written.
        copy_seconds: The time of a copy of as many bytes, in the same run.
        origin: Whether it was measured now or recorded, and on which GPU.
    """

    label: str
    name: str
    shape: tuple[int, ...]
    dtype: DType
    origin: Origin
    seconds: float = math.nan
    quartiles: tuple[float, float] = (math.nan, math.nan)
    bytes: int = 0
    copy_seconds: float = math.nan

    @property
    def gbs(self) -> float:
        """Bandwidth, in decimal gigabytes a second."""
        return self.bytes / self.seconds / 1e9

    @property
    def copy_gbs(self) -> float:
        return self.bytes / self.copy_seconds / 1e9

    @property
    def share(self) -> float:
        """Bandwidth as a fraction of copy's."""
        return self.copy_seconds / self.seconds

    @property
    def known(self) -> bool:
        return not math.isnan(self.seconds)


class Measurements(list[Measurement], Displayed):
    """A list of measurements that displays as a bar chart."""


def standard_shape(dtype: DType) -> Shape:
    """The smallest square, in steps of 256, that holds 256 MiB: 8192 x 8192 for float32."""
    side = math.ceil(math.sqrt(STANDARD_BYTES / dtype.itemsize) / _SIDE_STEP) * _SIDE_STEP
    return side, side


def measure(
    kernels: Subject | Iterable[Subject],
    shape: Sequence[Any] | None = None,
    dtype: DTypeLike | None = None,
    *,
    recording: str | None = None,
    expected: Expected | None = None,
    rtol: float = 0,
    atol: float | None = None,
) -> Measurements:
    """Check each kernel's result, then time it beside a copy.

    With a GPU the kernels run now. Without one the results come from a recording, and code
    that was not recorded gets no number.

    Args:
        kernels: One or several transpose kernels, or calls. A Python function `f(a, out)` that
            transposes CuPy arrays may stand in for a kernel; it fills `out`, or returns its result.
        shape: `(rows, cols)`. By default a square of 256 MiB, or less if memory is short.
            A list of shapes gives one to each kernel, or all to a single kernel.
        dtype: The element type. By default the first kernel's own.
        recording: The name or path of a recording to use, whether or not there is a GPU.
        expected: For calls, what their arrays must hold, as in `check`; so too `rtol` and `atol`.
    """
    subjects = list(kernels) if isinstance(kernels, Iterable) else [kernels]
    if not subjects or not all(isinstance(s, Kernel | Call) or callable(s) for s in subjects):
        raise LaunchError(f"Give one or more kernels, like ct.kernel('padded'); got {kernels!r}.")
    if all(isinstance(each, Call) for each in subjects):
        require_no_shape(shape, dtype)
    elif expected is not None:
        raise LaunchError("`expected` is for calls: kernel.call(grid, block, args).")
    own = [each for each in subjects if isinstance(each, Kernel)]
    element = Problem(own[0], dtype).dtype if own else element_type(dtype or np.float32)
    if shape is not None and np.ndim(shape) == 2:
        if len(subjects) not in (1, len(shape)):
            raise LaunchError(f"There are {len(subjects)} kernels but {len(shape)} shapes.")
        pairs = list(zip(itertools.cycle(subjects), map(as_shape, shape)))
    else:
        one = standard_shape(element) if shape is None else as_shape(shape)
        pairs = [(subject, one) for subject in subjects]

    def job(pair: tuple[Subject, Shape]) -> _CallJob | _MatrixJob:
        subject, sides = pair
        if isinstance(subject, Call):
            return _CallJob(subject, Answers(subject, expected, rtol, atol))
        problem = Problem(subject, element) if isinstance(subject, Kernel) else subject
        return _MatrixJob(problem, sides, element)

    jobs = _side_by_side(job, pairs)
    values, origin = obtain(
        [each.request for each in jobs],
        lambda positions: _measure_now([jobs[i] for i in positions], may_shrink=shape is None),
        recording,
        required=not recording,
        prepare=lambda positions: _prepare([jobs[i] for i in positions]),
    )
    return Measurements(_measurement(job.blank(origin), value) for job, value in zip(jobs, values))


def _side_by_side(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Most of the time goes in the compiler, which has processes of its own."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_COMPILERS)) as pool:
        return list(pool.map(function, items))


class _MatrixJob(NamedTuple):
    subject: Problem | Function
    shape: Shape
    dtype: DType

    @property
    def names(self) -> tuple[str, str]:
        """Its label, and the name that gives it its colour."""
        if isinstance(self.subject, Problem):
            return self.subject.kernel.label, self.subject.kernel.name
        return self.subject.__name__.replace("_", " "), self.subject.__name__

    @property
    def request(self) -> Request:
        subject, shape, dtype = self
        if isinstance(subject, Problem):
            key = keys.matrix_key("bandwidth", subject, shape)
            former = functools.partial(format_1.matrix_key, "bandwidth", subject, shape)
        else:
            key = keys.key("bandwidth", *self)
            former = functools.partial(format_1.experiment_key, ["bandwidth", *self])
        return Request(key, f"{self.names[0]}, {shape} {dtype}", former, _is_timing)

    def blank(self, origin: Origin) -> Measurement:
        return Measurement(*self.names, self.shape, self.dtype, origin)

    def prepare(self, target: Target) -> None:
        if isinstance(self.subject, Problem):
            # What the book has timed, to the letter, needs no vetting again.
            if self.request.key not in opened(find(DEFAULT)).results:
                vet_problem(self.subject, self.shape)
            self.subject.kernel.code.binary(target)


@dataclass
class _CallJob:
    call: Call
    answers: Answers
    write_only: frozenset[str] = frozenset()

    @property
    def request(self) -> Request:
        key = keys.key("bandwidth", self.call, self.answers.fingerprint)
        return Request(key, f"{self.call.kernel.label}, {self.call.launch}", is_valid=_is_timing)

    def blank(self, origin: Origin) -> Measurement:
        kernel, array = self.call.kernel, self.call.largest_array
        return Measurement(kernel.label, kernel.name, array.shape, array.dtype, origin)

    def prepare(self, target: Target) -> None:
        if log := vet_call(self.call):
            ops = {
                n: {a.op for a in log.accesses_to(log.extent(n), *OPS)} for n in self.call.arrays
            }
            self.write_only = frozenset(name for name in ops if ops[name] == {"store"})


def _prepare(jobs: list[_MatrixJob | _CallJob]) -> None:
    from cornerturn.gpu import device

    target = Target(device.architecture(), machine_code=True)
    _side_by_side(lambda job: job.prepare(target), jobs)


def _measure_now(jobs: list[_MatrixJob | _CallJob], may_shrink: bool) -> Iterator[dict[str, Any]]:
    from cornerturn.gpu import bench, device

    matrix, made_for = None, None
    for job in jobs:
        if isinstance(job, _CallJob):
            yield bench.measure_call(job.call, job.answers, job.write_only)
            continue
        if matrix is None or made_for != job.shape:
            matrix, made_for, shape = None, job.shape, job.shape  # its memory is needed now
            while (
                may_shrink
                and shape[0] > 1024
                and bench.bytes_needed(shape, job.dtype) > device.free_bytes()
            ):
                shape = (shape[0] - _SIDE_STEP, shape[1] - _SIDE_STEP)
            matrix = bench.Bench(shape, job.dtype)
        yield matrix.measure(job.subject, job.names[0])


def _is_timing(value: Any) -> bool:
    match value:
        case {
            "shape": [*sides],
            "seconds": [_, _, _] as times,
            "bytes": size,
            "copy_seconds": copy,
        }:
            return all(map(is_positive, [*sides, *times, size, copy]))
    return False


def _measurement(blank: Measurement, value: dict[str, Any] | None) -> Measurement:
    if value is None:
        return blank
    median, low, high = value["seconds"]
    return replace(
        blank,
        shape=tuple(value["shape"]),
        seconds=median,
        quartiles=(low, high),
        bytes=value["bytes"],
        copy_seconds=value["copy_seconds"],
    )
