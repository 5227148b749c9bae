"""Instructions that send data in a way that the counts leave out."""

from .collectives import is_late_bound
from .opcodes import OF_COLLECTIVES, OP_BY_OPCODE, WAITING
from .syntax import Instruction


def why_unseen(instruction: Instruction) -> str | None:
    opcode = instruction.opcode
    if opcode == "send" and instruction.mentions("_xla_megascale_transfer_type"):
        return "what goes between the slices of a TPU job is not counted"
    if opcode in OP_BY_OPCODE:
        is_late = is_late_bound(instruction)
        return "a start that gets its arrays later is not counted" if is_late else None
    if opcode.startswith(OF_COLLECTIVES) and not opcode.endswith(WAITING):
        return "a collective of an unknown kind is not counted"
    return None
