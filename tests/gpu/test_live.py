"""Launching, measuring and recording on a real GPU."""

import nbformat
import numpy as np
import pytest

import cornerturn as ct
from cornerturn.cli import main
from cornerturn.errors import LaunchError, SetupError, WrongResult
from cornerturn.measurements import recording, results

pytestmark = pytest.mark.gpu
PADDED = ct.kernel("padded")


@pytest.fixture(autouse=True)
def live(monkeypatch):
    monkeypatch.delenv(results.CHOICE, raising=False)


def test_bad_arrays_are_refused_before_any_launch():
    import cupy

    a = cupy.zeros((64, 128), np.float32)
    for kernel, bad, words in [
        (PADDED, a.T, "not C-contiguous"),
        (PADDED, a.get(), "takes a CuPy array"),
        (PADDED, a.ravel(), "two whole numbers"),
        (PADDED, a.astype(bool), "not an element type"),
        (ct.kernel("tuned"), a[:33], "needs"),
        (ct.kernel("tuned"), a.ravel()[1:17].reshape(4, 4), "16-byte boundary"),
    ]:
        with pytest.raises(LaunchError, match=words):
            ct.run(kernel, bad)


def test_too_little_memory_is_refused_and_the_default_shape_shrinks():
    import cupy

    pool = cupy.get_default_memory_pool()
    pool.free_all_blocks()
    limit = pool.get_limit()
    pool.set_limit(pool.used_bytes() + (500 << 20))
    try:
        with pytest.raises(SetupError, match="GB of GPU memory"):
            ct.measure(PADDED, (8192, 8192))
        assert ct.measure(PADDED)[0].shape < (8192, 8192)
    finally:
        pool.set_limit(limit)


def test_only_correct_code_is_timed():
    def does_nothing(a, out):
        pass

    for wrong in does_nothing, PADDED.edit("__syncthreads();", ""):
        with pytest.raises(WrongResult):
            ct.measure([PADDED, wrong], (512, 256))
    (result,) = ct.measure(PADDED.edit("32 + PAD", "34 + PAD"), (512, 256))
    assert result.known and str(result.origin).startswith("measured now on")


def test_a_recording_is_made_and_then_answers(tmp_path):
    cell = nbformat.v4.new_code_cell(
        "import cornerturn as ct; ct.measure(ct.kernel('naive'), (64, 64))"
    )
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "n.ipynb")
    path = tmp_path / "mine.json"
    assert main(["record", str(tmp_path / "n.ipynb"), "--output", str(path)]) == 0
    assert len(recording.load(path).results) == 1
    assert ct.measure(ct.kernel("naive"), (64, 64), recording=str(path))[0].known


def test_a_grid_that_rounds_down_is_refused_only_where_it_loses_cells():
    import cupy

    a = cupy.arange(70 * 96, dtype="f4").reshape(70, 96)
    floored = PADDED.launched("block 32,32 grid cols/32,rows/32")
    with pytest.raises(LaunchError, match=r"write `ceil_div\(rows, 32\)`"):
        ct.run(floored, a)
    assert (ct.run(floored, a[:64]) == a[:64].T).all()
    assert (ct.run(PADDED.launched("block 32,32 grid cols/32,rows/32+1"), a) == a.T).all()


def test_each_timed_launch_of_a_call_starts_from_the_same_arrays():
    append = ct.Kernel("""__global__ void append(int* list, int* length) {
        list[atomicAdd(length, 1)] = 1;
        assert(*(volatile int*)length <= 32);
    }""")
    (timed,) = ct.measure(append.call(1, 32, (np.zeros(32, "i4"), np.zeros(1, "i4"))))
    assert timed.bytes == 32 * 4 + 2 * 4


def test_a_call_is_timed_only_if_it_gives_what_is_expected():
    call = ct.Kernel("__global__ void k(int* a) { *a = 3; }").call(1, 1, [np.zeros(1, "i4")])
    with pytest.raises(WrongResult, match="1 of the 1 elements of `a`"):
        ct.measure(call, expected={0: 4})


def test_ptx_runs_and_too_many_registers_are_refused_as_the_model_says():
    from tests.calls.test_calls import BY_HAND

    call = ct.Kernel.from_ptx(BY_HAND).call(1, 32, (np.zeros(32, "f4"), 1.5))
    assert (ct.run(call)[0] == 1.5).all()
    greedy = ct.Kernel("""__global__ void k(float* a, int step) {
        float v[96];
        for (int i = 0; i < 96; i++) v[i] = a[i * step];
        __syncthreads();
        for (int i = 0; i < 96; i++) a[i * step + 1] = v[i];
    }""")

    def is_refused(run, threads):
        try:
            run(greedy.call(1, threads, (np.zeros(2, "f4"), 0)))
        except LaunchError:
            return True
        return False

    refused = [is_refused(ct.run, threads) for threads in range(256, 1025, 32)]
    assert refused == [is_refused(ct.trace, threads) for threads in range(256, 1025, 32)]
    assert refused[-1] and not refused[0]
