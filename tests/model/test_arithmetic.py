"""Each CUDA expression gives on the model what Python's own integers say, and what a GPU gives."""

import numpy as np
import pytest

import cornerturn as ct

M32 = 2**32 - 1


def signed(x, bits=32):
    return (x + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def as_float(x):
    return np.float32(signed(x)) / np.float32(65536)


def bits(x):
    return int(np.float32(x).view(np.uint32))


def permuted(a, b, c):
    source = (b << 32 | a).to_bytes(8, "little")
    return int.from_bytes(bytes(source[c >> 4 * i & 7] for i in range(4)), "little")


# In CUDA, a, b and c are unsigned; i and j are a and b as ints; x and y are floats made from them.
EXPRESSIONS = {
    "a * b + c": lambda a, b, c: a * b + c,
    "i / (j | 2)": lambda a, b, c: quotient(signed(a), signed(b) | 2),
    "i % (j | 2)": lambda a, b, c: signed(a) - quotient(signed(a), signed(b) | 2) * (signed(b) | 2),
    "a / 7 + a % (b | 1)": lambda a, b, c: a // 7 + a % (b | 1),
    "i / 32 + i % 5": lambda a, b, c: quotient(signed(a), 32) + signed(a) - 5 * quotient(signed(a), 5),
    "(i >> (b & 31)) ^ (a >> (c & 31))": lambda a, b, c: signed(a) >> (b & 31) ^ a >> (c & 31),
    "__mulhi(i, j)": lambda a, b, c: signed(a) * signed(b) >> 32,
    "__umul64hi(~0ull * a, ~0ull * b)": lambda a, b, c: (-a % 2**64) * (-b % 2**64) >> 64,
    "(long long)i * j / 1000003": lambda a, b, c: quotient(signed(a) * signed(b), 1000003),
    "__mul24(i, j) + __umul24(a, c)": lambda a, b, c: signed(a, 24) * signed(b, 24) + a % 2**24 * (c % 2**24),
    "min(i, j) + max(a, c)": lambda a, b, c: min(signed(a), signed(b)) + max(a, c),
    "(signed char)a + (short)b": lambda a, b, c: signed(a, 8) + signed(b, 16),
    "__popc(a) + 64 * __clz(b)": lambda a, b, c: a.bit_count() + 64 * (32 - b.bit_length()),
    "__ffs(a)": lambda a, b, c: (a & -a).bit_length(),
    "__brev(a)": lambda a, b, c: int(f"{a:032b}"[::-1], 2),
    "__byte_perm(a, b, c)": permuted,
    "__funnelshift_l(a, b, c)": lambda a, b, c: (b << 32 | a) << (c & 31) >> 32,
    "__funnelshift_rc(a, b, c & 63)": lambda a, b, c: (b << 32 | a) >> min(c & 63, 32),
    "(a >> 5 & 127) | (b & 15) << 9": lambda a, b, c: a >> 5 & 127 | (b & 15) << 9,
    "__usad(a, b, c)": lambda a, b, c: abs(a - b) + c,
    "i < j && a > c ? 3 : 4": lambda a, b, c: 3 if signed(a) < signed(b) and a > c else 4,
    "__float_as_int(x * y)": lambda a, b, c: bits(as_float(a) * as_float(b)),
    "__float_as_int(x / (fabsf(y) + 1))": lambda a, b, c: bits(as_float(a) / (abs(as_float(b)) + np.float32(1))),
    "__float_as_int(sqrtf(fabsf(x)))": lambda a, b, c: bits(np.sqrt(abs(as_float(a)))),
    "int(x) + int(floorf(y))": lambda a, b, c: int(as_float(a)) + int(np.floor(as_float(b))),
    "__float2int_rn(x * 1e6f)": lambda a, b, c: max(-(2**31), min(round(float(as_float(a) * np.float32(1e6))), 2**31 - 1)),
    "__uint2float_rz(a) / 256": lambda a, b, c: a >> max(a.bit_length() - 24, 0) << max(a.bit_length() - 24, 0) >> 8,
    "__half_as_ushort(__float2half(x))": lambda a, b, c: int(as_float(a).astype("f2").view("u2")),
    "x >= y || !(x < 0)": lambda a, b, c: int(as_float(a) >= as_float(b) or as_float(a) >= 0),
    "int(double(i) / 3)": lambda a, b, c: int(signed(a) / 3),
}  # fmt: skip

SOURCE = """#include <cuda_fp16.h>
__global__ void k(const uint3* in, unsigned* out) {
    auto [a, b, c] = in[threadIdx.x];
    int i = a, j = b;
    float x = i / 65536.f, y = j / 65536.f;
"""
SOURCE += "".join(f"out[{256 * n} + threadIdx.x] = {text};\n" for n, text in enumerate(EXPRESSIONS))
SOURCE += "}"

INPUTS = np.random.default_rng(0).integers(0, 2**32, (256, 3), np.uint32)
INPUTS[:125] = np.array(np.meshgrid(*[[0, 1, 31, 2**31, M32]] * 3)).reshape(3, -1).T


@pytest.fixture(scope="module")
def call():
    return ct.Kernel(SOURCE).call(1, 256, (INPUTS, np.zeros((len(EXPRESSIONS), 256), np.uint32)))


@pytest.fixture(scope="module")
def modelled(call):
    return dict(zip(EXPRESSIONS, ct.trace(call).args[1].tolist()))


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_expression(modelled, text):
    assert modelled[text] == [EXPRESSIONS[text](*row) & M32 for row in INPUTS.tolist()]


@pytest.mark.gpu
def test_the_gpu_gives_the_same_bits(call, modelled):
    assert dict(zip(EXPRESSIONS, ct.run(call)[1].tolist())) == modelled
