"""The rules for partition logs."""

from ..._core.findings import Rule

FATAL = Rule(
    "partition.fatal",
    "error",
    "a fatal error or a swallowed exception was logged",
    "The provider catches the compiler's crash and runs the model on the CPU, so the run passes.",
    "Mend or re-quantise the operator named. XLNX_ENABLE_SKIP_FATAL=0 makes the run itself fail.",
)
TRUNCATED = Rule(
    "partition.truncated",
    "error",
    "a compilation has no end",
    "The process was killed, or the log was cut.",
    "Run it again, and keep all of stdout and stderr.",
)
NO_OFFLOAD = Rule(
    "partition.no_offload",
    "warning",
    "nothing runs on the accelerator",
    "The compiler gave up, never ran, or supports none of the operators.",
    "Check the quantisation and the provider's options. Expect `min_offload` to make this fail.",
)
UNRECOGNIZED = Rule(
    "partition.unrecognized",
    "warning",
    "a line looks like a fallback and matches no known wording",
    "A new release changed its wording, so the counts may be too low.",
    "Read the line, and report it so that its wording can be added.",
)
UNKNOWN_DEVICE = Rule(
    "partition.unknown_device",
    "warning",
    "nodes are on a device of unknown name, which is counted as an accelerator",
    "A new release added a back end.",
    "Make sure that this device is not the CPU.",
)
NO_INFORMATION = Rule(
    "partition.no_information",
    "warning",
    "a model was loaded, but the log does not say where it runs",
    "The compiler's cache was hit, or the log level hides the summary.",
    "Turn the cache off with XLNX_ENABLE_CACHE=0, and log at level I.",
)
RULES = (FATAL, TRUNCATED, NO_OFFLOAD, UNRECOGNIZED, UNKNOWN_DEVICE, NO_INFORMATION)
