"""`Kernel.call` and `Kernel.from_ptx`: what they take, what they refuse, and what is then found."""

import numpy as np
import pytest

import cornerturn as ct
from cornerturn.checker.vetting import vet_call
from cornerturn.errors import CompileError, LaunchError, ModelLimit, WrongResult
from cornerturn.source.compiler import OPTIMISED

SCALE = ct.Kernel("""struct Span { short first; double by; };
__global__ void scale(const float* in, float* out, int n, Span span) {
    int i = threadIdx.x;
    if (i < n) out[i] = in[i] * span.by + span.first;
}""")
A = np.arange(8, dtype="f4")
SPAN = np.zeros((), np.dtype([("first", "i2"), ("by", "f8")], align=True))
SPAN["first"], SPAN["by"] = 1, 2


def scale(*args, grid=1, block=32):
    return SCALE.call(grid, block, args)


def kernel(body, parameters="int* a, int* b"):
    return ct.Kernel(f"__global__ void k({parameters}) {{\nint t = threadIdx.x;\n{body}\n}}")


def check(body, threads=64, blocks=1, **options):
    arrays = np.arange(256, dtype="i4"), np.zeros(256, "i4")
    return ct.check(kernel(body).call(blocks, threads, arrays), **options)


@pytest.mark.parametrize("span", [(1, 2), {"by": 2.0, "first": 1}, SPAN, SPAN[()], SPAN.tobytes()])
def test_a_struct_in_any_form(span):
    out = np.zeros(8, "f4")
    assert (ct.trace(scale(A, out, np.int32(8), span)).args[1] == 2 * A + 1).all()
    assert not out.any()


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ((A, A, 8), "takes 4 arguments; got 3"),
        ((A.astype("f8"), A, 8, SPAN), "`in` holds float64, not float. .*astype.'float32'"),
        ((A.view("i4"), A, 8, SPAN), "`in` holds int32"),
        ((A.astype(">f4"), A, 8, SPAN), "a GPU cannot read"),
        ((A, A[::2], 4, SPAN), "`out` is not C-contiguous"),
        ((A.reshape(2, 4).T, A, 4, SPAN), "`in` is not C-contiguous"),
        (([1.0], A, 1, SPAN), "`in` needs a NumPy array; got .1.0."),
        ((A[:6], A[2:], 6, SPAN), "`in` and `out` overlap"),
        ((A, A, 8.0, SPAN), "Argument 2 .* `int n`. It needs a whole number"),
        ((A, A, np.int64(8), SPAN), "NumPy int64. Give np.int32"),
        ((A, A, 2**31, SPAN), "2,147,483,648 does not fit"),
        ((A, A, A, SPAN), "whole number; got an array"),
        ((A, A, 8, (1,)), r"its fields \(first, by\)"),
        ((A, A, 8, (70_000, 1)), "70,000 does not fit: short"),
        ((A, A, 8, np.zeros((), "i2,f8")), "got 10 bytes.* double at 8.*align=True"),
        ((A, A, 8, np.zeros((), "f8,f8")), "got 16 bytes.* short at 0"),
    ],
)
def test_a_wrong_argument_is_named(args, words):
    with pytest.raises(LaunchError, match=words):
        scale(*args)


@pytest.mark.parametrize(
    ("launch", "words"),
    [({"grid": 0}, "x side would be 0"), ({"block": (64, 32)}, "2048"), ({"grid": 1.5}, "whole")],
)
def test_a_wrong_launch_is_named(launch, words):
    with pytest.raises(LaunchError, match=words):
        scale(A, A, 8, SPAN, **launch)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"expected": A}, "is a dict"),
        ({"expected": {2: 8}}, "The arrays are: 0 or 'in'; 1 or 'out'"),
        ({"expected": {"result": A}}, "'result'"),
        ({"expected": {1: A[:3]}}, r"shape \(8,\)"),
        ({"shapes": [(2, 4)]}, "takes no shape"),
    ],
)
def test_a_wrong_expectation_is_named(options, words):
    with pytest.raises(LaunchError, match=words):
        ct.check(scale(A, A.copy(), 8, SPAN), **options)


