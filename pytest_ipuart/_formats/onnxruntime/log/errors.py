"""Errors of ONNX Runtime that have no wording of their own, and the provider that each blames.

The runtime has hundreds of error messages, and adds more with each release. It logs a failure at
level E, hands the same text to the caller as an exception, or does both. The text, or the stamp,
mostly names the source file or the compiled node at fault, and so the provider. So every such
message is a failure, unless it is on the short lists here of those that are known to be none.
"""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from ...._kinds.partition.providers import CPU_PROVIDER, SPELLINGS, full_name
from .runtime_wordings import EXCEPTION
from .stamps import MOST_QUOTED, Message, is_mention


def _unspaced(*patterns: str) -> re.Pattern[str]:
    """Join patterns for a text with no spaces, in which a console's line breaks do not show."""
    return re.compile("|".join(patterns).replace(" ", ""))


# No other program prints these, so they need no stamp and no binding's opening.
_OWN_WORDS = (
    r"Non-zero status code returned while running",
    r"Encountered unknown exception in Initialize\(\)",
    r"Exception during initialization: (?=.{0,200}onnxruntime)",
    r"(?<!\w)\w++ execution provider is (?:not \w++ in this build|either not enabled)",
    r"(?<![A-Z_])[A-Z_]++ failure -?\d++: .{0,300}? ; GPU=",
    r"no available backend found\. ERR:",
    r"\[WebGPU\] Kernel \"",
    r"was inserted using the NHWC format as requested by",
    # A thrown error opens with its place, which a compiler or a debugger would punctuate.
    r"(?:(?<=Error: )|(?<=Exception: ))(?:\w:)?[^:]{0,200}?onnxruntime[\\/]++"
    r"(?:core[\\/]++providers[\\/][\w\\/]++|python[\\/]++onnxruntime_pybind_state)"
    r"\.\w++(?::\d++ |\(\d++\)\\)",
)
_START = re.compile("|".join([EXCEPTION.pattern, *_OWN_WORDS]))
CLUE = re.compile(
    r"[Ee]rror|ERR|Exception|what\(\)|Non-zero|in Initialize|execution provider|GPU=|NHWC"
    r"|\[WebGPU\]"
)
"""A quick test before ``_START``: every line that it fits has one of these words."""

# Errors that open with these words say nothing of where a model runs.
_HARMLESS = _unspaced(
    r"pthread_setaffinity_np|SetThreadAffinityMask|Cannot set (?:cross-group )?affinity",
    r"Maximum number of events reached|Could not write a profile|Error during EndProfiling",
    r"Failed cleaning up the|Failed to unload|Failed to create cache directory|\[COREML_CACHE_KEY",
    r"Failed to (?:Release|ShutdownBackend|TerminateQnnLog)|ETW \w+? previously",
    # TensorRT tries many ways to run a layer, and tells of those that it cannot use.
    r"\[[^\]]{0,40}+\] (?:Error Code: )?\d++: Skipping tactic",
    r"Unable to set HTP power|Failed to create HTP power",
    r"Failed to load library .{0,300}?(?i:custom|extension)",
    r"Load model from|Exiting due to terminate flag",
    # The refusals before this one name the nodes, and no provider has failed.
    r"This session contains graph nodes that are assigned",
)
_HARMLESS_SOURCE = re.compile(
    r"\b(?:env|thread_utils|profiler|device_discovery|\w+_data_propagation)\.cc:"
)
# Some providers log an error for each node that they turn down, and go on with the others.
_REFUSAL = re.compile(
    r"ModelImporter\.cpp|[oO]p_?[iI]mporters\.cpp|getPluginCreator|IPluginRegistry::getCreator"
    r"|Input name not exist: |op_builder(?:_helpers)?\.(?:cc|h):\d++ \S*+\]"
    r"|QnnLogging\].{0,200}?(?:validateNativeOps|validateOpConfig|validate op |has incorrect )"
)
_NODE = _unspaced(
    r"Non-zero status code returned while running (?P<type>.{1,200}?) node\. "
    r"Name:\\?'(?P<name>.{0,500}?)\\?' Status Message:"
)
_NO_MEMORY = _unspaced(r"Failed to allocate memory|Available memory of")
_NO_SESSION = _unspaced(
    r"Exception during initialization:|unknown exception in Initialize|no available backend"
)
_AT_LOADING = _unspaced(
    r"in this build|either not enabled|no available backend|shared provider|not compiled with",
    r"expr=\w+SetDevice",
)
# These fit the status in an exception's opening. The web gives its number, and .NET has another
# name for number 11, which is EP_FAIL.
_PROVIDERS_FAULT = re.compile(r"(?i)ep_?fail|ProviderFail|ShapeInferenceNotRegistered|CODE: 11,")
_NOT_THE_CALLERS_FAULT = re.compile(r"(?i)fail|runtime_?exception|engine|implemented|CODE: [1569],")

