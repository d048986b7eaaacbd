"""Faults that the optimiser hides.

It assumes that a kernel has none, so it may drop the very turn of a loop that strays, or keep in a
register what two threads race for. The code as it is written still has them.
"""

import functools
from collections.abc import Callable

from cornerturn import model
from cornerturn.checker.diagnosis import diagnose
from cornerturn.errors import ModelError
from cornerturn.model import Budget, Fault, Kind
from cornerturn.source.code import CudaCode
from cornerturn.source.compiler import AS_WRITTEN
from cornerturn.source.kernel import Call, Kernel
from cornerturn.tracing import trace_call

SECONDS = 4.0
_MOST_THREADS = 1 << 14  # past this, only the blocks at the grid's corners are run


def hidden_faults(
    kernel: Kernel, examine: Callable[[], list[Fault]], notes: list[str]
) -> list[Fault]:
    """`examine` runs the unoptimised code. If it cannot, `notes` gets the reason."""
    if not isinstance(kernel.code, CudaCode):
        return []
    try:
        faults = examine()
    except ModelError as error:
        notes.append(
            f"Faults that the optimiser hides were not all looked for. Without it, {error}"
        )
        return []
    # Where arrays lie is the optimiser's choice, and a dropped access spoils all that follows.
    return [] if any(fault.kind is Kind.MISALIGNED for fault in faults) else faults


def call_faults(call: Call, notes: list[str]) -> list[Fault]:
    launch, budget = call.launch, Budget(SECONDS)
    blocks = launch.corners() if launch.blocks * launch.threads > _MOST_THREADS else None

    def examine() -> list[Fault]:
        run = trace_call(call, AS_WRITTEN, budget=budget, only_blocks=blocks)
        again = functools.partial(model.run, call, AS_WRITTEN, only_blocks=blocks, records=False)
        return diagnose(run, again)

    return hidden_faults(call.kernel, examine, notes)
