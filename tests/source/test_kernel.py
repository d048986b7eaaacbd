import ast
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import cornerturn as ct
from cornerturn.errors import CompileError, LaunchError, ModelError, SetupError
from cornerturn.problems import Problem
from cornerturn.source import nvrtc
from cornerturn.source.launch import Launch

PADDED, TUNED = ct.kernel("padded"), ct.kernel("tuned")


def kernel(parameters, head="// launch: block 1 grid 1", body=""):
    return ct.Kernel(f"{head}\n__global__ void k({parameters}) {{{body}}}")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("block 32,8 grid cols/32,rows/32", Launch((2, 1), (32, 8))),
        ("block 32,8 grid ceil_div(cols, 32), (rows-1)/32+1", Launch((3, 2), (32, 8))),
        ("block 8 grid (int)ceil(cols / 32.0), std::ceil((float)rows / 32)", Launch((3, 2), (8,))),
        ("block 8 grid ceil(cols / 32), size_t(ceilf(rows / 32.f))", Launch((2, 2), (8,))),
        ("block min(cols, 64) grid max(1, rows/64), rows < cols ? 4 : 5", Launch((1, 4), (64,))),
        ("block 0x20 grid -7/2+5, -7%4+010", Launch((2, 5), (32,))),
        ("grid rows*cols/256 block 256 shared 64", Launch((8,), (256,), 64)),
        ("block 1, 2, 3  grid rows, 7", Launch((33, 7), (1, 2, 3))),
        ("block 32+PAD grid cols/(2*PAD) shared sizeof(T)", Launch((32,), (33,), 4)),
        ("block 1<<5 grid (cols+31)/32,(rows+32-1)/32u", Launch((3, 2), (32,))),
        ("block 1 grid (cols-1+32)/32 shared 3*sizeof(double)", Launch((3,), (1,), 24)),
        (lambda rows, cols: ((rows,), (cols,)), Launch((33,), (65,))),
    ],
)
def test_launch_rules(line, expected):
    assert Problem(PADDED.launched(line)).launch((33, 65)) == expected


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("block 32", "no grid"),
        ("threads 32 grid 1", "made of block, grid and shared"),
        ("block 32 grid width/32", "`width` is not rows, cols"),
        ("block 32 grid cols/0", "by zero"),
        ("block 32 grid 9**9**9", "only numbers, names"),
        ("block 32 grid print(1)", "is not rows, cols or a constant"),
        ("block 32, grid 1", "Cannot work out"),
    ],
)
def test_bad_launch_lines(line, words):
    with pytest.raises(CompileError, match=words):
        ct.trace(PADDED.launched(line), (4, 4))


@pytest.mark.parametrize(
    ("parameters", "roles"),
    [
        ("const float* a, float* b, int m, int n", "in out rows cols"),
        ("float* b, const float* __restrict__ a, int width, int height", "out in cols rows"),
        ("int n, float a[], float b[]", "n in out"),
        ("float* a, int n", "inout n"),
    ],
)
def test_roles_are_read_from_the_signature(parameters, roles):
    assert Problem(kernel(parameters)).roles == roles.split()


