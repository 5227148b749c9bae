"""ONNX Runtime's own messages about its providers. A new wording is one more row."""

import re

from .stamps import MOST_QUOTED
from .wording import Table, Wording, row

_FULL_NAME = r"(?P<provider>\w+ExecutionProvider)"
_NODE = r"Operator type: \[(?P<type>[^\]]*+)\] index: \[<n>\] name: \[(?P<name>.*?)\]"


def _opening(event: str, pattern: str) -> Wording:
    """Make a row for a message that is known by its first words."""
    return row(event, f"{pattern}.*", is_open=True)


# The messages about placements, which Vitis AI's logs hold too.
PLACEMENTS = (
    row("placements", r"Node placements"),
    row("provider", r"(?:(?P<all>All) nodes|Node\(s\)) placed on \[(?P<provider>\w++)\]\. "
        r"Number of nodes: (?P<count><n>)", is_open=True),
    row("some_on_cpu", r"Some nodes were not assigned to the preferred execution.*", is_open=True),
)  # fmt: skip
WORDINGS = Table(
    *PLACEMENTS,
    row("start", r"Initializing session\."),
    row("made", r"Session successfully initialized\."),
    row("optimiser", r"GraphTransformer (?P<name>\w++) modified: (?P<changes>[01]) with status: .*",
        is_open=True),
    row("device", r"\[(?P<provider>OpenVINO)-EP\] ?Choosing Device: (?P<device>\S++)"
        r"(?: , Precision:.*)?", is_open=True),
    row("device", r"Using backend path: .*?(?P<provider>Qnn)(?P<device>[A-Za-z]++)\.(?:so|dll)"),
    row("capability", r"(?P<provider>\w++)::GetCapability, number of partitions supported by \w++: "
        r"(?P<subgraphs><n>);? number of nodes in the graph: (?P<nodes><n>);? "
        r"number of nodes supported by \w++: (?P<supported><n>)", is_open=True),
    row("capability", r"Number of partitions supported by (?P<provider>QNN) EP: "
        r"(?P<subgraphs><n>), number of nodes in the graph: (?P<nodes><n>), "
        r"number of nodes supported by QNN: (?P<supported><n>)", is_open=True),
    row("capability", r"Number of partitions supported by (?P<provider>QNN) EP: (?P<subgraphs>0)",
        is_open=True),
    row("refusal", r"(?P<provider>\w++) kernel not found in registries for "
        r"Op type: (?P<type>\S++) node name: ?(?P<name>.*)", "the provider has no kernel for it",
        is_open=True),
    row("refusal", r"(?P<provider>\w++) kernel not supported\. Fallback to CPU execution provider "
        r"for Op type: (?P<type>\S++) node name: ?(?P<name>.*)",
        "it is not supported by the provider's kernel", is_open=True),
    row("refusal", rf"{_NODE} supported: \[0\]"),
    row("refusal", rf"Node supported: \[0\] {_NODE}(?: as part of .*)?", is_open=True),
    row("refused_unit", r"Validation FAILED for <n> nodes in [^()]*+\(.*\) ?:"),
    row("refusals", r"Unsupported nodes in (?P<provider>QNN) EP: (?P<nodes>\{.*\})"),
    row("kept_on_cpu", r"[\w -]{0,20}Force fallback to CPU execution for node: ?(?P<name>.*?)"
        r"(?: because the CPU .*)?", "shape arithmetic is kept on the CPU on purpose",
        is_open=True),
    row("noise", r".{0,200}This session contains graph nodes that are assigned .*", is_open=True),
    _opening("hint", r"QNN\.backendValidateOpConfig\(\) failed for node "),
    _opening("hint", r"<n> Memcpy nodes are added to the graph "),
    _opening("unloaded", rf"Failed to create {_FULL_NAME}"),
    _opening("unloaded", rf"An error occurred when attempting to register `{_FULL_NAME}`"),
    _opening("unloaded",
        r"No execution providers (?:from session options )?registered successfully"),
    _opening("unloaded",
        r'removing requested execution provider \\?"(?P<provider>\w++)\\?" from session options'),
    _opening("failed", r"(?P<provider>QNN) SetupBackend failed"),
    _opening("failed", r"Failed to (?:finalize|compose) (?P<provider>QNN|Qnn) graph"),
    _opening("failed", r"OrtEp::GetCapability\(\) for (?P<provider>\w++) (?:failed|set|did not) "),
    _opening("failed", rf"Failed to create OrtGraph for {_FULL_NAME}"),
    _opening("failed", rf"{_FULL_NAME} cannot be used with this model"),
    _opening("failed", r"All ops will fallback to CPU EP, because system (?P<provider>NNAPI)"),
    _opening("moved", r"Model compilation failed at (?P<provider>OV) NPU\. ?Falling back to OV"),
    _opening("failed", r"Model compilation failed at (?P<provider>OV) NPU"),
)  # fmt: skip

