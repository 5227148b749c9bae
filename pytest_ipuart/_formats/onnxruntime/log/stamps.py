"""What loggers, CI systems and launchers put before a message."""

import re
from typing import NamedTuple

_GLOG = r"[IWEF](?:\d{4}){1,2} \d\d:\d\d:\d\d"
_ORT = r"\[[VIWEF]:onnxruntime"
START = re.compile(rf"{_GLOG}|{_ORT}|\[UNILOG\]\[|\[(?:Vitis|VITIS) AI EP\]")
_STAMP = re.compile(
    rf"(?:(?={_GLOG})(?P<glog>.)\d++ [\d:.]++ ++\w++ ++[^\s\]]++\] ?"
    # A logger's id and a function's name may hold brackets of their own.
    rf"|(?={_ORT}).(?P<ort>.)"
    r"(?::onnxruntime:[^,]{0,80}+, \S{1,200}:\d++ .{0,200}?\](?= |\Z)|[^\]]{0,400}+\]) ?)?"
    r"(?:\[UNILOG\]\[(?P<unilog>[IWEF])[A-Z]*+\] ?)?"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d++ \Z")
RECORD = re.compile(rf"{_GLOG}|{_ORT}")
# Some exceptions open with a word in brackets, which is no prefix.
_USUAL_PREFIX = re.compile(
    r"\A(?: *+(?!\[(?:ONNXRuntimeError\]|ErrorCode:|WebGPU\] Kernel))"
    r"(?:\[[^\]]{1,60}\]|[\d:.TZ+-]{8,40}|[\w.-]{1,40} ++\||#\d++ [\d.]++):? ){1,3}+"
)
_LITERAL = re.compile(r"""(?<!\w)[rfb]{0,2}(["'`])(?:\\.?|(?!\1).)*+(?P<end>\1)?""")
# A program that passes a message on may quote it after a key, a verdict or an exception's class.
_PASSED_ON = re.compile(
    r"(?:: ?|,|(?:msg|message|err|error|exception|stdout)="
    r"|(?:[Ff]ailed(?: with(?: error)?)?|exception with description) "
    r"|(?<!raise )(?<!= )(?<!new )(?<![\w.])[\w.]*(?:Fail|Exception|Error)\()\Z"
)
_REMARK = re.compile(
    r"""\A(?:#|//) |\btest\w*+\[[^\]]{0,200}+\Z"""
    r"""|(?:(?:Provider|ONNX Runtime) failed|not counted|not understood): """
    r"""(?:\\?["']|&quot;)"""
)
_ZEROED = str.maketrans("123456789", "000000000")
LONGEST_PREFIX = 200
MOST_QUOTED = 4000


class Line(NamedTuple):
    number: int
    text: str
    start: int | None
    """Where a logger's stamp or the provider's tag begins."""

    @property
    def prefix(self) -> str:
        """What stands before the stamp, and so probably before every line."""
        if not self.start or self.start > LONGEST_PREFIX:
            return ""
        return _DATE.sub("", self.text[: self.start])

    def characters(self) -> int:
        return len(self.text)


class Message(NamedTuple):
    line: int
    logger: str
    """One of glog, ort and unilog; empty for a line that no logger stamped."""
    level: str
    text: str
    place: str = ""
    """The stamp, which names the source file and the function."""

    def characters(self) -> int:
        return len(self.place) + len(self.text)


def quote(message: Message) -> dict[str, str | int]:
    return {"text": message.text[:MOST_QUOTED], "line": message.line}


def is_quoted(before: str) -> bool:
    """Whether this text ends with an opening quote, so that what follows is code or data."""
    before = before.rstrip()
    return before.endswith(("'", '"', "`")) and before.count(before[-1]) % 2 == 1


def is_mention(before: str) -> bool:
    """Whether the message that follows is only quoted: in code, prose, a test id or a finding."""
    literals = list(_LITERAL.finditer(before))
    if literals and not literals[-1]["end"]:
        start = literals[-1].start()
        if not _PASSED_ON.search(before, max(start - LONGEST_PREFIX, 0), start):
            return True
    return bool(_REMARK.search(before))


def _is_literal(before: str) -> bool:
    """Whether a stamp is quoted. With its date, a quoted line may also be one that was printed."""
    if '"' not in before and "'" not in before and "`" not in before:
        return False
    undated = _DATE.sub("", before).removeprefix("b")
    return is_quoted(before) or (len(undated) > 1 and is_quoted(undated) and is_mention(before))


def stamped(number: int, text: str) -> list[Line]:
    """The records on a line: none, one, or several where a line feed was lost between them."""
    found = START.search(text)
    if not found or _is_literal(text[: found.start()]):
        return []
    records, begin, start = [], 0, found.start()
    for later in RECORD.finditer(text, found.end()):
        date = _DATE.search(text, max(later.start() - 40, start), later.start())
        end = (date or later).start()
        records.append(Line(number, text[begin:end], start - begin))
        begin, start = end, later.start()
    return [*records, Line(number, text[begin:], start - begin)]


def unstamp(number: int, text: str) -> Message:
    stamp = _STAMP.match(text)
    assert stamp is not None
    logger = stamp.lastgroup or ""
    level = stamp[logger] if logger else ""
    return Message(number, logger, level, text[stamp.end() :].strip(), stamp[0])


def without(prefix: str, line: str) -> str:
    """The line without this prefix, give or take the prefix's digits."""
    if prefix and line[: len(prefix)].translate(_ZEROED) == prefix.translate(_ZEROED):
        return line[len(prefix) :]
    return line


def without_any(prefix: str, line: str) -> str:
    rest = without(prefix, line)
    return (_USUAL_PREFIX.sub("", line) if rest is line else rest).lstrip()
