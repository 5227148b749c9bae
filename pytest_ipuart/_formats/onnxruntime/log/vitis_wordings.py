"""The messages of the Vitis AI provider and its INT8 compiler. A new wording is one more row."""

import re

from ...._kinds.partition.records import OP
from .runtime_wordings import PLACEMENTS
from .wording import NUMBER, Table, Wording, row

_SUMMARY = r"(?:\[Vitis AI EP\] *+)?No\. of"
# Name and count are each padded to six columns, so a long one touches its neighbour.
_DEVICE_COUNT = (
    r"\s*+(Actually running on \w+?|[A-Z][\w-]*?)(?:\s++|(?<=[A-Za-z])(?=\d{6}))"
    rf"({NUMBER}+)(?:\s*+\d{{1,3}}\.\d++%)?"
)
_COUNTS = rf"(?P<counts>(?:{_DEVICE_COUNT})*+)"


def _row(event: str, pattern: str, reason: str = "", *, is_open: bool = False) -> Wording:
    pattern = pattern.replace("<op>", OP).replace("<npu>", "[DIN]PU")
    return row(event, pattern, reason, is_open=is_open)


_UNSUPPORTED = "not supported by the target"
WORDINGS = Table(
    _row("fallback", r"<op> is not supported by current target\. Target name: (?P<target>[^,]++), "
         r"target type: \S+\. Assign it to CPU\.", _UNSUPPORTED),
    _row("fallback", r"<op> is partitioned to CPU as ?: *+doesn't supported by target "
         r"\[(?P<target>[^\]]++)\]\.", _UNSUPPORTED),
    _row("fallback", r"<op> is partitioned to CPU as ?: *+(?P<reason>.+)\."),
    _row("fallback", r"<op> has been assigned to CPU: \[(?P<reason>.*)\]\.?"),
    _row("fallback", r"<op> has been assigned to CPU\."),
    _row("fallback", r"<npu> prefers <op>'s (?P<reason>.+)\. So it will be assigned to CPU\.",
         "the accelerator prefers its "),
    _row("noise", r"<op>'s input and output is unchanged, so it will be removed\."),
    _row("noise", r"[\w -]{0,20}Force fallback to CPU execution for node.*", is_open=True),
    _row("load", r"Vitis AI EP Load ONNX Model Success"),
    _row("interface", r"Graph (?P<side>Input|Output) Node Name/Shape \((?P<count><n>)\)"),
    _row("header", r"(?:Compile|Debug) mode: \S+", is_open=True),
    _row("header", r"Target architecture: (?P<target>\S+)", is_open=True),
    _row("header", r"Graph name: (?P<graph>.*), with op num: (?P<ops><n>)", is_open=True),
    _row("begin", r"Begin to compile\.\.\."),
    _row("compiled", r"Total device subgraph number <n>, <npu> subgraph number (?P<count><n>)",
         is_open=True),
    _row("done", r"Compile done\."),
    _row("refused", r"(?:\[VITIS AI EP\] *+)?This model is not a supported CNN model "
         r"which will not be compiled with <npu>\."),
    _row("swallowed", r"[Cc]atch \w++ exception, skip this subgraph.*", is_open=True),
    _row("operators", rf"{_SUMMARY} Operators *+:{_COUNTS}", is_open=True),
    _row("subgraphs", rf"{_SUMMARY} Subgraphs(?: supported by Vitis AI EP)? *+:{_COUNTS}",
         is_open=True),
    *PLACEMENTS,
)  # fmt: skip

# Messages that mean something only right after one of the above.
TENSOR = re.compile(r"(?P<name>.+?) : (?P<shape>\[[^\[\]]*+\])")
# Narrower than the runtime's own, as the first goldens are held to what this reads.
NODE = re.compile(r"(?P<type>[\w.:]++) \((?P<name>.*)\)")
ANY_COUNT = re.compile(rf"([A-Za-z][\w-]*+) ++({NUMBER})")

LOOKS_LIKE_FALLBACK = re.compile(
    r"(?i)\b(?:assign|partition|fall|fell|mov|plac|run|execut|offload|sen[dt]|dispatch|map|push)"
    r"\w{0,8}(?: \w{1,12}){0,3}? (?:to|on|onto|by) (?:the )?(?:cpu|host)\b|\bcpu fall ?back"
    r"|No\. of (?:Operators|Subgraphs)"
)
# Where no logger vouches for a line, it must be plainer: scripts print "running on CPU" freely.
PLAINLY_FALLBACK = re.compile(
    r"(?i)\b(?:assign(?:ed| it)|partitioned|f[ae]ll(?:s|ing)? ?back) to (?:the )?cpu\b"
)
# How a message can start where no logger has stamped it.
BARE_START = re.compile(
    r"(?:[DIN]PU prefers )?xir::Op\{|No\. of (?:Operators|Subgraphs)|Vitis AI EP Load|Graph name: "
    r"|Graph (?:In|Out)put Node|Compile (?:done|mode)|Target architecture: |Total device subgraph"
    r"|Begin to compile|[Cc]atch \w+ exception, skip|Node placements|(?:All nodes|Node\(s\)) placed"
)


def counts_in(text: str) -> dict[str, int]:
    """Read the count of each device, from a text that holds nothing else; otherwise return none."""
    entries = re.findall(_DEVICE_COUNT, text) if re.fullmatch(_COUNTS, text) else ()
    return {device: int(number) for device, number in entries}
