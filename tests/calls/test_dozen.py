"""Kernels of other kinds, held to NumPy and to Nsight Compute."""

from pathlib import Path

import numpy as np
import pytest

import cornerturn as ct
from cornerturn.measurements import results
from tests.calls.dozen import DOZEN, kernel

each_kernel = pytest.mark.parametrize("make", DOZEN, ids=lambda make: make.__name__)


@each_kernel
def test_it_equals_numpy(make):
    report = make(0).check(kernel(make.__name__))
    assert report.ok and "correct" in report.verdict, report
    assert not report.cautions


@each_kernel
def test_its_twin_is_caught(make):
    old, new, kind, line, words = DOZEN[make]
    report = make(0).check(kernel(make.__name__).edit(old, new))
    first = report.faults[0]
    assert (first.kind, first.line) == (kind, line) and words in first.message, report
    assert "thread" in first.message.lower() and kind in report._repr_html_()


@each_kernel
def test_a_twin_that_is_more_than_a_wrong_sum_needs_no_answer(make):
    old, new, kind, *_ = DOZEN[make]
    report = ct.check(make(0).call(kernel(make.__name__).edit(old, new)))
    assert report.ok == (kind in ("wrong-value", "unwritten")), report


# NVRTC 13.5 merges two loads of sum_tree's that 13.0, which made the recording, does not. The
# published tests hold all twelve to it with 13.0.
@pytest.mark.parametrize("make", list(DOZEN)[1:], ids=lambda make: make.__name__)
def test_its_counts_are_those_that_an_h200_recorded(make, monkeypatch):
    monkeypatch.setenv(results.CHOICE, str(Path(__file__).with_name("counters_h200.json")))
    (counts,) = ct.counters(make(0).call(kernel(make.__name__)))
    assert counts.model == {name: counts.hardware[name] for name in counts.model}
    assert not counts.doubts


@pytest.mark.gpu
@each_kernel
def test_the_gpu_gives_what_the_model_does(make):
    case = make(1)
    call = case.call(kernel(make.__name__))
    (timed,) = ct.measure(call, expected=case.expected, rtol=case.rtol)
    assert timed.known and timed.bytes >= sum(array.nbytes for array in call.arrays.values())
    for on_gpu, modelled in zip(ct.run(call), ct.trace(call).args):
        if isinstance(on_gpu, np.ndarray) and on_gpu.dtype.kind in "iu":
            assert (on_gpu == modelled).all()


@pytest.mark.gpu
@pytest.mark.profiler
def test_this_gpu_counts_what_the_model_does():
    table = ct.counters([make(2).call(kernel(make.__name__)) for make in DOZEN])
    if table.note:
        pytest.skip(table.note)
    assert [each for each in table if not each.agree] == []
