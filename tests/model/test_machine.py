"""Divergence, reconvergence, warp-wide instructions and the model's limits."""

import time

import numpy as np
import pytest

import cornerturn as ct
from cornerturn import model
from cornerturn.errors import ModelError
from cornerturn.model import log as logs

LANE = np.arange(32)


def call_of(body, threads=32):
    kernel = ct.Kernel(f"__global__ void k(int* out) {{\nint lane = threadIdx.x;\n{body}\n}}")
    return kernel.call(1, threads, [np.zeros(256, np.int32)])


def run(body, threads=32):
    log = ct.trace(call_of(body, threads))
    return log.args[0], log


def test_lanes_reconverge_after_a_loop_that_they_leave_at_different_times():
    body = """int x = lane + 1, steps = 0;
        while (x != 1) x = x % 2 ? 3 * x + 1 : x / 2, steps++;
        out[lane] = steps;"""
    out, log = run(body)
    assert out[[0, 2, 26]].tolist() == [0, 7, 111]
    assert log.cost("global", "store").requests == 1


def test_lanes_reconverge_after_a_cold_branch():
    _, log = run("if (__builtin_expect(lane == 3, 0)) out[99] = out[98] / out[97];\nout[lane] = 1;")
    assert [(cost.line, cost.requests) for cost in log.costs if cost.op == "store"] == [
        (3, 1),
        (4, 1),
    ]


def test_no_lane_gets_a_lap_ahead():
    body = """#pragma unroll 1
        for (int i = 0; i < 4; i++) {
            out[32 * i + lane] = 1;
            if (lane & 1) continue;
            out[128 + 32 * i + lane] = 2;
        }"""
    assert [cost.requests for cost in run(body)[1].costs] == [4, 4]


WARP_WIDE = {
    "__shfl_sync(~0u, lane, lane * 3, 8)": LANE // 8 * 8 + LANE * 3 % 8,
    "__shfl_up_sync(~0u, lane, 3, 16)": np.where(LANE % 16 < 3, LANE, LANE - 3),
    "__shfl_down_sync(~0u, lane, 5)": np.where(LANE > 26, LANE, LANE + 5),
    "__shfl_xor_sync(~0u, lane, 8, 8)": np.where(LANE & 8, LANE ^ 8, LANE),
    "__ballot_sync(~0u, lane % 3 == 0)": [0x49249249] * 32,
    "__all_sync(lane < 16 ? 0xffff : 0xffff0000, lane < 20)": LANE < 16,
    "__match_any_sync(~0u, lane / 4)": (15 << LANE // 4 * 4).astype(np.int32),
    "__reduce_add_sync(~0u, lane)": [496] * 32,
    "__syncthreads_or(lane == 7) + 2 * __syncthreads_and(lane != 7)": [1] * 32,
}


@pytest.mark.parametrize("text", WARP_WIDE)
def test_warp_wide_instruction(text):
    assert (run(f"out[lane] = {text};")[0][:32] == WARP_WIDE[text]).all()


@pytest.mark.gpu
@pytest.mark.parametrize("text", [text for text in WARP_WIDE if "reduce" not in text])
def test_warp_wide_instruction_on_the_gpu(text):
    assert (ct.run(call_of(f"out[lane] = {text};"))[0][:32] == WARP_WIDE[text]).all()


def test_a_partial_warp_has_idle_lanes():
    out, log = run("out[lane] = 1;", threads=40)
    assert out.sum() == 40 and log.accesses[0].transactions.tolist() == [4, 1]


def test_a_stray_store_is_reported_and_dropped():
    out, log = run("out[lane - 1] = 5;")
    assert out.sum() == 31 * 5
    assert (
        "thread 0 of block 0 writes 4 bytes at byte -4 (element -1) of `out`"
        in log.faults[0].message
    )


def test_the_log_is_bounded(monkeypatch):
    monkeypatch.setattr(logs, "MAX_LOG_BYTES", 1 << 20)
    with pytest.raises(ModelError, match="limit of 1 MiB"):
        run("for (;;) ((volatile int*)out)[lane] = 1;")


def test_the_limit_of_work_reads_no_clock():
    call = call_of("for (int i = 0; i < 200; i++) ((volatile int*)out)[lane] = i;")

    def stops(seconds, pause):
        try:
            model.run(call, budget=model.Budget(seconds), watcher=lambda *_: time.sleep(pause))
        except ModelError:
            return True
        return False

    assert stops(0.005, 0) and not stops(0.05, 0) and not stops(0.05, 0.001)


def test_a_launch_of_many_batches_counts_every_warp():
    run = ct.trace(ct.kernel("padded"), (512, 512))
    assert run.correct and run.cost("shared", "load").requests == 512 * 512 // 32
