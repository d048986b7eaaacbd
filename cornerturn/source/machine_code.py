"""What ptxas made of the PTX: its registers, and the memory instructions that really run."""

import functools
import io
import re
import struct
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from cuda import pathfinder

from cornerturn.errors import SetupError
from cornerturn.source import cache
from cornerturn.source.nvrtc import Binary

_REGISTERS, _STACK = 0x2F, 0x12  # attributes in a cubin's .nv.info section
_OPS = {"LD": "load", "ST": "store", "ATOM": "atomic", "RED": "atomic"}
_LISTING = re.compile(
    r'//## File "[^"]*", line (?P<line>\d+)|/\*[0-9a-f]{4,}\*/\s+(?:@\S+\s+)?(?P<op>[\w.]+)'
)
_WIDTHS = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "S64": 8, "F64": 8, "128": 16}


class Resources(NamedTuple):
    """For each thread."""

    registers: int
    local_bytes: int


class Move(NamedTuple):
    """A load, store or atomic in the machine code, to global or shared memory."""

    op: str
    width: int
    counts: bool = False  # ATOMS.POPC.INC: the lanes at each address are counted, then added
    combined: bool = False  # a warp's values are first combined, and one lane then acts for all


@functools.lru_cache(maxsize=128)
def resources(binary: Binary) -> Resources:
    return cache.kept(("resources", binary.cubin, binary.symbol), lambda: _resources(binary))


def _resources(binary: Binary) -> Resources:
    from elftools.elf.elffile import ELFFile

    cubin = ELFFile(io.BytesIO(binary.cubin))
    table, info = (cubin.get_section_by_name(name) for name in (".symtab", ".nv.info"))
    symbols = [symbol.name for symbol in table.iter_symbols()]  # type: ignore[union-attr]
    data, at, found = info.data() if info else b"", 0, {}
    while at < len(data):
        form, attribute, size = struct.unpack_from("<BBH", data, at)
        if attribute in (_REGISTERS, _STACK):
            symbol, value = struct.unpack_from("<Ii", data, at + 4)
            found[symbols[symbol], attribute] = value
        at += 4 + size * (form == 4)
    return Resources(
        found[binary.symbol, _REGISTERS], max(found.get((binary.symbol, _STACK), 0), 0)
    )


def disassembler() -> str:
    if not (path := pathfinder.find_nvidia_binary_utility("nvdisasm")):
        raise SetupError(
            "nvdisasm was not found. Install it with: pip install nvidia-cuda-nvdisasm"
        )
    return str(path)


@functools.lru_cache(maxsize=128)
def moves(cubin: bytes) -> dict[int, list[Move]]:
    """By the line of PTX that each came from."""
    return cache.kept(("moves", cubin), lambda: _moves(_listing(cubin)))


def _listing(cubin: bytes) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "kernel.cubin")).write_bytes(cubin)
        command = [disassembler(), "--print-code", "--print-line-info-ptx", "--no-dataflow"]
        done = subprocess.run(
            [*command, str(path)], capture_output=True, text=True, errors="replace"
        )
    if done.returncode:
        raise SetupError(
            f"nvdisasm cannot read this compiler's machine code ({done.stderr.strip()}). Upgrade "
            "it with: pip install -U nvidia-cuda-nvdisasm"
        )
    return done.stdout


def _moves(listing: str) -> dict[int, list[Move]]:
    opcodes: dict[int, list[list[str]]] = defaultdict(list)
    line = 0
    for found in _LISTING.finditer(listing):
        if found["line"]:
            line = int(found["line"])
        else:
            opcodes[line].append(found["op"].split("."))
    result: dict[int, list[Move]] = {}
    for line, each in opcodes.items():
        combined = any(name in ("VOTE", "VOTEU", "REDUX") for name, *_ in each)
        for name, *mods in each:
            if op := _OPS.get(name) or (name[-1] in "GS" and _OPS.get(name[:-1])):
                width = next((_WIDTHS[mod] for mod in mods if mod in _WIDTHS), 4)
                move = Move(op, width, "POPC" in mods, combined and op == "atomic")
                result.setdefault(line, []).append(move)
    return result
