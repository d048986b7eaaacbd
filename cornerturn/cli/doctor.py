"""`cornerturn doctor`: what was found, what works, and the command that mends the rest."""

import shutil
from collections.abc import Callable
from typing import NamedTuple

from cornerturn.errors import CornerTurnError, SetupError
from cornerturn.gpu import counters, driver
from cornerturn.measurements import recording
from cornerturn.problems import Problem
from cornerturn.source import machine_code, nvrtc
from cornerturn.source.book import kernel
from cornerturn.source.compiler import Target
from cornerturn.tracing import trace


class Finding(NamedTuple):
    part: str
    works: bool
    detail: str


def _nvrtc() -> str:
    return "version {}.{}".format(*nvrtc.version())


def _model() -> str:
    if not trace(kernel("padded"), (33, 65)).correct:
        raise SetupError("it ran a book kernel and got a wrong result")
    return "traces and checks kernels"


def _recordings() -> str:
    found = (recording.load(recording.find(name)) for name in recording.available())
    return "; ".join(f"{each.gpu}, {each.date}" for each in found)


def _gpu() -> str:
    if not (version := driver.cuda_version()):
        raise SetupError("none found, so timings come from a recording")
    return "driver for CUDA {}.{}".format(*version)


def _cupy() -> str:
    if not driver.has_gpu():
        raise SetupError("not needed without a GPU")
    driver.require_gpu()
    from cornerturn.gpu import bench, device

    padded = Problem(kernel("padded"))
    bench.Bench((33, 65), padded.dtype).check(padded, "padded")
    return f"version {device.versions()['cupy']} runs kernels on {device.name()}"


def _ncu() -> str:
    if not driver.has_gpu():
        raise SetupError("not needed without a GPU; counters come from a recording")
    if not shutil.which("ncu"):
        raise SetupError("not on the PATH. For live counters, install the CUDA Toolkit.")
    driver.require_gpu()
    counters.read([trace(kernel("padded"), (32, 32)).call], driver.compute_capability())
    return "reads the hardware's counters"


def _nvdisasm() -> str:
    machine_code.disassembler()
    machine_code.moves(
        Problem(kernel("padded")).kernel.code.binary(Target(machine_code=True)).cubin
    )
    return "reads machine code, so that counts are the hardware's"


def _match() -> str:
    if not (runs := driver.cuda_version()):
        raise SetupError("not needed without a GPU")
    (major, minor), arch = nvrtc.version(), driver.compute_capability()
    if major > runs[0]:
        raise SetupError(
            f"NVRTC {major}.{minor} makes code that a driver for CUDA {runs[0]} cannot load. "
            f"Upgrade the driver, or use a fresh environment with cornerturn[cuda{runs[0]}]."
        )
    if arch not in (known := nvrtc.architectures()):
        cure = "a newer" if arch > known[0] else "an older"
        raise SetupError(
            f"NVRTC {major}.{minor} cannot compile for this GPU, which is sm_{arch}. It takes "
            f"{cure} NVRTC."
        )
    return f"NVRTC {major}.{minor} suits this driver, and this GPU (sm_{arch})"


_PARTS: dict[str, Callable[[], str]] = {
    "NVRTC": _nvrtc,
    "CPU model": _model,
    "nvdisasm": _nvdisasm,
    "recordings": _recordings,
    "GPU": _gpu,
    "versions": _match,
    "CuPy": _cupy,
    "ncu": _ncu,
}


def examine() -> list[Finding]:
    findings = []
    for part, test in _PARTS.items():
        try:
            findings.append(Finding(part, True, test()))
        except (CornerTurnError, ImportError, RuntimeError, OSError) as error:
            findings.append(Finding(part, False, " ".join(str(error).split())))
    return findings


def can_run_the_book(findings: list[Finding]) -> bool:
    works = {finding.part: finding.works for finding in findings}
    return works["CPU model"] and works["CuPy" if works["GPU"] else "recordings"]
