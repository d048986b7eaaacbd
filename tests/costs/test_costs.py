"""The bank rule, against counts that an H100's own counters gave."""

import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cornerturn as ct
from cornerturn import costs
from cornerturn.gpu import counters, driver

HERE = Path(__file__).parent
WORDS = {1: "unsigned char", 2: "unsigned short", 4: "unsigned", 8: "uint2", 16: "uint4"}
PATTERNS = [
    (
        int(row["width"]),
        [int(a) for a in row["addresses"].split()],
        int(row["load_wavefronts"]),
        int(row["store_wavefronts"]),
    )
    for row in csv.DictReader((HERE / "bank_wavefronts_h100.csv").read_text().splitlines())
]


@pytest.mark.parametrize("width", WORDS)
def test_wavefronts_equal_the_hardware_counts(width):
    rows = [row for row in PATTERNS if row[0] == width]
    assert len(rows) > 90
    for _, addresses, load, store in rows:
        assert ct.wavefronts(addresses, width) == load, addresses
        assert ct.wavefronts(addresses, width, store=True) == store, addresses


PROBE = (HERE / "bank_probe.cu").read_text()


def probe_call(width, addresses):
    arguments = np.array(addresses, np.int32).tobytes(), bytes(width), np.zeros(2, f"V{width}"), 0
    return ct.Kernel(PROBE, f"probe<{WORDS[width]}>").call(1, 32, arguments)


@pytest.mark.parametrize(("width", "addresses", "load", "store"), PATTERNS[::37])
def test_the_probe_makes_one_load_and_one_store_and_nothing_else(width, addresses, load, store):
    log = ct.trace(probe_call(width, addresses))
    assert [log.cost("shared", op).transactions for op in ("load", "store")] == [load, store]
    assert {each.space for each in log.accesses} == {"shared"}


@pytest.mark.gpu
@pytest.mark.profiler
def test_the_probe_measures_the_same_counts_again():
    calls = [probe_call(width, addresses) for width, addresses, _, _ in PATTERNS]
    names = ["shared load L1 wavefronts", "shared store L1 wavefronts"]
    try:
        found = counters.read(calls, driver.compute_capability(), names)
    except counters.CountersUnavailable as reason:
        pytest.skip(str(reason))
    measured = [(*row[:2], *(got[name] for name in names)) for row, got in zip(PATTERNS, found)]
    assert measured == PATTERNS


@given(
    st.sampled_from(list(WORDS)),
    st.lists(st.integers(-1, 300), min_size=32, max_size=32),
    st.booleans(),
)
def test_no_request_beats_its_ideal(width, slots, store):
    table = np.array([[-1 if slot < 0 else slot * width for slot in slots]])
    sectors = len({address // 32 for address in table[0] if address >= 0})
    assert (
        costs.sectors_each(table)[0]
        == sectors
        >= costs.ideal_each(table, width, "global", store)[0]
    )
    assert (
        ct.wavefronts(table[0], width, store) >= costs.ideal_each(table, width, "shared", store)[0]
    )


@pytest.mark.parametrize(
    ("addresses", "width", "words"),
    [
        ([0] * 31, 4, "32 whole-number"),
        ([0.5] * 32, 4, "32 whole-number"),
        ([0] * 32, 3, "width"),
        (range(32), 4, "Lane 1's address"),
        ([-2] * 32, 1, "Lane 0's address"),
    ],
)
def test_bad_requests_are_refused(addresses, width, words):
    with pytest.raises(ValueError, match=words):
        ct.wavefronts(addresses, width)
