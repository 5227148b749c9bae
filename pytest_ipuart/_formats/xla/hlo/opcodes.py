"""The opcodes of collectives and of their asynchronous stages."""

from ...._kinds.collective.modules.records import OPS

OP_BY_OPCODE = {op + end: op for op in (*OPS, "recv") for end in ("", "-start")}
OF_COLLECTIVES = ("all-", "collective-", "ragged-all-")
"""How the opcodes of collectives start, and so probably those of later versions."""
WAITING = ("-update", "-done")
"""How those end that wait for a start, and so run nothing of their own."""
STAGES = ("-start", *WAITING, "send", "recv")
