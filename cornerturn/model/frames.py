"""Give each local variable an array of its own.

The compiler packs a function's variables into one frame, in which an index past the end of one
lands unnoticed in the next. Its debugging information says where each begins and ends.
"""

from dataclasses import replace

from cornerturn.source.debug_info import Local
from cornerturn.source.ptx import Function, Instruction, Variable

_FRAME_POINTERS = ("%SP", "%SPL")


def split_frame(function: Function, frames: dict[str, list[Local]]) -> Function:
    frame = next((each.name for each in function.variables if each.name in frames), None)
    if frame is None:
        return function
    by_size = sorted(frames[frame], key=lambda local: -local.type.size)
    used: dict[str, Variable] = {}

    def moved(offset: str) -> tuple[str, int] | None:
        at = int(offset) if offset.isdigit() else -1
        for local in by_size:
            if local.offset <= at < local.offset + local.type.size:
                name = f"{frame}_{local.offset}"
                used[name] = Variable(name, "local", local.type.size, 16, "b8", label=local.name)
                return name, at - local.offset
        return None

    def address(operand: str) -> str:
        base, _, offset = operand.strip("[]").partition("+")
        place = operand[0] == "[" and base in _FRAME_POINTERS and moved(offset or "0")
        return "[{}+{}]".format(*place) if place else operand

    def rewritten(instruction: Instruction) -> Instruction:
        match instruction.operands:
            case (result, (base,), (offset,)) if (
                instruction.op == "add" and base in _FRAME_POINTERS
            ):
                if place := moved(offset):
                    return replace(instruction, operands=(result, (place[0],), (str(place[1]),)))
        return replace(
            instruction, operands=tuple(tuple(map(address, g)) for g in instruction.operands)
        )

    body = [rewritten(each) for each in function.body]
    return replace(function, body=body, variables=[*function.variables, *used.values()])
