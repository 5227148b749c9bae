"""Whether a text is a partition log. Reading lines is slow, so few of them are read."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from .cleaning import Pages, clean

if TYPE_CHECKING:
    from .reading import Log

# Every partition log has one of these.
_CLUES = (
    "AI EP", "xir::", "[UNILOG]", "with op num", "placed on [", "vitis", "vaip", "this subgraph",
    "No. of Operators", "onnxruntime", "VAIML", "vaiml", "flexml", "xclbin", "xcompiler",
    "[aiecompiler", "pass_main.cpp", "runner_requests_queue.cpp", "deployment only", " ort::",
    "ExecutionProvider", "execution provider", "QNN", "Op type: ", "Operator type: ", "OV NPU",
    "NNAPI", "what():", "ERROR_MESSAGE: ", "Non-zero status", "in Initialize()", " ; GPU=",
    "no available backend", "[ONNXRuntimeError]", "[ErrorCode:", "Error code - ORT_",
    "Error { code: ", "[WebGPU] Kernel", "Ort::Exception",
)  # fmt: skip
# Every message that is evidence of a partition log has one of these. Each starts with plain text.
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
    r"\[E:onnxruntime",
    r"\[ORT\] \[ERROR",
    r"ERROR ++[^\n]{0,400}?ort::",
    r"\[ErrorCode:",
    r"Error code - ORT_",
    r"what\(\):",
    r"Ort::Exception: ",
    r"ERROR_MESSAGE: ",
    r"Error \{ code: ",
    r"Non-zero status",
    r"in Initialize\(\)",
    r"Exception during init",
    r" ; GPU=",
    r"no available backend",
    r"\[WebGPU\] Kernel",
    r"NHWC format",
    r"providers[\\/][\w\\/]{1,200}+\.\w++(?::\d++ |\()",
    r"pybind_state\.cc",
)
_READ_WHOLE = 2**16
_CONTEXT = 2**13
_MARGIN = 2**11
"""Room for the rest of a message whose anchor lies at either end of an excerpt."""


def is_log(text: str) -> bool:
    text = "".join(clean([text]))
    if not any(clues.search(text) for clues in _by_first_character(*map(re.escape, _CLUES))):
        return False
    # A console may have wrapped a message inside its anchor, which matters in a short log.
    excerpts = [text] if len(text) <= _READ_WHOLE else _around_anchors(text)
    return any(log_of([excerpt]).is_of_partitions for excerpt in excerpts)


def why_it_is_nearly_a_log(text: str) -> str | None:
    text = "".join(clean([text[:_READ_WHOLE]]))
    if not any(clue in text for clue in ("AI EP", "VAIML", ":onnxruntime", "Non-zero status")):
        return None
    return log_of([text]).why_it_falls_short


def log_of(pages: Pages) -> "Log":
    """Read a log. The reader is imported only here, as its patterns are slow to compile."""
    from .reading import Log

    return Log(pages)


@cache
def _by_first_character(*patterns: str) -> list[re.Pattern[str]]:
    """Join the patterns that start alike, as a search is fast only for a fixed first character."""
    alike = groupby(sorted(patterns), lambda pattern: pattern.removeprefix("\\")[0])
    return [re.compile("|".join(group)) for _, group in alike]


def _around_anchors(text: str) -> Iterator[str]:
    for anchor in _by_first_character(*_ANCHORS):
        position = 0
        while found := anchor.search(text, position):
            position = found.start() + _CONTEXT
            yield text[max(found.start() - _MARGIN, 0) : position + _MARGIN]
