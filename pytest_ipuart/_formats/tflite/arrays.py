"""Models that are spelled as arrays in C or C++, as `xxd -i` and Arm's scripts write them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..._core.findings import UNREADABLE, Finding, InputError
from ..._core.source import Source
from ..._core.wording import excerpt
from .document import MARK, Planned, may_have_plan, planned_of

_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ino")
_STARTS_LIKE_C = re.compile(
    r"\s*(?:/[/*]|#(?:include|ifn?def|pragma|define)\b|0[xX]\w+,|\w[^\n=\[]*\[\w*\][^\n=]*=\s*\{)"
)
_SHORTEST_MODEL = 64
"""The fewest bytes of a model. A shorter array is a stub, or a mark to compare models with."""
_GAP = r"[uU]?(?:[\s,\\]|//.{0,200}+|/\*.{0,200}?\*/|\(\w[\w ]{0,20}\)){1,200}+"
# The mark's bytes in hex, in decimal, and as one word. Each pattern opens with a literal, which
# makes the search of an ordinary source several times faster.
_SPELLED_MARKS = (
    re.compile(rf"54{_GAP}0[xX]46{_GAP}0[xX]4[cC]{_GAP}0[xX]33"),
    re.compile(rf"84{_GAP}70{_GAP}76{_GAP}51"),
    re.compile("334[cC]4654"),
)
# Comments, joined lines, strings, characters, and what `#if 0` leaves out.
_NO_CODE = re.compile(
    r"""//[^\n]*|\\\r?\n|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])'"""
    r"|\#[ \t]*if[ \t]+0[ \t\r]*(?=[\n/]).*?(?:\#[ \t]*(?:else|elif|endif)|\Z)",
    re.DOTALL,
)
# A file with no braces, as `xxd -i < model` writes, is made to be included between them.
_LIST = re.compile(r"(?:(?P<opening>\{)|\A)(?P<items>[^{}]*+)(?P<closing>\})?")
_ITEM = re.compile(
    r"\s*(?:\([\w ]+\)\s*)?(?P<sign>-?)"
    r"(?:0[xX](?P<hex>[0-9a-fA-F]{1,8})|(?P<octal>0[0-7]{0,11})|(?P<decimal>[1-9][0-9]{0,9}))"
    r"[uUlL]*\s*"
)
_SOME_ITEMS = re.compile(r".{1,500000}[^,]*,?", re.DOTALL)
"""One part of a long list. Split all at once, its items would take sixty times its bytes."""


class Array(NamedTuple):
    line: int
    data: bytes
    fault: Finding | None = None
    """Why the data stops before the array's end, if it does."""

    def planned(self) -> Planned:
        if self.fault:
            raise InputError(self.fault)
        try:
            return planned_of(self.data, self.line)
        except InputError as error:
            raise InputError(error.findings[0]._replace(line=self.line)) from None


_found: WeakKeyDictionary[Source, Sequence[Array]] = WeakKeyDictionary()


def is_c(source: Source) -> bool:
    is_named_so = source.name.lower().removesuffix(".gz").endswith(_SUFFIXES)
    return is_named_so or bool(_STARTS_LIKE_C.match(source.head))


def models_in(source: Source) -> Sequence[Array]:
    """Find the arrays that are models. Only a source that spells the mark is read whole."""
    if source.is_binary or not is_c(source):
        return ()
    if source not in _found:
        has_mark = any(mark.search(text) for text in source.stretches() for mark in _SPELLED_MARKS)
        _found[source] = list(_arrays(source.text)) if has_mark else ()
    return _found[source]


def planned_arrays(source: Source) -> list[Array]:
    """List the arrays that are models with a plan. One that the source holds twice counts once."""
    distinct = {(array.data, array.fault): array for array in models_in(source)}
    return [array for array in distinct.values() if may_have_plan(array.data)]


class _Values(dict[str, bytes]):
    """The bytes of each item, by its spelling. A model has few different spellings."""

    def __init__(self, width: int) -> None:
        self.width = width

    def __missing__(self, item: str) -> bytes:
        if not (found := _ITEM.fullmatch(item)):
            raise KeyError(item)
        digits = found["hex"] or found["octal"] or found["decimal"]
        number = int(found["sign"] + digits, 16 if found["hex"] else 8 if found["octal"] else 10)
        try:
            self[item] = number.to_bytes(self.width, "little", signed=number < 0)
        except OverflowError:
            raise KeyError(item) from None
        return self[item]


def _arrays(text: str) -> Iterator[Array]:
    code = _NO_CODE.sub(lambda found: " " + "\n" * found[0].count("\n"), text)
    line, counted = 1, 0
    for found in _LIST.finditer(code):
        if (values := _values_if_model(found["items"])) is None:
            continue
        line, counted = line + code.count("\n", counted, found.start()), found.start()
        data, fault = _data(found["items"].rstrip().removesuffix(","), values, line)
        if found["opening"] and not found["closing"]:
            fault = UNREADABLE.finding("the model's array is cut short: it has no end", line=line)
        elif not fault and len(data) < _SHORTEST_MODEL:
            continue
        yield Array(line, data, fault)


def _values_if_model(items: str) -> _Values | None:
    """Return a decoder for the items if they are a model: bytes or 32-bit words, with the mark."""
    first = items.split(",", 8)
    for width in (1, 4):
        values = _Values(width)
        with suppress(KeyError):
            if b"".join(values[item] for item in first[: 8 // width])[4:] == MARK:
                return values
    return None


def _data(items: str, values: _Values, line: int) -> tuple[bytes, Finding | None]:
    parts: list[bytes] = []
    for some in _SOME_ITEMS.finditer(items):
        spelled = some[0].removesuffix(",").split(",")
        try:
            parts.append(b"".join(map(values.__getitem__, spelled)))
        except KeyError as error:
            wrong = error.args[0]
            before = spelled[: spelled.index(wrong)]
            at = some.start() + sum(len(item) + 1 for item in before) + wrong.find(wrong.strip())
            message = f"the model's array holds '{excerpt(wrong.strip(), 40)}' in place of a value"
            fault = UNREADABLE.finding(message, line=line + items.count("\n", 0, at))
            return b"".join([*parts, *map(values.__getitem__, before)]), fault
    return b"".join(parts), None
