"""From the text of each part to the data that alloc-xla.schema.json describes."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any

from ..._core.wording import excerpt
from ..._kinds.alloc.records import HOST_COLOUR
from .parts import PlanPart

Data = dict[str, Any]
_NUMBER = r"-?\d{1,30}+"
_NAME = r"(?P<name>[^\s{}<>:]++)(?P<index>\{[\d,]*+\})?"
_VALUE_ID = rf"<\d++ {_NAME}(?: \(phi\))?(?: ?@\d++)?>"

_ALLOCATION = re.compile(
    rf"allocation (?P<number>{_NUMBER}): (?:0x[0-9a-f]++, )?"
    rf"size (?P<size>{_NUMBER})(?P<flags>,.*)?:"
)
_ARGUMENT_SHAPE = re.compile(r", shape \|([^|]*+)\|")
_SHAPES = re.compile(r"\|[^|]*+\|| at ShapeIndex \{[\d,]*+\}")
_COLOUR = re.compile(rf", color ({_NUMBER})")
_VALUE = re.compile(
    rf"value: {_VALUE_ID} \(size=(?P<size>{_NUMBER}),offset=(?P<offset>{_NUMBER})\): "
    r"(?P<shape>\(.*\)|\w++\[[^\]]*+\](?:\{.*\})?)"
)
_ARRAY_ON_HOST = re.compile(rf"\w++\[.*S\({HOST_COLOUR}\)")
_BEFORE_A_LAYOUT = re.compile(r"\d\]")
_REUSED = "reused by buffers of a different color:"

_TOTAL = re.compile(rf"Total bytes used: ({_NUMBER})")
_TOTAL_OF_A_MEMORY = re.compile(rf"Total bytes: ({_NUMBER})")
# The heading of a value's uses. Early versions glue it to the end of the line before.
_USED_VALUE = re.compile(rf"{_VALUE_ID}\s++positions:")
_READER = re.compile(r"^[ \t]*+([^\s,]++), operand \d", re.MULTILINE)
_OPCODE = re.compile(r" ([a-z][a-z0-9-]*+)\(")
_OP_NAME = re.compile(r'op_name="((?:[^"\\\n]|\\.)*+)"')

_STEP = re.compile(rf"(?P<step>{_NUMBER}):(?P<name>\S++)")
_LIVE_RANGE = re.compile(rf"{_NAME}:(?P<first>\d{{1,30}}+)-(?P<last>{_NUMBER})")
_HEADINGS = ("InstructionSequence:", "BufferLiveRange:")
_AFTER_THE_RANGES = "Live ranges at"


def allocations(part: PlanPart) -> list[Data]:
    found: list[Data] = []
    is_listing_reuses = False
    for line, text in _lines(part):
        if found and not is_listing_reuses and (value := _VALUE.fullmatch(text)):
            numbers = {"size": int(value["size"]), "offset": int(value["offset"]), "line": line}
            found[-1]["values"].append({**_name(value), "shape": value["shape"], **numbers})
            # XLA's own figures go by the layout, which not every back end repeats as a colour.
            if _ARRAY_ON_HOST.match(value["shape"]):
                found[-1]["colour"] = HOST_COLOUR
        elif allocation := _ALLOCATION.fullmatch(text):
            found.append(_allocation(allocation, line))
            is_listing_reuses = False
        elif found and text == _REUSED:
            is_listing_reuses = True
        elif not (is_listing_reuses and text.startswith("value:") and "(size=" not in text):
            raise part.refusal(f"this is no whole allocation or value: '{excerpt(text)}'", line)
    if not found or _BEFORE_A_LAYOUT.fullmatch(part.text[-2:]):
        raise part.refusal("the addresses are cut short", part.line_at(len(part.text) - 1))
    return found


def _allocation(match: re.Match[str], line: int) -> Data:
    flags = match["flags"] or ""
    shape, colour = _ARGUMENT_SHAPE.search(flags), _COLOUR.search(flags)
    return {
        "number": int(match["number"]),
        "size": int(match["size"]),
        "flags": [flag.strip() for flag in _SHAPES.sub("", flags).split(",")[1:]],
        "shape": shape[1] if shape else "",
        "colour": int(colour[1]) if colour else 0,
        "line": line,
        "values": [],
    }


def total(part: PlanPart) -> int:
    if not (found := _TOTAL.search(part.text)):
        raise part.refusal("'Total bytes used' has no number", part.first_line)
    return int(found[1])


def reported_total(report: str) -> int:
    """Add up the totals that the report on memory usage gives, one for each memory."""
    return sum(map(int, _TOTAL_OF_A_MEMORY.findall(report)))


def uses(part: PlanPart) -> list[Data]:
    found = []
    for this, following in pairwise(chain(_USED_VALUE.finditer(part.text), [None])):
        assert this is not None
        entry = part.text[this.end() : following.start() if following else None]
        readers, _, instruction = entry.partition("from instruction:")
        opcode = _OPCODE.search(instruction.partition(" = ")[2])
        if not opcode or "uses:" not in readers or (not following and _breaks_off(instruction)):
            message = f"the uses of {excerpt(this['name'])} are cut short or damaged"
            raise part.refusal(message, part.line_at(this.start()))
        op_name = _OP_NAME.search(instruction)
        found.append(
            {
                **_name(this),
                "readers": _READER.findall(readers),
                "opcode": opcode[1],
                "op_name": op_name[1] if op_name else "",
            }
        )
    return found


def _breaks_off(instruction: str) -> bool:
    is_open = any(instruction.count(a) > instruction.count(b) for a, b in ("()", "{}"))
    return is_open and not instruction.endswith("\n")


def live_ranges(part: PlanPart) -> tuple[list[Data], list[Data], bool]:
    """The schedule, the ranges, and whether the line that follows them is there."""
    schedule: list[Data] = []
    ranges: list[Data] = []
    for line, text in _lines(part):
        if text.startswith(_AFTER_THE_RANGES):
            return schedule, ranges, True
        if span := _LIVE_RANGE.fullmatch(text):
            ends = {"first": int(span["first"]), "last": int(span["last"]), "line": line}
            ranges.append({**_name(span), **ends})
        elif step := _STEP.fullmatch(text):
            schedule.append({"step": int(step["step"]), "name": step["name"], "line": line})
        elif text not in _HEADINGS:
            raise part.refusal(f"this is no whole step or live range: '{excerpt(text)}'", line)
    return schedule, ranges, False


def _name(match: re.Match[str]) -> Data:
    """Return a value's name and index. An index of {} is none, as some parts leave it out."""
    return {"name": match["name"], "index": (match["index"] or "").strip("{}")}


def _lines(part: PlanPart) -> Iterator[tuple[int, str]]:
    """Yield the part's lines with their numbers, without its opening line and the blank ones."""
    stripped = enumerate(map(str.strip, part.text.split("\n")), part.first_line)
    lines = ((line, text) for line, text in stripped if text)
    next(lines)
    return lines
