"""Whether a text is a partition log. Reading lines is slow, so few of them are read."""

import re
from collections.abc import Iterator

from ...providers import LOG_PLACEMENTS
from . import lines
from .reading import Log
from .stamps import Message

# Every partition log has one of these.
_CLUES = (
    "AI EP", "xir::", "[UNILOG]", "with op num", "placed on [", "vitis", "vaip", "this subgraph",
    "No. of Operators", "onnxruntime", "VAIML", "vaiml", "flexml", "xclbin", "xcompiler",
    "[aiecompiler", "pass_main.cpp", "runner_requests_queue.cpp", "deployment only", " ort::",
    "ExecutionProvider", "execution provider", "QNN", "Op type: ", "Operator type: ", "OV NPU",
    "NNAPI", "[ONNXRuntimeError]",
)  # fmt: skip
# Every message that is evidence of one has one of these. Each starts with plain text, which a
# search finds fast; joined into one pattern, they would not.
_ANCHORS = (
    r"AI EP",
    r"\[Vitis",
    r"xir::Op\{",
    r"\[UNILOG\]",
    r"Graph (?:name: |Input Node|Output Node)",
    r"placed on \[",
    r"this subgraph",
    r"No\. of ",
    r"Total device subgraph",
    r"supported CNN",
    r"\[F:onnxruntime",
    r"F\d{4,8} \d\d:",
    r"VAIML",
    r"vaiml_par_",
    r"\[aiecompiler",
    r"Exception Code: ",
    r"\[ORT\] \[FATAL",
    r"TryGetProviderInfo_",
    r"\[OpenVINO",
    r"at OV NPU",
    r"Memcpy nodes are added",
    r"backendValidateOpConfig",
    r"cannot be used with this model",
    r"attempting to register",
    r"Node placements",
    r"EP Error",
    r"Specified provider",
    r"Falling back to ",
    r"Failed to create (?:OrtGraph for )?\w+ExecutionProvider",
    r"Failed to (?:finalize|compose) Q",
    r"Failed to load ",
    r"onnxruntime_providers_",
    r"execution provider",
    r"partitions supported by",
    r"fallback to CPU",
    r"Op(?:erator)? type: ",
    r"QNN (?:Setup|EP)",
    r"OrtEp::",
    r"\[ONNXRuntimeError\]",
)
_READ_WHOLE = 2**16
_CONTEXT = 2**13
_MARGIN = 2**11
"""Room for the rest of a message whose anchor lies at either end of an excerpt."""


def is_log(text: str) -> bool:
    text = lines.clean(text)
    if not any(clue in text for clue in _CLUES):
        return False
    # A console may have wrapped a message inside its anchor, which matters in a short log.
    excerpts = [text] if len(text) <= _READ_WHOLE else _around_anchors(text)
    return any(Log(excerpt).is_of_partitions for excerpt in excerpts)


def why_it_is_nearly_a_log(text: str) -> str | None:
    text = lines.clean(text[:_READ_WHOLE])
    if not any(clue in text for clue in ("AI EP", "VAIML", ":onnxruntime")):
        return None
    log = Log(text)
    if any(message.text.startswith(("[Vitis AI EP]", "[VITIS AI EP]")) for message in log.messages):
        return "it has lines of the Vitis AI provider, but none that says where operators run"
    if any(said.event == "preliminary" for said in log.said_by_vaiml):
        return "it is VAIML's plan, and no result; check final-vaiml-pass-summary.txt"
    if any(map(_is_of_a_session, log.messages)):
        return f"it is ONNX Runtime's log, but does not say where nodes run; {LOG_PLACEMENTS}"
    return None


def _is_of_a_session(message: Message) -> bool:
    is_start = message.text.startswith("Initializing session")
    return message.logger == "ort" and (is_start or "_execution_provider.cc:" in message.place)


def _around_anchors(text: str) -> Iterator[str]:
    for anchor in map(re.compile, _ANCHORS):
        position = 0
        while found := anchor.search(text, position):
            position = found.start() + _CONTEXT
            yield text[max(found.start() - _MARGIN, 0) : position + _MARGIN]
