"""The launches that transpose a matrix in place, grouped into passes over the array."""

import functools
from typing import NamedTuple

import numpy as np

from cornerturn.elements import DType, c_name
from cornerturn.inplace.decomposition import Decomposition
from cornerturn.problems import Shape
from cornerturn.source.arguments import Argument, Pointer
from cornerturn.source.book import library_constant, library_kernel
from cornerturn.source.kernel import Call, Kernel
from cornerturn.source.launch import Launch, Terms, launch_terms, resolve

ARRAY, SCRATCH = "a", "scratch"  # the names of the calls' arrays
BANDS = 16  # the scratch memory holds one band of columns
_ROW_THREADS = 512


class Schedule(NamedTuple):
    passes: dict[str, list[Call]]
    scratch_elements: int


def schedule(shape: Shape, dtype: DType, shared_limit: int, aligned: bool = True) -> Schedule:
    """Plan the transpose, for a GPU that gives a block `shared_limit` bytes of shared memory.

    `aligned` says that the array starts on a 16-byte boundary.
    """
    m, n = shape
    if min(shape) <= 1:
        return Schedule({}, 0)
    if m == n:
        wide = aligned and dtype.itemsize >= 4 and n * dtype.itemsize % 16 == 0
        return Schedule({"swap tiles": [_swap("swap_wide" if wide else "swap_tiles", n, dtype)]}, 0)

    d = Decomposition(m, n)
    # 32-bit indices are much quicker. The margin is for a block's overhang past the last row.
    index, index_name = (np.uint32, "unsigned") if max(shape) < 65000 else (np.uint64, "size_t")
    fields = np.array([m, n, d.c, d.a, d.b, d.a_inverse, d.b_inverse], index)
    band = n // BANDS // 32 * 32 or n // BANDS or 1
    height = 32 if dtype.itemsize == 16 else 96
    scratch = Pointer(SCRATCH)

    def at(element: int) -> Pointer:
        return Pointer(ARRAY, element * dtype.itemsize)

    def call(name: str, options: str, launch: Launch, places: list[Pointer], *numbers: int) -> Call:
        entry = f"{name}<{c_name(dtype)}, {index_name}, {options}>"
        values = [
            *places,
            fields.tobytes(),
            *map(index, numbers),
        ]
        kernel = library_kernel(f"inplace/{name}.cu", entry)
        return Call(kernel, launch, tuple(map(Argument.of, values)))

    def move(step: int, source: Pointer, target: Pointer, left: int, width: int) -> Call:
        launch = Launch((-(-width // 32) * -(-m // height),), (32, 8))
        pitches = (band if place == scratch else n for place in (source, target))
        options = f"{step}, {height}"
        return call("move_columns", options, launch, [source, target], *pitches, left, width)

    def column_pass(step: int, shift: int) -> list[Call]:
        """Each band moves into the gap that the last one left. Column j is found at j + shift."""
        return [
            move(step, at(0), scratch, -shift % n, band),
            *(
                move(step, at(j), at(j - band), j - shift, min(band, n - j))
                for j in range(band, n, band)
            ),
            move(0, scratch, at(n - band), 0, band),
        ]

    threads = (min(_ROW_THREADS, max(32, 1 << (n // 32).bit_length())),)
    buffers = 0 if n * dtype.itemsize <= shared_limit else max(1, m // BANDS)
    launch = Launch((buffers,), threads) if buffers else Launch((m,), threads, n * dtype.itemsize)
    behind, options = band * (d.c > 1), f"{str(not buffers).lower()}, {threads[0]}"
    passes = {"rotate columns": column_pass(1, 0)} if d.c > 1 else {}
    passes["shuffle rows"] = [call("shuffle_rows", options, launch, [at(0), scratch], behind, band)]
    passes["rotate and reorder"] = column_pass(3, band)
    return Schedule(passes, max(band * m, buffers * n))


def _swap(name: str, side: int, dtype: DType) -> Call:
    kernel, terms, constants = _swap_rule(name, dtype)
    arguments = Argument.of(Pointer(ARRAY)), Argument.of(np.int32(side))
    return Call(kernel, resolve(terms, constants | {"rows": side}), arguments)


@functools.cache
def _swap_rule(name: str, dtype: DType) -> tuple[Kernel, Terms, dict[str, int]]:
    kernel = library_kernel(f"{name}.cu", f"{name}<{c_name(dtype)}>")
    terms = launch_terms(kernel.remark("launch"), kernel.code.expanded)
    names = {each for part in terms.values() for term in part for each in term.names}
    return (
        kernel,
        terms,
        {each: library_constant(f"{name}.cu", each, dtype.itemsize) for each in names - {"rows"}},
    )
