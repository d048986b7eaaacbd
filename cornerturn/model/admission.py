"""The reasons for which CUDA would refuse to launch a kernel."""

import contextlib

from cornerturn import costs
from cornerturn.errors import LaunchError, ModelLimit, SetupError
from cornerturn.model.decode import load
from cornerturn.source.compiler import Target
from cornerturn.source.kernel import Call
from cornerturn.source.machine_code import resources

_MOST_REGISTERS = 255  # that a thread can have


def admit(call: Call, target: Target) -> None:
    program = load(call.kernel.code, target)
    launch, function = call.launch, program.function
    launch.validate()
    if function.max_threads and launch.threads > function.max_threads:
        raise LaunchError(
            f"A block of {launch.threads} threads is more than the kernel's "
            f"__launch_bounds__ of {function.max_threads}."
        )
    required = function.required_block
    if required and (*launch.block, 1, 1)[:3] != (*required, 1, 1)[:3]:
        raise LaunchError(f"The kernel was compiled for blocks of {required}; got {launch.block}.")

    static, local = (
        sum(each.size for each in program.variables if each.space == space)
        for space in ("shared", "local")
    )
    if not target.optimised:  # it has arrays that the real kernel does without
        if local > costs.MAX_LOCAL:
            raise ModelLimit(f"Unoptimised, its local arrays take {local:,} bytes a thread.")
        return
    if static > costs.MAX_STATIC_SHARED:
        raise LaunchError(
            f"The __shared__ arrays take {static} bytes, and CUDA allows "
            f"{costs.MAX_STATIC_SHARED}. Only dynamic shared memory can be larger."
        )
    if static + launch.shared > costs.MAX_SHARED:
        raise LaunchError(f"No GPU gives a block {static + launch.shared} bytes of shared memory.")
    if local > costs.MAX_LOCAL:
        raise LaunchError(
            f"Each thread's own arrays take {local:,} bytes of local memory, and CUDA allows "
            f"{costs.MAX_LOCAL:,}. If a block is meant to share one, declare it __shared__."
        )
    if costs.block_registers(_MOST_REGISTERS, launch.threads) > costs.MAX_REGISTERS:
        with contextlib.suppress(SetupError):  # PTX with no assembler: its costs say so
            _admit_registers(call, target)


def _admit_registers(call: Call, target: Target) -> None:
    each = resources(call.kernel.code.binary(target._replace(machine_code=True))).registers
    if (needed := costs.block_registers(each, call.launch.threads)) > costs.MAX_REGISTERS:
        raise LaunchError(
            f"Each thread uses {each} registers, so a block of {call.launch.threads} needs "
            f"{needed:,}, and CUDA allows {costs.MAX_REGISTERS:,}. Use a smaller block, or hold "
            "less in each thread, or add __launch_bounds__."
        )