_NAME = f"(?i:{'|'.join(sorted(SPELLINGS, key=len, reverse=True))})"
_COMPILED_NODE = re.compile(r"\w+?ExecutionProvider(?=_)|Dml(?=FusedNode)")
_FOLDER = re.compile(r"(?:core[\\/]++providers|contrib_ops)[\\/]++(?!shared)([a-z_]++)[\\/-]")
_BACKEND = re.compile(r"(?:ERR:|, )\s*+\[(\w++)\] ")
_NAMED = re.compile(rf"\b({_NAME})(?:ExecutionProvider|[ -]EP\b| (?:execution|shared) provider)")
# Other libraries use these words too.
_HINTED = re.compile(
    rf"\b(?:({_NAME})(?: (?:support|graph|libraries|wasn'?t)\b|\] )"
    r"|CU(?:DA|DNN|BLAS|FFT|RAND)\w*+ (?:failure|error))"
)
_LOGGED_BY = re.compile(rf"\b({_NAME})_\w++\.\w++:\d|::({_NAME})(?:::|_ep::|ExecutionProvider)")
_MOST_SEQUELS = 24


class Error(NamedTuple):
    """An error that may be a failure. Its sort says what the rest of the log can still change.

    - A "failure" is one, whatever else is logged.
    - An "exception" blames no provider. It is a failure unless the session was made.
    - A "node" failed when it ran, and only the placements can tell whose it is.
    - A "refusal" is of a node, and matters no more once the placements are known.
    """

    sort: Literal["failure", "exception", "node", "refusal"]
    cause: str
    providers: Sequence[str] = ()
    node: tuple[str, str] | None = None
    """The type and name of the node that failed when it ran, both with no spaces."""
    is_at_loading: bool = False


def error_at(messages: Sequence[Message], index: int) -> Error | None:
    message = messages[index]
    is_logged, opening, begin = message.logger == "ort", "", 0
    if is_logged:
        if message.level != "E" or _HARMLESS_SOURCE.search(message.place):
            return None
    elif start := start_of_error(message.text):
        opening = start[0] if EXCEPTION.fullmatch(start[0]) else ""
        begin = start.start() + len(opening)
    else:
        return None
    cause = message.text[begin : begin + MOST_QUOTED]
    whole = "".join(f"{cause}{_sequels(messages, index)}".split())
    if not whole:
        return None  # a stamp, whose message stands on the next line and is read there
    if _HARMLESS.match(whole) or (opening.startswith("what") and not _is_of_runtime(cause, whole)):
        return None
    if nodes := list(_NODE.finditer(whole)):
        # A failure in the body of a Loop or an If names the inner node last.
        return _of_node(nodes[-1], cause)
    if is_logged and _REFUSAL.search(message.place + cause) and not _NO_SESSION.search(whole):
        return Error("refusal", cause)
    blamed = _BACKEND.findall(cause) if cause.startswith("no available backend") else ()
    names = [*map(full_name, blamed)] or _blamed(whole, cause, message.place if is_logged else "")
    providers = [name for name in names if name != CPU_PROVIDER]
    if providers or is_logged or _NO_SESSION.search(whole) or _PROVIDERS_FAULT.search(opening):
        return Error("failure", cause, providers, is_at_loading=bool(_AT_LOADING.search(whole)))
    if not opening:
        return None if names else Error("failure", cause)
    return Error("exception", cause) if _NOT_THE_CALLERS_FAULT.search(opening) else None


def start_of_error(text: str) -> re.Match[str] | None:
    """Where an exception of the runtime begins, in a line that the runtime did not stamp."""
    # QNN gives the text of an error as its reason for turning a node down.
    if not CLUE.search(text) or text.startswith("REASON"):
        return None
    found = _START.search(text)
    return None if found and is_mention(text[: found.start()]) else found


def _is_of_runtime(cause: str, whole: str) -> bool:
    """Whether an exception is ONNX Runtime's, as C++ opens that of any library in the same way."""
    signs = (
        _START.search(cause),
        _NAMED.search(cause),
        _NO_SESSION.match(whole),
        _NODE.match(whole),
    )
    return any(signs) or "onnxruntime" in whole


def _sequels(messages: Sequence[Message], index: int) -> str:
    """Join the lines right after a message, into which a console or a logger may have broken it."""
    following = enumerate(messages[index + 1 : index + _MOST_SEQUELS], messages[index].line + 1)
    adjacent = takewhile(
        lambda each: each[1].line <= each[0] and not (each[1].logger or _is_anew(each[1])),
        following,
    )
    return "".join(message.text[:MOST_QUOTED] for _, message in adjacent)[:MOST_QUOTED]


def _is_anew(message: Message) -> bool:
    return message.text.startswith("Traceback") or bool(start_of_error(message.text))


def _of_node(node: re.Match[str], cause: str) -> Error | None:
    which, status = (node["type"], node["name"]), node.string[node.end() :]
    compiled = _COMPILED_NODE.match(node["name"])
    names = [full_name(compiled[0])] if compiled else _blamed(status, cause)
    if names == [CPU_PROVIDER]:
        return None  # the CPU's code, which also checks shapes for the others, refused an input
    return Error("failure" if names or _NO_MEMORY.search(status) else "node", cause, names, which)


def _blamed(whole: str, cause: str, place: str = "") -> list[str]:
    """List the provider that an error points to, if any, going by the surest sign in it."""
    folders = list(map(full_name, _FOLDER.findall(whole)))
    # Providers share helpers, such as CUDA's, which name the file of their caller last.
    if accelerators := [name for name in folders if name != CPU_PROVIDER]:
        return accelerators[-1:]
    if found := _LOGGED_BY.search(place) or _NAMED.search(cause) or _HINTED.search(cause):
        return [full_name(next(filter(None, found.groups()), "CUDA"))]
    return folders[:1]
