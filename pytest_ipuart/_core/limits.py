"""Sizes beyond which input is refused with ``input.limit``. Each is far above real use."""

from .findings import LIMIT, InputError

FILE_BYTES = 256 * 2**20
SEARCHED_BYTES = 2**30
NESTING = 254
MEMORIES = 4096
GPUS = 4096
CHUNKS_PER_BUFFER = 2**20
CHUNKS_IN_ALL = 2**22
CELLS_PER_BUFFER = 2**30
CELL_ACCESSES = 2**21
MODEL_ENTRIES = 2**21
MODEL_COMPARISONS = 2**24
NPU_WORDS = 2**22
NPU_COMMANDS = 2**18
NPU_PIECES = 2**14
NPU_STEPS = 2**22
NPU_STEPS_PER_OPERATION = 64
HLO_BRACKETS = 64
HLO_CALLS = 1024
HLO_DEVICES = 2**17
HLO_DEVICE_IDS = 2**22
FIGURE = 2**63 - 1
RECORDS_IN_A_LIST = 2**21
VALUES_IN_ONE_PLACE = 256
TIE_BREAKING_STEPS = 5_000_000


def beyond(what: str, limit: int, unit: str, line: int | None = None) -> InputError:
    return InputError(LIMIT.finding(f"{what}; the limit is {limit:,} {unit}", line=line))
