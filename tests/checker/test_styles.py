"""Correct transposes in many styles. None may raise a false alarm."""

from pathlib import Path

import pytest

import cornerturn as ct
from cornerturn.problems import Problem

STYLES = sorted((Path(__file__).parent / "styles").glob("*.cu"))
each_style = pytest.mark.parametrize("path", STYLES, ids=lambda path: path.stem)


@each_style
def test_a_correct_kernel_has_no_faults(path):
    report = ct.check(ct.Kernel(path.read_text()))
    assert report.ok, report
    assert len(report.costs) >= 10


@pytest.mark.gpu
@each_style
def test_the_gpu_agrees_that_it_is_correct(path):
    from cornerturn.gpu.bench import Bench

    problem = Problem(ct.Kernel(path.read_text()))
    Bench(problem.nearest_shape((131, 77)), problem.dtype).check(problem, path.stem)


@pytest.mark.gpu
@pytest.mark.profiler
def test_the_hardware_agrees_with_the_costs():
    table = ct.counters([ct.Kernel(path.read_text(), label=path.stem) for path in STYLES])
    if not table[0].hardware:
        pytest.skip(table.note or "a recording was asked for")
    assert [each for each in table if not each.agree] == []