def test_exact_by_default_and_otherwise_within_the_tolerance():
    call, near = scale(A, A.copy(), 8, SPAN), (2 * A + 1) * (1 + 1e-6)
    assert "give `rtol`" in ct.check(call, expected={1: near}).faults[0].message
    assert ct.check(call, expected={1: near}, rtol=1e-5).ok
    assert not ct.check(call, expected={1: near}, rtol=1e-7).ok
    assert not ct.check(call, expected={1: near * np.nan}, rtol=1).ok
    assert "no answer" in ct.check(call).verdict


def test_arrays_that_share_memory_share_it_in_the_call():
    a = np.arange(65, dtype="i4")
    shift = kernel("b[t] = a[t];")
    assert ct.check(shift.call(1, 64, (a, a[1:]))).kinds == {"race"}
    whole, part = ct.trace(kernel("b[0] = 9;").call(1, 1, (a, a[5:]))).args
    assert whole[5] == part[0] == 9 and a[5] == 5


def test_a_null_pointer_is_in_no_array():
    (fault,) = ct.check(kernel("a[t] = b[t];").call(1, 1, (np.zeros(1, "i4"), None))).faults
    assert fault.kind == "out-of-bounds" and "address 0x0, which is in no array" in fault.message


@pytest.mark.parametrize("dtype", ["f2", "f8", "u1"])
def test_a_templates_types_follow_from_the_arguments(dtype):
    source = """#include <cuda_fp16.h>
    template <class T, class N> __global__ void k(T by, T* a, N n) { if (n) *a = *a * by; }"""
    call = ct.Kernel(source).call(1, 1, (3, np.full(1, 5, dtype), np.int64(1)))
    assert ct.trace(call).args[1] == 15


def test_ptx_gives_the_same_results_and_costs_as_its_source():
    tiled = ct.trace(ct.kernel("tuned"), (64, 64))
    text = tiled.kernel.code.binary(OPTIMISED).ptx
    launch, args = tiled.call.launch, tiled.call.args
    run = ct.trace(ct.Kernel.from_ptx(text, "tuned").call(launch.grid, launch.block, args))
    assert (run.args[1] == tiled.output).all() and not any(cost.note for cost in run.costs)
    assert run.cost("shared", "load").transactions == tiled.cost("shared", "load").transactions
    assert all(f".{c.space}" in text.split("\n")[c.line - 1] for c in run.costs)


BY_HAND = """.version 8.0
.target sm_80
.address_size 64
.visible .entry pairs(.param .u64 .ptr .global .align 1 pairs_param_0, .param .f32 pairs_param_1)
.reqntid 32
{
    .reg .b32 %r<4>; .reg .b64 %rd<3>; .reg .f32 %f<4>;
    .shared .align 16 .b8 tile[256];
    ld.param.u64 %rd0, [pairs_param_0];
    ld.param.f32 %f0, [pairs_param_1];
    mov.u32 %r0, %tid.x;
    mov.u32 %r1, tile;
    mad.lo.s32 %r2, %r0, 8, %r1;
    st.shared.f32 [ %r2 + 0 ], %f0;
    st.shared.f32 [ %r2 + 4 ], %f0;
    bar.sync 0;
    mad.lo.s32 %r3, %r0, 4, %r1;
    ld.shared.f32 %f1, [%r3];
    mad.wide.u32 %rd1, %r0, 4, %rd0;
    st.global.f32 [%rd1], %f1;
    ret;
}"""