# These follow a source file and a function, in a logged error or in an exception's text.
_LIBRARY = r".{0,600}?onnxruntime_providers_(?!shared)(?P<provider>[a-z_]++)\."
_WITHIN_ERRORS = tuple(map(re.compile, (
    rf"Failed to load library {_LIBRARY}",
    rf"LoadLibrary failed with error {_LIBRARY}",
    rf"Error loading {_LIBRARY}",
    r"\[ERROR\] \[(?P<provider>OpenVINO)(?:-EP)?\] Device \S++ is not available",
    r"(?<=Ort)SessionOptionsAppendExecutionProvider_(?P<provider>[A-Za-z]++)\w*+: Failed to load",
)))  # fmt: skip
# Each binding opens the text of an exception in its own way.
_OPENINGS = (
    r"\[ONNXRuntimeError\] : \d++ : \w++ : ",  # Python
    r"\[ErrorCode:\w++\] ",  # .NET
    r"Error code - ORT_\w++ - message: ",  # Java
    r"what\(\): ++",  # C++
    r"of type Ort::Exception: ",  # C++ on macOS and Android
    r"ERROR_CODE: \d++, ERROR_MESSAGE: ",  # the web
    r"Error \{ code: \w++, msg: \"",  # Rust
    r"\bOrt(?=SessionOptionsAppend\w++: )",  # the C interface
)
EXCEPTION = re.compile("|".join(_OPENINGS))
"""The opening of an exception's text, in any binding. The cause follows it."""
REMOVED = re.compile(r'removing requested execution provider \\?"')
"""A failure that onnxruntime-web prints to a console, which may put anything before it."""
LOADER = re.compile(r"TryGetProviderInfo_(?P<provider>\w++)")
"""The function that loads a provider. Any error that it logs is a failure to load."""

# Messages that mean something only right after one of the above.
NODE = re.compile(r"(?P<type>[\w.:/-]++) \((?P<name>.*)\)")
UNIT_NODE = re.compile(r"Operator type: (?P<type>\S++) Node name: (?P<name>.*?) ?Node index: \d++")
UNIT_REASON = re.compile(r"REASON ?: ?(?P<reason>.*)")
LISTED_NODE = re.compile(r"\{ name: (?P<name>(?:(?!\{ name: ).)*?), type: (?P<type>[^\s{}]*+) \}")

# How a message can start where no logger has stamped it.
BARE_START = re.compile(
    r"\w+ExecutionProvider::GetCapability|Number of partitions supported|Validation FAILED for"
    r"|(?:CUDA|webgpu) kernel not |Operator type: |Node supported: |REASON ?:"
    r"|Unsupported nodes in QNN|Failed to create \w+ExecutionProvider|QNN SetupBackend"
    r"|OrtEp::GetCapability|removing requested execution provider|Some nodes were not assigned"
    r"|Model compilation failed at OV|All ops will fallback"
)


def failure_within(error: str) -> re.Match[str] | None:
    searches = (pattern.search(error, 0, MOST_QUOTED) for pattern in _WITHIN_ERRORS)
    return next(filter(None, searches), None)
