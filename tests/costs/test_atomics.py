"""The cost of atomics, against counts that an H100's own counters gave."""

import csv
from pathlib import Path

import numpy as np
import pytest

import cornerturn as ct

ROWS = list(csv.DictReader(Path(__file__).with_name("atomics_h100.csv").read_text().splitlines()))
TYPES = {"int": "i4", "float": "f4", "unsigned long long": "u8"}
PROBE = """struct Slots {{ int of[32]; }};
__global__ void probe(const __grid_constant__ Slots slots, {type}* global, int v, int never) {{
    __shared__ {type} shared[1024];
    {type} r = 0, *p = {space} + slots.of[threadIdx.x];
    v += threadIdx.x;
    if (slots.of[threadIdx.x] >= 0) {statement};
    __syncthreads();
    if (never) global[threadIdx.x] = r + shared[threadIdx.x];
}}"""


def call_of(row):
    slots, array = np.array(row["slots"].split(), "i4"), np.zeros(1024, TYPES[row["type"]])
    return ct.Kernel(PROBE.format(**row)).call(1, 32, (slots, array, 3, 0))


@pytest.mark.parametrize("space", ["global", "shared"])
def test_the_model_counts_the_same_or_says_that_its_count_is_the_least(space):
    for row in (row for row in ROWS if row["space"] == space):
        cost, counted = ct.trace(call_of(row)).cost(space, "atomic"), int(row["transactions"])
        assert cost.transactions <= counted if cost.note else cost.transactions == counted, row


@pytest.mark.gpu
@pytest.mark.profiler
def test_the_probe_measures_the_same_counts_again():
    table = ct.counters([call_of(row) for row in ROWS[::7]])
    if table.note:
        pytest.skip(table.note)
    units = {"global": "global atomic sectors", "shared": "shared atomic wavefronts"}
    measured = [counts.hardware[units[row["space"]]] for counts, row in zip(table, ROWS[::7])]
    assert measured == [int(row["transactions"]) for row in ROWS[::7]]