def test_ptx_by_hand_is_checked_and_its_machine_code_is_read():
    pairs, out = ct.Kernel.from_ptx(BY_HAND), np.zeros(32, "f4")
    report = ct.check(pairs.call(1, 32, (out, 1.5)), expected={"param_0": 1.5})
    assert report.ok and report.typical.cost("shared", "store").requests == 1
    (race,) = ct.check(pairs.edit("bar.sync 0;", "").call(1, 32, (out, 1.5))).faults[:1]
    assert (race.kind, race.line) == ("race", 18) and "tile" in report._repr_html_()
    assert "blocks of (32,)" in ct.check(pairs.call(1, 64, (out, 1.5))).faults[0].message
    with pytest.raises(CompileError, match="Name one of: pairs"):
        ct.Kernel.from_ptx(BY_HAND, "other")
    with pytest.raises(CompileError, match="not PTX"):
        ct.Kernel.from_ptx(SCALE.source)


SWAP = "__shared__ int s[32]; s[t] = a[t]; {}; b[t] = s[t ^ {}];"
HALF, PARITY = "__syncwarp(t < 16 ? 0xffff : 0xffff0000)", "__syncwarp(0x55555555 << t % 2)"


@pytest.mark.parametrize(
    ("syncs", "apart", "is_ordered"),
    [(HALF, 1, True), (HALF, 16, False), (PARITY, 1, False), (f"{HALF}; {PARITY}", 17, True)],
)
def test_syncwarp_orders_only_its_mask_and_chains_of_masks(syncs, apart, is_ordered):
    assert check(SWAP.format(syncs, apart), 32).kinds == (set() if is_ordered else {"race"})


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        ("atomicAdd(b, t); atomicMax(b, 3);", set()),
        ("atomicAdd(b, t); a[t] = *b;", {"race"}),
        ("if (t == 40) *b = 0; atomicAdd(b, 1);", {"race"}),
        ("__shared__ int s; s = 0; atomicAdd(&s, 1); __syncthreads(); b[t] = s;", {"race"}),
        ("__shared__ int s; atomicAdd(&s, 1); __syncthreads(); b[t] = s;", {"uninitialised"}),
        ("b[t] = t; __syncthreads(); a[t] = b[63 - t];", set()),
        ("b[t] = t; __syncthreads(); a[t] = __ldg(b + 63 - t);", {"race"}),
        ("b[t] = __ldg(b + t) + 1;", set()),
        ("b[t] = 100 / a[t];", {"uninitialised"}),
        ("b[t] = a[t] ? 100 / a[t] : 0;", set()),
        ("int sum; for (int i = 0; i < a[9]; i++) sum += a[i]; b[t] = sum;", {"uninitialised"}),
        ("int v[2] = {1, 2}, w[2] = {3, 4}; b[t] = v[a[2]] + w[a[1]];", {"out-of-bounds"}),
        ("int i = t; while (a[i] != -7) i--; b[t] = i;", {"out-of-bounds"}),
        ('b[t] = printf("%d", t);', set()),
        ("int v[4]; *(int4*)v = ((int4*)a)[t]; b[t] = v[0] + v[3];", set()),
    ],
)
def test_verdict(body, kinds):
    report = check(body)
    assert report.kinds == kinds, report


def test_a_division_by_zero_gives_the_hardwares_bits_and_is_named():
    report = check("b[t] = 100 / a[t];")
    assert report.typical.args[1][0] == -1 and "by zero" in report.faults[0].message


def test_only_the_last_block_to_arrive_may_read_what_the_others_left():
    body = """if (t == 0) { b[blockIdx.x] = 1; __threadfence();
        if (atomicAdd(b + 99, 1) == {}) for (int i = 0; i < 4; i++) a[i] = b[i]; }"""
    assert check(body.replace("{}", "3"), 32, 4).ok
    assert check(body.replace("{}", "2"), 32, 4).kinds == {"race"}


SWAP_IN = "int old = *b, guess; do old = atomicCAS(b, guess = old, old + t); while (old != guess);"
RESET = "if (t == 0) { unsigned ticket = atomicInc((unsigned*)b, 9); if ({} == 3) *b = 0; }"


