"""Instructions that send data in a way that the counts leave out."""

from .collectives import OP_BY_OPCODE, is_late_bound
from .syntax import Instruction

OF_COLLECTIVES = ("all-", "collective-", "ragged-all-")
"""How the opcodes of collectives start, and so probably those of later versions."""


def why_unseen(instruction: Instruction) -> str | None:
    opcode = instruction.opcode
    if opcode == "send" and instruction.mentions("_xla_megascale_transfer_type"):
        return "what goes between the slices of a TPU job is not counted"
    if opcode in OP_BY_OPCODE:
        return (
            "a start that gets its arrays later is not counted"
            if is_late_bound(instruction)
            else None
        )
    if opcode.startswith(OF_COLLECTIVES) and not opcode.endswith(("-update", "-done")):
        return "a collective of an unknown kind is not counted"
    return None
