"""The warp headers, for every M, both word sizes, both directions and several shapes of block."""

from pathlib import Path

import numpy as np
import pytest

import cornerturn as ct
from cornerturn.elements import c_name, scrambled
from cornerturn.problems import Problem
from cornerturn.source.compiler import OPTIMISED
from tests.compiled import local_bytes

SOURCE = (Path(__file__).parent / "warp_probe.cu").read_text()
THREADS, COUNT = 96, 37  # the second warp is partial, and the third has no structs at all
BLOCKS = [(96, 1, 1), (8, 12, 1), (3, 4, 8)]
CASES = [(m, dtype) for m in range(1, 33) for dtype in ("uint32", "float64")]
each_case = pytest.mark.parametrize(("m", "dtype"), CASES)


def probe(m, dtype):
    return ct.Kernel(SOURCE, f"probe<{m}, {c_name(np.dtype(dtype))}>")


def problem(m, dtype):
    structs = scrambled(np.arange(THREADS * m), np.dtype(dtype)).reshape(THREADS, m)
    index = np.random.default_rng(m).permutation(THREADS).astype(np.int32)
    index[::5] = -1
    expected = np.zeros((6, THREADS, m), dtype)
    expected[:2], expected[2:4, :COUNT] = structs, structs[:COUNT]
    expected[4, index >= 0] = structs[index[index >= 0]]
    expected[5, index[index >= 0]] = structs[index >= 0]
    return [structs, index, np.zeros_like(expected)], expected


SIZES = [np.int32(COUNT), np.int32(THREADS)]


@each_case
def test_on_the_model(m, dtype):
    arrays, expected = problem(m, dtype)
    run = ct.trace(probe(m, dtype).call(1, BLOCKS[m % 3], (*arrays, *SIZES)))
    assert not run.faults and not run.undefined and (run.args[2] == expected).all()
    assert {access.space for access in run.as_written} == {"global"}


@pytest.mark.gpu
@each_case
def test_on_the_gpu(m, dtype):
    arrays, expected = problem(m, dtype)
    for block in BLOCKS:
        assert (ct.run(probe(m, dtype).call(1, block, (*arrays, *SIZES)))[2] == expected).all()


@pytest.mark.parametrize("m", range(1, 33))
@pytest.mark.parametrize("name", ["unpack", "pack"])
def test_a_turn_is_m_shuffles_and_no_memory(name, m):
    kernel = Problem(ct.kernel(name).where(M=m, EACH=1)).kernel
    ptx = kernel.code.binary(OPTIMISED).ptx
    assert ptx.count("shfl.sync") == m and ".shared" not in ptx and not local_bytes(kernel, 90)


@pytest.mark.parametrize("way", ["DIRECT", "STAGED", "SHUFFLED"])
@pytest.mark.parametrize("name", ["unpack", "pack", "gather"])
def test_each_way_of_moving_structs(name, way):
    for m in 2, 12:
        shape = (m, 1061) if name == "pack" else (1061, m)
        report = ct.check(ct.kernel(name).where(M=m, WAY=way), [shape])
        assert report.ok, report