@pytest.mark.parametrize(
    ("attempt", "error", "words"),
    [
        (lambda: ct.trace(PADDED, (0, 4)), LaunchError, "from 1 to"),
        (lambda: ct.trace(PADDED, (4.5, 4)), LaunchError, "two whole numbers"),
        (lambda: ct.trace(PADDED, (4, 4, 4)), LaunchError, "two whole numbers"),
        (lambda: ct.trace(PADDED, (3_000_000, 1)), LaunchError, "65,535"),
        (lambda: ct.trace(PADDED, (100_000, 100_000)), ModelError, "limit"),
        (lambda: ct.trace(TUNED, (33, 64)), LaunchError, "nearest shape that it takes is 32 x 64"),
        (lambda: ct.trace(PADDED, np.ones((4, 6), "f4").T), LaunchError, "not C-contiguous"),
        (lambda: ct.trace(PADDED, (4, 4), "U3"), LaunchError, "not an element type"),
        (lambda: ct.trace(kernel("float* a, int n"), (4, 4), "f8"), LaunchError, "takes float32"),
        (lambda: ct.trace("padded", (4, 4)), TypeError, "ct.kernel"),
        (lambda: ct.measure(TUNED, (33, 64)), LaunchError, "needs"),
        (lambda: ct.measure("padded"), LaunchError, "one or more kernels"),
        (lambda: ct.kernel("paded"), CompileError, "Try: padded"),
        (lambda: ct.Kernel("int x;"), CompileError, "no kernel"),
        (
            lambda: ct.check(kernel("float* a, float* b, int x, int y, int z")),
            CompileError,
            "do not fit",
        ),
        (lambda: ct.check(kernel("float** a, int n")), CompileError, "do not fit"),
        (lambda: ct.check(kernel("float* a, float n")), CompileError, "do not fit"),
        (lambda: ct.check(kernel("uchar3* a, int n")), CompileError, "is 3 bytes"),
        (lambda: PADDED.edit("absent", ""), CompileError, "does not contain"),
        (lambda: PADDED.where(TILE=3), CompileError, "no constant called TILE"),
    ],
)
def test_bad_input_names_its_cause(attempt, error, words):
    with pytest.raises(error, match=words):
        attempt()


@pytest.mark.parametrize(
    ("preamble", "dtype"),
    [
        ("#define REAL double\ntypedef REAL E;", "float64"),
        ("#if 1\nusing E = float;\n#else\nusing E = double;\n#endif", "float32"),
        ("struct E { short a, b; };", "uint32"),
    ],
)
def test_the_compiler_says_what_a_named_type_is(preamble, dtype):
    assert Problem(kernel("E* a, int n", f"{preamble}\n// launch: block 1 grid 1")).dtype == dtype


def test_a_launch_may_use_the_kernels_own_names():
    head = "enum { SIDE = 8 };\n// launch: block SIDE grid N/SIDE,M  // a remark"
    assert Problem(kernel("float* a, int M, int N", head)).launch((5, 20)) == Launch((2, 5), (8,))


def test_a_compile_error_shows_the_line():
    with pytest.raises(CompileError, match=r"(?s)kernel\.cu\(3\).*a\[0\] = oops"):
        ct.trace(kernel("float* a, int n", body="\na[0] = oops;"), (1, 1))


def test_no_nvrtc_says_how_to_install_it(monkeypatch):
    def missing(name):
        raise nvrtc.pathfinder.DynamicLibNotFoundError(name)

    monkeypatch.setattr(nvrtc.pathfinder, "load_nvidia_dynamic_lib", missing)
    with pytest.raises(SetupError, match="pip install"):
        nvrtc._nvrtc.__wrapped__()


def test_an_edited_header_is_compiled_again(tmp_path):
    source = (
        '#include "value.h"\n// launch: block 1 grid 1\n__global__ void k(int* a, int '
        "n) { *a = V; }"
    )
    for value in 3, 4:
        (tmp_path / "value.h").write_text(f"#define V {value}")
        assert ct.trace(ct.Kernel(source, folder=tmp_path), (1, 1)).output.item() == value


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, cornerturn; assert not {'cupy', 'matplotlib', 'numpy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_every_public_name_loads_and_has_a_docstring():
    assert all(getattr(ct, name).__doc__ for name in ct.__all__)


def test_an_editor_sees_every_public_name_with_its_own_type():
    tree = ast.parse(Path(ct.__file__).read_text())
    (typed,) = (node for node in tree.body if isinstance(node, ast.If))
    homes = {each.names[0].asname: each.module for each in typed.body}
    assert homes == {name: f"cornerturn.{home}" for name, home in ct._HOMES.items()}


def test_a_nul_byte_is_named_and_does_not_cut_the_source_short():
    with pytest.raises(CompileError, match="Line 2 holds a NUL"):
        ct.Kernel("__global__ void k(float* a) {}\n// \0\n#error unseen")
