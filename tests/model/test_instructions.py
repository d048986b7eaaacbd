"""Each arithmetic instruction gives, to the bit, what an H100 gave."""

import json
from pathlib import Path

import numpy as np
import pytest

import cornerturn as ct
from cornerturn.gpu import driver
from tests.model import instructions

RECORDED = json.loads(Path(__file__).with_name("instructions_h100.json").read_text())


@pytest.fixture(scope="module")
def call():
    out = np.zeros((len(instructions.INSTRUCTIONS), instructions.ROWS), "u8")
    return ct.Kernel(instructions.SOURCE).call(out.shape[1] // 32, 32, (instructions.inputs(), out))


def test_on_the_model(call):
    assert instructions.digests(ct.trace(call, seconds=60).args[1]) == RECORDED


@pytest.mark.gpu
def test_on_the_gpu(call):
    if driver.compute_capability() < 90:
        pytest.skip("some of the instructions are Hopper's")
    assert instructions.digests(ct.run(call)[1]) == RECORDED
