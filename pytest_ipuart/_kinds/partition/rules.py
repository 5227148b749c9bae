"""The rules for partitions."""

from ..._core.findings import Rule

FATAL = Rule(
    "partition.fatal",
    "error",
    "a fatal error, a swallowed exception, a failed compile or a crash was logged",
    "The provider catches the compiler's crash and runs the model on the CPU, so the run passes.",
    "Fix what the message names.",
)
PROVIDER_FAILED = Rule(
    "partition.provider_failed",
    "error",
    "an execution provider failed to load, to start or to run, or ONNX Runtime logged an error",
    "A library, the driver or the device is missing or at fault, and the program goes on without.",
    "Fix what the message names, and check the provider's options.",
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
    "Check the provider's options, and the model's quantisation and dynamic shapes. "
    "Expect `provider` or `min_offload` to make this fail.",
)
UNRECOGNIZED = Rule(
    "partition.unrecognized",
    "warning",
    "a line looks like a fallback and matches no known wording, or an error cannot be placed",
    "A new release changed its wording, or the log lacks the placements of the nodes.",
    "Read the line, and report it so that its wording can be added.",
)
UNKNOWN_DEVICE = Rule(
    "partition.unknown_device",
    "warning",
    "operators are on a device of unknown name, which limits take for the CPU",
    "A document does not list the device, or a new release of Vitis AI added a back end.",
    "If a log's device is an accelerator, report its name so that it can be added. "
    "In a document, list it under `accelerators`, or else call it `cpu`.",
)
NO_INFORMATION = Rule(
    "partition.no_information",
    "warning",
    "a model was loaded, but the log does not say where it runs",
    "The compiler's cache was hit, or the log level hides the summary or the placements.",
    "Log at a more verbose level, with any cache of compiled models turned off.",
)
RULES = (
    FATAL,
    PROVIDER_FAILED,
    TRUNCATED,
    NO_OFFLOAD,
    UNRECOGNIZED,
    UNKNOWN_DEVICE,
    NO_INFORMATION,
)
