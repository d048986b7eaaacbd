"""One kernel that runs each arithmetic PTX instruction on edge values and on random ones."""

import hashlib
import itertools

import numpy as np

ROWS = 1024
MODES = ["rn", "rz", "rm", "rp"]
INTEGERS = ["u16", "s16", "u32", "s32", "u64", "s64"]


def _table():
    """Each instruction, with the type of its result and then those of its sources."""
    for t, mode in itertools.product(["f32", "f64"], MODES):
        for op, count in {"add": 2, "sub": 2, "mul": 2, "div": 2, "fma": 3, "sqrt": 1}.items():
            yield f"{op}.{mode}.{t}", [t] * (count + 1)
        yield f"rcp.{mode}.{t}", [t, t]
        yield f"cvt.{mode}i.{t}.{t}", [t, t]
        for whole in INTEGERS:
            yield f"cvt.{mode}i.{whole}.{t}", [whole, t]
            yield f"cvt.{mode}.{t}.{whole}", [t, whole]
        for half in "f16", "bf16":
            yield f"cvt.{mode}.{half}.{t}", [half, t]
    for mode in MODES:
        yield f"cvt.{mode}.f32.f64", ["f32", "f64"]
        yield f"cvt.{mode}i.s32.f16", ["s32", "f16"]
        yield f"cvt.{mode}.f16.s32", ["f16", "s32"]
        yield f"mul.{mode}.ftz.f32", ["f32"] * 3
        yield f"add.{mode}.sat.f32", ["f32"] * 3
    for t in "f16", "f16x2", "bf16", "bf16x2":
        yield from ((f"{op}.{t}", [t] * 3) for op in ("add", "sub", "mul"))
        yield f"fma.rn.{t}", [t] * 4
    for t in "f16", "f16x2", "bf16", "bf16x2", "f32", "f64":
        yield from ((f"{op}.{t}", [t] * 3) for op in ("min", "max"))
        yield from ((f"{op}.{t}", [t] * 2) for op in ("neg", "abs"))
    for text in "min.NaN.f32", "max.NaN.f32", "min.ftz.f32", "add.ftz.f32", "copysign.f32":
        yield text, ["f32"] * 3
    for to, source in ("f32", "f16"), ("f32", "bf16"), ("f64", "f32"), ("f64", "f16"):
        yield f"cvt.{to}.{source}", [to, source]
    for t in "f16x2", "bf16x2":
        yield f"cvt.rn.{t}.f32", [t, "f32", "f32"]
    yield "cvt.sat.f32.f32", ["f32", "f32"]
    for t in INTEGERS:
        yield from ((f"{op}.{t}", [t] * 3) for op in ("div", "rem", "min", "mul.hi"))
        yield f"shr.{t}", [t, t, "u32"]
        yield from ((f"cvt.{to}.{t}", [to, t]) for to in INTEGERS if to != t)
    for to, source in ("u16", "s32"), ("s16", "s64"), ("s32", "u32"), ("u32", "s64"):
        yield f"cvt.sat.{to}.{source}", [to, source]
    for t in "u32", "s32", "u64", "s64":
        yield f"bfe.{t}", [t, t, "u32", "u32"]
        yield f"bfind.{t}", ["u32", t]
        yield f"sad.{t}", [t] * 4
    for t in "u32", "s32":
        yield from ((f"{op}.{t}", [t] * 4) for op in ("mad.hi", "mad24.lo", f"dp4a.{t}"))
    yield from ((f"{op}.sat.s32", ["s32"] * 3) for op in ("add", "sub"))
    yield from ((f"{op}.b32", ["u32"] * 4) for op in ("prmt", "shf.l.wrap", "shf.r.clamp"))
    yield from (("abs.s32", ["s32"] * 2), ("shl.b32", ["u32"] * 3), ("cnot.b32", ["u32"] * 2))


INSTRUCTIONS = dict(_table())


def _bits(type_name):
    return 32 if type_name.endswith("x2") else int(type_name[-2:])


def _edges(type_name):
    bits = _bits(type_name)
    if type_name[0] in "us":
        middle = 1 << bits - 1
        some = [0, 1, 2, 3, 7, 31, 32, 33, 64, 255, 256, 2**24 + 1, 2**53 + 1, middle - 1, middle]
        return np.array([*(n % 2**bits for each in some[1:] for n in (each, -each)), 0], "u8")
    if type_name == "bf16":
        return _edges("f32") >> np.uint64(16)
    info = np.finfo(f"f{bits // 8}")
    some = [0, 0.5, 1, 1.5, 2.5, 1 / 3, 1 + info.eps, info.eps**2, 2**31, 2**63, np.inf, np.nan]
    some += [info.max, info.tiny, info.smallest_subnormal]
    with np.errstate(over="ignore"):
        values = np.array([*some, *(-x for x in some)]).astype(info.dtype)
    return values.view(f"u{bits // 8}").astype("u8")


def _column(type_name, place):
    """Every pair of edge values for the first two sources, and then random bits."""
    if type_name.endswith("x2"):
        low = _column(type_name[:-2], place)
        return low | low[::-1] << np.uint64(16)
    edges, row = _edges(type_name), np.arange(ROWS)
    digests = (hashlib.sha256(f"{place} {n}".encode()).digest()[:8] for n in row)
    noise = np.frombuffer(b"".join(digests), "<u8") >> np.uint64(64 - _bits(type_name))
    if type_name[0] in "fb":  # half of them near 1, where sums cancel and round
        one = edges[2]
        noise = np.where(row % 2, noise, one + noise % (one >> np.uint64(6)))
    pick = [row, row // len(edges), row * 7 // 3][place] % len(edges)
    return np.where(row < len(edges) ** 2, edges[pick], noise)


def _statement(number, text, types):
    names = "dabc"[: len(types)]
    code = "".join(f".reg .b{_bits(t)} {name}; " for name, t in zip(names, types))
    for place, (name, t) in enumerate(zip(names[1:], types[1:]), 1):
        code += f"cvt.u{_bits(t)}.u64 {name}, %{place}; "
    code += f"{text} {', '.join(names)}; cvt.u64.u{_bits(types[0])} %0, d;"
    sources = (f'"l"(in[{(3 * number + place) * ROWS} + i])' for place in range(len(types) - 1))
    return f'asm("{{ {code} }}" : "=l"(out[{number * ROWS} + i]) : {", ".join(sources)});\n'


SOURCE = (
    "__global__ void each(const unsigned long long* in, unsigned long long* out) {\n"
    "int i = blockIdx.x * 32 + threadIdx.x;\n"
    + "".join(_statement(n, *entry) for n, entry in enumerate(INSTRUCTIONS.items()))
    + "}"
)


def inputs():
    kinds = {t for types in INSTRUCTIONS.values() for t in types[1:]}
    columns = {t: [_column(t, place) for place in range(3)] for t in kinds}
    padded = ((types[1:] * 3)[:3] for types in INSTRUCTIONS.values())
    return np.array([[columns[t][place] for place, t in enumerate(row)] for row in padded], "u8")


def digests(results):
    """A digest of each instruction's results. PTX does not say which NaN a double becomes."""
    found = {}
    for (text, types), row in zip(INSTRUCTIONS.items(), results):
        is_nan = np.isnan(row.view("f8")) & (types[0] == "f64")
        found[text] = hashlib.sha256(np.where(is_nan, 0, row).astype("<u8")).hexdigest()[:16]
    return found