@pytest.mark.parametrize(
    ("body", "kinds"),
    [
        (SWAP_IN, set()),
        (f"{SWAP_IN} a[64 * blockIdx.x + t] = *b;", {"race"}),
        (RESET.replace("{}", "ticket"), set()),
        (RESET.replace("{}", "blockIdx.x"), {"race"}),
        ("atomicAdd_block(b + blockIdx.x, 1);", set()),
        ("atomicAdd_block(b, 1);", {"race"}),
    ],
)
def test_verdict_between_blocks(body, kinds):
    assert check(body, blocks=4).kinds == kinds


def test_a_loop_of_swaps_loses_no_update():
    run = check(SWAP_IN, blocks=4).typical
    assert run.args[1][0] == 4 * sum(range(64))
    assert "order" in run.cost("global", "atomic").note


def test_a_mask_in_the_answer_does_not_widen_the_tolerance():
    values = np.float32([-1e9] * 7 + [1])
    call = kernel("b[t] = t < 7 ? a[t] : 500;", "float* a, float* b").call(
        1, 8, (values, 0 * values)
    )
    (fault,) = ct.check(call, expected={"b": values}, rtol=1e-5).faults
    assert "b[7]" in fault.message and "rounding" not in fault.message


def test_double_sines_reduce_their_argument_with_carries():
    x = np.array([0.5, 1e6, 1e22, -1e300])
    call = kernel("a[t] = sin(a[t]);", "double* a").call(1, 4, [x])
    assert ct.check(call, expected={0: np.sin(x)}, rtol=1e-14).ok


def test_cooperative_groups_are_run_unoptimised_too():
    source = """#include <cooperative_groups.h>
    __global__ void k(int* a) {
        auto block = cooperative_groups::this_thread_block();
        int held[2] = {1, 2}, sum = 0;
        block.sync();
        for (int i = 0; i <= 2; i++) sum += held[i];
        a[block.thread_rank()] = cooperative_groups::tiled_partition<32>(block).shfl(sum, 0);
    }"""
    assert "out-of-bounds" in ct.check(ct.Kernel(source).call(1, 32, [np.zeros(32, "i4")])).kinds


WEIGH = ct.Kernel("""__constant__ float weights[2];
namespace { __device__ int calls; }
__global__ void weigh(float* a) {
    a[threadIdx.x] *= weights[threadIdx.x % 2];
    atomicAdd(&calls, 1);
}""")
SYMBOLS = {"weights": np.float32([2, 3]), "calls": np.int32(5)}
WEIGHED = {"a": A * ([2, 3] * 4), "calls": 13}


def test_symbols_are_given_values_and_can_be_expected():
    assert ct.check(WEIGH.call(1, 8, [A], symbols=SYMBOLS), expected=WEIGHED).ok
    with pytest.raises(CompileError, match="`weights`, which has no value"):
        ct.check(WEIGH.call(1, 8, [A]))
    for name, value, words in [
        ("weights", np.zeros(2), "holds float64"),
        ("weights", A, "is 8 bytes; its value is 32"),
        ("weight", A, "are: calls, weights"),
    ]:
        with pytest.raises(LaunchError, match=words):
            WEIGH.call(1, 8, [A], symbols={name: value})


@pytest.mark.gpu
def test_symbols_on_the_gpu():
    call = WEIGH.call(1, 8, [A], symbols=SYMBOLS)
    assert all(each.known for each in ct.measure([call, call], expected=WEIGHED))
    table = ct.counters(call)
    assert table.note or table[0].agree


def test_what_the_model_gives_up_on_or_faults_is_not_launched(monkeypatch):
    monkeypatch.setattr("cornerturn.model.work._A_SECOND", 1e4)
    arrays = np.zeros(64, "i4"), np.zeros(64, "i4")
    with pytest.raises(ModelLimit, match="k was not launched"):
        vet_call(kernel("while (*(volatile int*)a == 0);").call(99_999, 64, arrays))
    with pytest.raises(WrongResult, match="out-of-bounds"):
        vet_call(kernel("a[t + blockIdx.x / 99998] = 1;").call(99_999, 64, arrays))
    assert vet_call(kernel("a[t] = clock();").call(1, 64, arrays)) is None
