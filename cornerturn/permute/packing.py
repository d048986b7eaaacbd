"""A plan as a `Call`, with its numbers as the bytes of the structs in kernels/permute/axes.cuh."""

import functools
import struct
from collections.abc import Sequence

from cornerturn.permute.layout import Axis, count
from cornerturn.source.arguments import Argument, Pointer
from cornerturn.source.book import library_constant, library_kernel
from cornerturn.source.kernel import Call
from cornerturn.source.launch import Launch

ELEMENT = {1: "unsigned char", 2: "unsigned short", 4: "unsigned", 8: "uint2", 16: "uint4"}
MOST_ABREAST = 16  # an input row of this many tiles is read at one go
INDEX_LIMIT = 1 << 31  # the kernels' quick division is exact below this
_ARRAYS = Argument.of(Pointer("in")), Argument.of(Pointer("out"))


def call(kernel: str, template: str, blocks: int, threads: int, shared: int, plan: bytes) -> Call:
    """Its arrays, `in` and `out`, are for whatever runs it to supply."""
    instance = library_kernel(f"permute/{kernel}.cu", f"{kernel}<{template}>")
    return Call(instance, Launch((blocks,), (threads,), shared), (*_ARRAYS, Argument.of(plan)))


def index_type(count: int) -> str:
    return "unsigned" if count < INDEX_LIMIT else "unsigned long long"


def ints(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}i", *values)


def longs(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}q", *values)


def divisor(value: int) -> bytes:
    """`n // value` is `((n * magic >> 32) + n) >> shift`, for n below 2^31."""
    bounded = min(value, INDEX_LIMIT)
    shift = (bounded - 1).bit_length()
    magic = (((1 << shift) - bounded) << 32) // bounded + 1
    return struct.pack("<QII", value, magic, shift)


def _axes(capacity: str, axes: Sequence[Axis]) -> bytes:
    needed = [axis for axis in axes if axis.size > 1] or [Axis(1, 0, 0)]
    packed = [divisor(size) + longs(source, target) for size, source, target in needed]
    return (
        longs(len(needed) - 1)
        + b"".join(packed)
        + bytes(32 * (library_constant("permute/slide.cu", capacity) - len(needed)))
    )


few_axes = functools.partial(_axes, "FEW")
all_axes = functools.partial(_axes, "ALL")


def grid(down: int, across: int, batch: Sequence[Axis]) -> tuple[int, bytes]:
    """The number of blocks, and the struct from which each finds its tile."""
    # Along the shorter side, so that a sector which two tiles share is still in the L2 cache.
    abreast = across if across <= max(MOST_ABREAST, down // 3) else 1
    packed = b"".join(map(divisor, (abreast, down, across // abreast))) + all_axes(batch)
    return down * across * count(batch), packed
