"""Costs are those of the machine code."""

import numpy as np
import pytest

import cornerturn as ct
from cornerturn.errors import SetupError
from cornerturn.source import machine_code

FOUR = "for (int i = 0; i < 4; i++) s[4 * t + i] = a[32 * i + t]; __syncthreads(); a[t] = s[t];"


def trace(body, element="int"):
    head = f"__global__ void k({element}* a) {{ __shared__ {element} s[1024]; int t = threadIdx.x;"
    data = np.arange(1024).astype({"int": "i4", "float": "f4"}[element])
    return ct.trace(ct.Kernel(f"{head}\n{body} }}").call(1, 32, [data]))


def test_neighbouring_stores_are_one_request_with_all_their_bytes():
    run = trace(FOUR)
    (store,) = run.select("shared", "store")
    assert (store.width, store.transactions.tolist(), store.note) == (16, [4], "")
    assert store.values.view("i4")[0, 5].tolist() == [5, 37, 69, 101]
    assert sum(each.op == "store" for each in run.as_written) == 5


def test_neighbours_that_may_not_be_aligned_stay_apart():
    run = trace(FOUR.replace("4 * t + i", "5 * t + i"))
    assert [each.width for each in run.select("shared", "store")] == [4] * 4


def test_an_atomic_that_the_machine_code_retries_says_so_on_its_line():
    body = "s[t] = 0; __syncthreads();\natomicAdd(s + t / 2, a[t]);\n__syncthreads(); a[t] = s[t];"
    (noted,) = (cost for cost in trace(body, "float").costs if cost.note)
    assert (noted.line, noted.op) == (3, "atomic") and "at least" in noted.summary
    assert not any(cost.note for cost in trace(body).costs)


def test_an_unrolled_loop_that_lanes_leave_at_different_turns_says_so():
    body = """int sum = 0, n = a[{}];
    for (int i = t; i < n; i += 32ull) sum += a[i];
    a[t] = sum;"""
    ragged, even = (trace(body.format(n)).costs for n in (300, 320))
    assert [cost.line for cost in ragged if "unrolls" in cost.note] == [3]
    assert not any(cost.note for cost in even)


@pytest.mark.parametrize(
    ("atomic", "space", "cost"),
    [
        ("atomicAdd(s + t / 8, 1)", "shared", 1),
        ("atomicAdd(s + t / 8, t)", "shared", 8),
        ("atomicAdd(s, t)", "shared", 1),
        ("atomicAdd(a + t / 8, t)", "global", 8),
        ("atomicAdd(a, t)", "global", 1),
    ],
)
def test_colliding_atomics_take_turns_unless_the_machine_code_pools_them(atomic, space, cost):
    run = trace(f"{atomic}; __syncthreads(); a[t + 32] = s[t];")
    assert run.cost(space, "atomic").transactions == cost


def test_with_no_disassembler_each_line_says_that_it_is_counted_from_the_ptx(monkeypatch):
    def missing(cubin):
        raise SetupError("nvdisasm was not found.")

    monkeypatch.setattr(machine_code, "moves", missing)
    run = trace(FOUR)
    assert run.cost("shared", "store").requests == 4
    assert all("counted from the PTX" in cost.summary for cost in run.costs)
