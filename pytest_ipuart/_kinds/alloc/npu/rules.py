"""The rules for an NPU's command stream."""

from ...._core.findings import Rule

_RECOMPILE = (
    "Do not deploy this model. Compile it with another version, core or `--optimise` strategy of "
    "Vela, and report the fault."
)
BOUNDS = Rule(
    "npu.bounds",
    "error",
    "the NPU touches a byte outside a region, or uses a region that no tensor backs",
    "An address, stride or length is wrong, or a tensor was resized after compiling.",
    _RECOMPILE,
)
CONSTANT = Rule(
    "npu.constant",
    "error",
    "the NPU writes to the model's constants",
    "An output was given the region of the weights, which may be in flash.",
    _RECOMPILE,
)
OVERLAP = Rule(
    "npu.overlap",
    "error",
    "an operation of the NPU writes a byte that it also reads, and does not work in place",
    "Its output lies over its input or its weights, or it reads more than its input holds.",
    _RECOMPILE,
)
RACE = Rule(
    "npu.race",
    "error",
    "a DMA and a kernel can run at once, and share a byte that one of them writes",
    "A wait is missing, or leaves too many operations unfinished.",
    _RECOMPILE,
)
UNINITIALIZED = Rule(
    "npu.uninitialized",
    "error",
    "a kernel reads a byte that holds no value, or a DMA copies one into a result",
    "The operation that should write it is missing or writes elsewhere, or the CPU wrote over it.",
    _RECOMPILE,
)
INCOMPLETE = Rule(
    "npu.incomplete",
    "error",
    "the NPU writes no byte of an output, or has not written all of it when the CPU reads it",
    "The stream is blank or writes elsewhere, or the memory plan was changed after compiling.",
    _RECOMPILE,
)
CLOBBER = Rule(
    "npu.clobber",
    "error",
    "the NPU writes over a tensor that must outlast its operator",
    "The compiler took the tensor's bytes to be free.",
    _RECOMPILE,
)
MALFORMED = Rule(
    "npu.malformed",
    "error",
    "an NPU operator's payload has no header, is cut short, has an unknown command or no STOP",
    "The model was damaged after compiling.",
    "Compile or fetch the model again.",
)
RULES = (BOUNDS, CONSTANT, OVERLAP, RACE, UNINITIALIZED, INCOMPLETE, CLOBBER, MALFORMED)
