"""Faults that the optimiser hides.

It assumes that a kernel has none, so it may drop the very turn of a loop that strays, or keep in a
register what two threads race for. The code as it is written still has them.
"""

import functools
from collections.abc import Callable, Iterable

from cornerturn import model
from cornerturn.checker.diagnosis import diagnose
from cornerturn.errors import ModelError, ModelLimit
from cornerturn.model import Budget, Fault, Kind
from cornerturn.source.code import CudaCode
from cornerturn.source.compiler import AS_WRITTEN
from cornerturn.source.kernel import Call, Kernel
from cornerturn.tracing import trace_call

SECONDS = 4.0
_EFFECTS = {Kind.UNINITIALISED, Kind.WRONG_VALUE, Kind.UNWRITTEN}  # whose cause may be hidden


def hidden_faults(
    kernel: Kernel, known: Iterable[Fault], examine: Callable[[], list[Fault]], notes: list[str]
) -> list[Fault]:
    """Those to report in place of the `known` ones, if any. `examine` runs the unoptimised code.

    If that cannot be done for a kernel that seems correct, `notes` gets the reason.
    """
    kinds = {fault.kind for fault in known}
    if not isinstance(kernel.code, CudaCode) or kinds - _EFFECTS:
        return []
    try:
        faults = examine()
    except ModelError as error:
        reason = "the job is too large for the model." if isinstance(error, ModelLimit) else error
        if not kinds:
            notes.append(
                f"Faults that the optimiser hides were not all looked for. Without it, {reason}"
            )
        return []
    found = {fault.kind for fault in faults}
    # Where arrays lie is the optimiser's choice, and a dropped access spoils all that follows.
    return [] if Kind.MISALIGNED in found or (kinds and found <= _EFFECTS) else faults


def call_faults(call: Call, known: list[Fault], notes: list[str]) -> list[Fault]:
    blocks, budget = call.launch.sample(), Budget(SECONDS)

    def examine() -> list[Fault]:
        run = trace_call(call, AS_WRITTEN, budget=budget, only_blocks=blocks)
        again = functools.partial(model.run, call, AS_WRITTEN, only_blocks=blocks, records=False)
        return diagnose(run, again)

    return hidden_faults(call.kernel, known, examine, notes)
