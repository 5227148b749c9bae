"""The text of a module, cut into computations and instructions.

Few of a large module's instructions have to do with a collective. So of most, only the name and the
position are kept, and they are read again if something asks for them.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache, cached_property, lru_cache, partial
from itertools import accumulate
from typing import NamedTuple

from ...._core import limits
from ...._core.findings import UNREADABLE, InputError
from ...._core.text import merge_markers
from ...._core.wording import excerpt

STRING = r'"(?:[^"\\]++|\\.)*+"'
SAVE_AGAIN = "Dump the program again, or save all of `compiled.as_text()`."


def _in_brackets(depth: int) -> str:
    """Make a pattern for a pair of brackets with all that it holds. It never backtracks."""
    inner = f"|{_in_brackets(depth - 1)}" if depth > 1 else ""
    return rf'[(\[{{](?:[^"()\[\]{{}}]++|{STRING}{inner})*+[)\]}}]'


def _up_to(ends: str) -> str:
    """Make a pattern for text up to one of these characters outside brackets and strings."""
    return rf'(?:[^"()\[\]{{}}{ends}]++|{STRING}|{_BRACKETS})++'


_BRACKETS = _in_brackets(limits.HLO_BRACKETS)
_WORD, _LINE = _up_to(r"\s"), _up_to(r"\n")
_NAME = r"[\w.$-]++"
# XLA breaks the header's line beside the comma before some attributes.
_HEADER = re.compile(rf"\s*+HloModule ({_LINE}(?:(?:(?<=,)\n|\n(?=,)){_LINE})*+)\n", re.DOTALL)
_INSTRUCTION = re.compile(
    rf"\s*+(?P<root>ROOT\s++)?%?(?P<name>{_NAME}) *+= *+(?P<shape>{_WORD}) ++(?P<opcode>[\w-]++)"
    rf"(?=\()(?P<operands>{_BRACKETS})(?P<attributes>(?:{_LINE})?)(?=\n|\Z)",
    re.DOTALL,
)
_CALLING_KEYS = (
    "calls", "to_apply", "called_computations", "branch_computations", "true_computation",
    "false_computation", "body", "condition",
)  # fmt: skip
_MAY_CALL = re.compile(rf",\s*+(?:{'|'.join(_CALLING_KEYS)})=")
_CALLEE = re.compile(_NAME)
_ITEM = re.compile(_up_to(","), re.DOTALL)
_OPENING = re.compile(rf"\s*+(ENTRY ++)?%?({_NAME}) *+(?:\([^\n]*)?\{{[ \t]*+\n")
_CLOSING = re.compile(r"\s*+\}[^\n]*+")
_TABLE = re.compile(r"\s*+([A-Z][A-Za-z]++)[ \t]*+((?:\n\s*+[0-9][^\n]*+)*+)(?=\n)")
_BLANKS = re.compile(r"\s*+")
_COMMENT = re.compile(r"/\*[^*]*+\*/")
_TOKEN = re.compile(rf"{STRING}|([(\[{{])|([)\]}}])")


class Text:
    """A module's text, and the place up to which it has been read."""

    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        # One long instruction, such as a wide tuple, may be the operand of many others.
        self.instruction_at = lru_cache(256)(partial(_INSTRUCTION.match, text))

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def line_at(self, position: int) -> int:
        return bisect_right(self._line_starts, position)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def cut_short(self, lack: str) -> InputError:
        return refusal(f"the module is cut short: {lack}", self.text.rstrip().count("\n") + 1)

    def stuck(self, expected: str) -> InputError:
        """Say why the text from here on is not what must come next."""
        self.take(_BLANKS)
        number, (line, _, later) = self.line_at(self.at), self.text[self.at :].partition("\n")
        if markers := merge_markers(self.text):
            return InputError(markers)
        if any(depth > limits.HLO_BRACKETS for depth in accumulate(_steps_in_depth(line))):
            what = "brackets are nested too deeply"
            return limits.beyond(what, limits.HLO_BRACKETS, "levels", number)
        if line.startswith("HloModule ") and expected != "header":
            return refusal("a second module starts here; keep each in a file of its own", number)
        is_after_the_end = expected == "computation" and "\nENTRY " in self.text[: self.at]
        if not (is_after_the_end or "\n}" in f"\n{later}"):
            return self.cut_short("no `}` ends it")
        return refusal(f"this is no whole {expected}: '{excerpt(line)}'", number)


