"""Verdicts that take more than running the PTX on a few shapes."""

import re

import pytest

import cornerturn as ct
from cornerturn.checker.vetting import vet_problem
from cornerturn.errors import ModelLimit
from cornerturn.problems import Problem

MOVE = "if (r < rows && c < cols) out[size_t(c) * rows + r] = in[size_t(r) * cols + c];"
PLACE = "int r = blockIdx.y * 8 + threadIdx.y, c = blockIdx.x * 32 + threadIdx.x;"
GRID = "block 32,8 grid ceil_div(cols,32),ceil_div(rows,8)"
FLAT = "block 256 grid ceil_div(rows*cols,256)"
BY_INDEX = "if (i < size_t(rows) * cols) out[i % cols * rows + i / cols] = in[i];"


def kernel(body, launch=GRID, element="float", **options):
    head = "template <class T> " * (element == "T")
    parameters = f"const {element}* in, {element}* out, int rows, int cols"
    return ct.Kernel(
        f"{head}__global__ void k({parameters}) {{\n{body}\n}}", launch=launch, **options
    )


def limits(patient):
    report = ct.check(patient)
    assert report.ok, report
    return {limit.kind: limit.message for limit in report.limits}


@pytest.mark.parametrize(
    "grid",
    ["(cols-1)/32+1,(rows-1)/8+1", "cols/32+1,rows/8+1", "ceil(cols/32.0),(rows+7)/8"],
)
def test_each_way_of_rounding_up_is_right(grid):
    assert ct.check(kernel(PLACE + MOVE, f"block 32,8 grid {grid}")).ok


def test_only_the_division_that_loses_cells_is_named():
    report = ct.check(kernel(PLACE + MOVE, "block 32,8 grid (cols-1)/32+1,rows/8"))
    assert report.faults[0].kind == "unwritten"
    assert report.faults[0].message.endswith("write `ceil_div(rows, 8)`.")


@pytest.mark.parametrize(
    ("launch", "body", "shape"),
    [
        ("block 1024 grid ceil_div(cols,1024),rows", f"int r = blockIdx.y, c = threadIdx.x; {MOVE}", (1, 1025)),
        ("block 32,8 grid ceil_div(cols,32),min(ceil_div(rows,8),64)", PLACE + MOVE, (513, 1)),
        ("block 32,8 grid ceil_div(cols,32),128", PLACE + MOVE, (1025, 1)),
        (GRID, PLACE + MOVE.replace("r < rows", "r < min(rows, 4096)"), (4097, 1)),
        ("block 1024 grid rows", f"for (int r = blockIdx.x, c = threadIdx.x; c < cols; c += 1025) {MOVE}", (1, 1025)),
    ],
)  # fmt: skip
def test_shapes_come_from_the_launch_and_the_loops(launch, body, shape):
    first = ct.check(kernel(body, launch)).faults[0]
    assert (first.kind, first.shape) == ("unwritten", shape)


@pytest.mark.parametrize(
    ("body", "launch", "words"),
    [
        (f"size_t i = blockIdx.x * blockDim.x + threadIdx.x; {BY_INDEX}", FLAT, "65,537 x .* 32 bits"),
        (f"int i = blockIdx.x * 256 + threadIdx.x; {BY_INDEX}", FLAT, "46,341 x .* 32 bits"),
        (PLACE.replace("int", "short") + MOVE, GRID, "32,769 x .* 16 bits"),
        (PLACE.replace("int", "unsigned short") + MOVE, GRID, "65,537 x .* 16 bits"),
    ],
)  # fmt: skip
def test_flat_and_narrow_indices_overflow_at_their_own_size(body, launch, words):
    assert re.search(words, limits(kernel(body, launch))["overflow"])


def test_a_bound_that_overflows_does_harm_only_at_an_edge():
    copy = ct.kernel("copy_wide").edit("size_t(rows) * cols", "rows * cols")
    assert "46,342 x" in limits(copy)["overflow"]


def test_an_assert_is_no_overflow():
    found = limits(kernel(f"assert(rows <= 20000); {PLACE} {MOVE}"))
    assert "20,001 x" in found["assert"] and "overflow" not in found


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("float v[200000]; v[rows] = 1; *out = v[cols];", "local memory"),
        (
            "float v[96];\n#pragma unroll\nfor (int i = 0; i < 96; i++) v[i] = in[i * cols];\n"
            "__syncthreads();\n#pragma unroll\nfor (int i = 0; i < 96; i++) out[i * rows] = v[i];",
            "registers, so a block of 1024",
        ),
    ],
)
def test_registers_and_local_memory_can_stop_a_launch(body, words):
    (fault,) = ct.check(kernel(body, "block 1024 grid rows,cols")).faults
    assert fault.kind == "launch" and words in fault.message


def test_a_stray_turn_of_a_loop_is_found_though_the_optimiser_drops_it():
    fill = "i < 32 / WARPS; i++, y += WARPS)\n        tile"
    (fault,) = ct.check(ct.kernel("swizzled").edit(fill, fill.replace("<", "<="))).faults
    assert fault.kind == "out-of-bounds" and fault.message.endswith(
        "`held`, which is 16 bytes long."
    )


def test_a_template_that_fails_at_another_size_has_a_limit():
    through_float = MOVE.replace("= in", "= (float)in")
    report = ct.check(kernel(PLACE + through_float, element="T"))
    assert report.verdict.endswith("(float32, sm_90)")
    sized = [limit.message for limit in report.limits if limit.kind == "dtype"]
    assert "8 (float64) it has a fault (wrong-value" in sized[0] and "not compile" in sized[1]
    assert "dtype" not in limits(kernel(PLACE + MOVE, element="T"))


def test_code_that_fails_on_another_gpu_has_a_limit():
    body = f"{PLACE}\n#if __CUDA_ARCH__ == 860\nr++;\n#endif\n{MOVE}"
    assert limits(kernel(body))["arch"].startswith("For sm_86 it has a fault (unwritten")
    newer = f"{PLACE} if (__reduce_or_sync(~0u, 1)) {MOVE}"
    assert limits(kernel(newer))["arch"] == "For sm_75 it does not compile."


def test_an_endless_loop_is_not_launched_for_timing(monkeypatch):
    monkeypatch.setattr("cornerturn.model.work._A_SECOND", 1e5)
    endless = kernel("for (unsigned char c = 0; c < cols; c++) out[c] = in[c];", "block 1 grid 1")
    with pytest.raises(ModelLimit, match="was not launched"):
        vet_problem(Problem(endless), (8192, 8192))
