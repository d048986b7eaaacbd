"""What the tests ask of a kernel's machine code."""

from cornerturn.source.compiler import Target
from cornerturn.source.machine_code import resources

ARCHITECTURES = [75, 80, 90, 120]


def local_bytes(kernel, arch):
    return resources(kernel.code.binary(Target(arch, machine_code=True))).local_bytes