class Instruction(NamedTuple):
    name: str
    opcode: str
    found: re.Match[str]
    text: Text

    @property
    def shape(self) -> str:
        return self.found["shape"]

    @property
    def operands(self) -> list[str]:
        """Their names. One that ends in `#3` is that element of a tuple."""
        items = _ITEM.findall(_COMMENT.sub(" ", self.found["operands"][1:-1]))
        return [words[-1].removeprefix("%") for words in map(str.split, items) if words]

    @property
    def attributes(self) -> dict[str, str]:
        return attributes_in(self.found["attributes"])

    @property
    def callees(self) -> list[tuple[str, str]]:
        """The computations that it names, each after its attribute's key.

        The long attributes come last, so this stops once no such key can follow.
        """
        rest, named = self.found["attributes"], list[tuple[str, str]]()
        ends = [key.end() for key in _MAY_CALL.finditer(rest)]
        for item in _ITEM.finditer(rest) if ends else ():
            key, _, value = item[0].lstrip().partition("=")
            if key in _CALLING_KEYS:
                named += [(key, callee) for callee in _CALLEE.findall(value)]
            if item.end() >= ends[-1]:
                break
        return named

    def mentions(self, words: str) -> bool:
        return words in self.found["attributes"]

    @property
    def line(self) -> int:
        return self.text.line_at(self.found.start("name"))

    @property
    def label(self) -> str:
        return f"%{excerpt(self.name, 60)}"


class Computation(NamedTuple):
    name: str
    root: str
    notable: list[Instruction]
    """The instructions that have a wanted opcode, or may call a computation."""
    positions: dict[str, int]
    text: Text

    def instruction(self, name: str) -> Instruction | None:
        """Find what makes a value, or the tuple of which the value is an element."""
        at = self.positions.get(name.partition("#")[0])
        found = None if at is None else self.text.instruction_at(at)
        return Instruction(found["name"], found["opcode"], found, self.text) if found else None

    @property
    def instructions(self) -> Iterator[Instruction]:
        return filter(None, map(self.instruction, self.positions))

    def operand(self, user: Instruction, name: str) -> Instruction:
        if found := self.instruction(name):
            return found
        raise refusal(f"{user.label} takes %{excerpt(name)}, which is not defined", user.line)


class Document(NamedTuple):
    header: dict[str, str]
    tables: dict[str, str]
    """The text of each numbered list above the computations, by its heading."""
    computations: dict[str, Computation]
    entry: str


def refusal(message: str, line: int | None) -> InputError:
    return InputError(UNREADABLE.finding(message, line=line, cure=SAVE_AGAIN))


def attributes_in(text: str) -> dict[str, str]:
    pairs = [item.partition("=") for item in _ITEM.findall(text)]
    return {key.strip(): value.strip() for key, _, value in pairs}


def parse(whole: str, is_wanted: Callable[[str], bool]) -> Document:
    """``is_wanted`` chooses the opcodes of the notable instructions."""
    text, is_wanted = Text(whole), cache(is_wanted)
    if not (header := text.take(_HEADER)):
        raise text.stuck("header")
    tables = {table[1]: table[2] for table in iter(lambda: text.take(_TABLE), None)}
    computations: dict[str, Computation] = {}
    entry = ""
    while opening := text.take(_OPENING):
        is_entry, name = opening.groups()
        if name in computations or (is_entry and entry):
            what = f"%{excerpt(name)}" if name in computations else "the ENTRY"
            raise refusal(f"{what} is defined a second time", text.line_at(opening.start(2)))
        computations[name] = _computation(name, text, is_wanted)
        entry = name if is_entry else entry
    if whole[text.at :].strip():
        raise text.stuck("computation")
    if not entry:
        raise text.cut_short("it has no ENTRY")
    return Document(attributes_in(header[1]), tables, computations, entry)


def _computation(name: str, text: Text, is_wanted: Callable[[str], bool]) -> Computation:
    root, notable, positions = "", list[Instruction](), dict[str, int]()
    while found := text.take(_INSTRUCTION):
        is_root, own, opcode, attributes = found.group("root", "name", "opcode", "attributes")
        if own in positions:
            line = text.line_at(found.start("name"))
            raise refusal(f"%{excerpt(own)} is defined a second time", line)
        positions[own] = found.start()
        if is_wanted(opcode) or _MAY_CALL.search(attributes):
            notable.append(Instruction(own, opcode, found, text))
        if is_root:
            root = own
    if not text.take(_CLOSING):
        raise text.stuck("instruction")
    return Computation(name, root, notable, positions, text)


def _steps_in_depth(line: str) -> Iterator[int]:
    return (bool(token[1]) - bool(token[2]) for token in _TOKEN.finditer(line))
