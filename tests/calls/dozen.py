"""A dozen kernels that are no transposes, each with its arguments, its answer and a faulty twin."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import cornerturn as ct

FOLDER = Path(__file__).parent / "kernels"


class Case(NamedTuple):
    grid: object
    block: object
    args: tuple
    expected: dict
    rtol: float = 0
    shared: int = 0

    def call(self, kernel):
        return kernel.call(self.grid, self.block, self.args, self.shared)

    def check(self, kernel):
        return ct.check(self.call(kernel), expected=self.expected, rtol=self.rtol)


def kernel(name):
    return ct.Kernel((FOLDER / f"{name}.cu").read_text())


def whole(seed, shape, low=-99, high=99, dtype="i4"):
    return np.random.default_rng(seed).integers(low, high, shape).astype(dtype)


def real(seed, shape, dtype="f4"):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def unset(shape, dtype):
    return np.full(shape, 77, dtype)


def sum_tree(seed):
    values = whole(seed, 900 + seed)
    totals = np.add.reduceat(values, range(0, len(values), 256))
    return Case(4, 256, (values, unset(4, "i4"), len(values)), {1: totals})


def sum_shuffle(seed):
    values = real(seed, 1500 + seed) + 1
    args = values, np.zeros(1, "f4"), len(values)
    return Case(3, 128, args, {"total": values.sum(dtype="f8")}, 1e-5)


def sum_last_block(seed):
    values = whole(seed, (7 + seed, 32))
    args = values, unset(len(values), "i4"), np.zeros(1, "u4"), unset(1, "i4")
    return Case(len(values), 32, args, {"total": values.sum(), "done": len(values)})


def matmul_tiled(seed):
    m, n, k = 35 + seed, 21, 40 + seed
    a, b = real(seed, (m, k)), real(seed + 9, (k, n))
    return Case((2, 3), (16, 16), (a, b, unset((m, n), "f4"), m, n, k), {2: a @ b}, 1e-4)


def matmul_turned(seed):
    a, b, c = real(seed, (64, 96)), real(seed + 9, (96, 64)), unset((64, 64), "f4")
    args = tuple({"rows": len(x), "cols": x.shape[1], "cells": x} for x in (a, b, c))
    return Case((2, 2), (32, 32), args, {"c.cells": a @ b}, 1e-4)


def matvec(seed):
    a, x = real(seed, (10, 75 + seed), "f8"), real(seed + 9, 75 + seed, "f8")
    args = 0.5, a, x, unset(10, "f8"), *a.shape
    return Case(3, (32, 4), args, {"y": 0.5 * a @ x}, 1e-12)


def stencil(seed):
    a = real(seed, (19 + seed, 45))
    p = np.pad(a, 1)
    right = -4 * a + 0.5 * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:])
    args = a, unset(a.shape, "f4"), *a.shape, (-4, 0.5)
    return Case((2, 3), (32, 8), args, {"out": right}, 1e-5)


def histogram(seed):
    data = whole(seed, 3000 + seed, 0, 256, "u1")
    args = data, len(data), np.zeros(256, "u4")
    return Case(3, 256, args, {"bins": np.bincount(data, minlength=256)})


def scan(seed):
    a = whole(seed, 300 + seed)
    right = np.concatenate([a[at : at + 128].cumsum() for at in range(0, len(a), 128)])
    return Case(3, 128, (a, unset(len(a), "i4"), len(a)), {1: right}, shared=1024)


def softmax(seed):
    a = real(seed, (8, 300 + seed))
    a[1] -= 500  # these need the right maximum, wherever it stands
    a[range(2, 8), [0, 45, 90, 127, 128, -1]] += 500
    powers = np.exp(a.astype("f8") - a.max(1, keepdims=True))
    args = a, unset(a.shape, "f4"), a.shape[1]
    return Case(8, 128, args, {1: powers / powers.sum(1, keepdims=True)}, 1e-4)


def bitonic_sort(seed):
    keys = whole(seed, (3, 128))
    return Case(3, 128, (keys,), {0: np.sort(keys)})


def deposit(seed):
    particles = np.zeros(500 + seed, np.dtype([("cell", "i2"), ("charge", "i4")], align=True))
    cell = particles["cell"] = whole(seed, len(particles), 0, 40)
    charge = particles["charge"] = whole(seed + 9, len(particles), 1, 10_000)
    right = {2: np.bincount(cell, charge), 3: [charge[cell % 4 == k].max() for k in range(4)]}
    return Case(4, 128, (particles, len(particles), np.zeros(40, "i4"), np.zeros(4, "i4")), right)


# Each kernel's case, then its twin: the edit, the first fault, its line, and words in its message.
DOZEN = {
    sum_tree: ("__syncthreads();  //", "//", "race", 9, "of `part`"),
    sum_shuffle: ("atomicAdd(total, sum)", "*total += sum", "race", 8, "of `total`"),
    sum_last_block: ("__threadfence();", "", "race", 12, "nothing orders two blocks"),
    matmul_tiled: ("__syncthreads();  //", "//", "race", 9, "of `left`"),
    matmul_turned: ("turned[x][i]", "turned[i][x]", "wrong-value", 20, "c.cells[0][0]"),
    matvec: ("row >= rows", "row > rows", "out-of-bounds", 6, "(element 750) of `a`"),
    stencil: ("i < 10 * 34", "i < 9 * 34", "uninitialised", 13, "of `tile`, which no thread"),
    histogram: ("__syncthreads();  //", "//", "race", 7, "An atomic orders nothing"),
    scan: ("t >= back", "t > back", "wrong-value", 14, "writes out[1]"),
    softmax: ("col += 128) out", "col += 256) out", "unwritten", 21, "out[0][128]"),
    bitonic_sort: ("    __syncthreads();\n    for", "\n    for", "race", 10, "of `run`"),
    deposit: ("[p.cell]", "[p.cell + 1]", "out-of-bounds", 11, "updates 4 bytes"),
}
