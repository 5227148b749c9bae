"""Strict JSON, and places in JSON text."""

import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from decimal import Decimal
from typing import Any

import msgspec

from . import limits
from .findings import CORRECT_IT, UNREADABLE, Finding, InputError, JsonPath
from .text import merge_markers
from .wording import excerpt

# A stray line or two before the object make it corrupt, not a file of another kind.
_STRAY_LINE = r'(?:[^\s{\[]|\[[^\n{"\[\]]++\])[^\n]*+\s*+'  # also with a tag, as in [INFO]
_OBJECT_START = re.compile(rf'\s*+(?:{_STRAY_LINE}){{0,2}}(?=\{{\s*+["<])')
_LIST_START = re.compile(rf"\s*+(?:{_STRAY_LINE}){{0,2}}\[\s*+\{{")
_KEY = re.compile(r'[{,]\s*+("(?:[^"\\]|\\.)*+")\s*+:\s*+')
_ITEM = re.compile(r"[\[,]\s*+(?!\])")
_SPACE = re.compile(r"\s*")
_BLANKS = "\0 \r\n"  # a crash leaves zeros where the rest should be
_skip_value = json.JSONDecoder(parse_int=len, parse_float=len).raw_decode

# Few runs need these patterns, so they are compiled at first use.
_UP_TO_AN_UNSIGNED_EXPONENT = rb'(?:[^"e]++|"(?:[^"\\]|\\.)*+"|(?<!\d)e|e(?!\d))*+(e?)'
_UNFINISHED_VALUE = r"|t|tru?|f|fa|fals?|n|nul?|-|\.|[eE][+-]?|\\?(?:u[\da-fA-F]{0,4}\\?){0,2}"
_VALUE = r"""(?x)  # a whole string, so that nothing in it is taken for a number; or a number
    " (?: [^"\\\ud800-\udfff] | \\u(?i:d[89ab]..\\ud[c-f]..) | \\(?!u(?i:d[89a-f])). )*+
      (?: " | (?P<surrogate> \\u | [\ud800-\udfff] ) )?
    | (?P<constant> NaN | -?Infinity )
    | (?P<number> -?\d++ (?:\.\d++)? (?:[eE][+-]?\d++)? )
"""


def encode(value: Any) -> bytes:
    """Write JSON with no spaces. An added kind's records may hold subclasses of str and int."""
    return msgspec.json.encode(value, enc_hook=_plain)


def encode_for_digest(value: Any) -> bytes:
    """Write JSON with sorted keys. Users store digests of these bytes, so they must never change.

    Those digests have a sign in every exponent, as in ``1e+16``, which msgspec leaves out.
    """
    text = msgspec.json.encode(value, enc_hook=_plain, order="sorted")
    if re.search(rb"e(?<=\de)\d", text):
        return re.sub(_UP_TO_AN_UNSIGNED_EXPONENT, lambda it: it[0] + b"+" * len(it[1]), text)
    return text


def _plain(value: Any) -> str | int:
    if isinstance(value, str | int):
        return str.__str__(value) if isinstance(value, str) else int(value)
    raise TypeError(f"JSON cannot hold a value of type {type(value).__name__}")


def parse(text: str) -> Any:
    """Parse, refusing what readers disagree on. A float with no fraction becomes an integer."""
    try:
        try:
            document = msgspec.json.Decoder(float_hook=_number).decode(text)
            _hold_to_limits(document)
        except (msgspec.DecodeError, UnicodeError, OverflowError):
            raise _syntax_error(text) from None
    except RecursionError:
        raise limits.beyond("the JSON is nested too deeply", limits.NESTING, "levels") from None
    if not has_every_key(encode(document), of=text):
        _refuse_duplicate_keys(text)
    return document


def has_every_key(echo: bytes, *, of: str) -> bool:
    """Whether ``echo``, the parsed text written out again, surely lost no duplicate key.

    Its quotes would be missing, which is far cheaper to see than to watch every key on the way in.
    """
    return of.count('"') == echo.count(b'"') and ("\\" not in of or "\\u0022" not in of)


def has_key(text: str, keys: Collection[str]) -> bool | None:
    """Whether an object has one of these at its top. None if it breaks off before that is known."""
    opening = _OBJECT_START.match(text)
    if not opening:
        return False
    try:
        return any(key in keys for key, _ in _members(text, opening.end()))
    except (ValueError, RecursionError):
        return None


def is_container(text: str) -> bool:
    """Whether the text opens as a list or an object does."""
    return text.lstrip().startswith(("[", "{"))


def is_list_of_objects(text: str) -> bool:
    """Whether the text opens as a list of objects does, even if it is broken further on."""
    return bool(_LIST_START.match(text))


def with_lines(findings: Iterable[Finding], text: Callable[[], str]) -> tuple[Finding, ...]:
    """Give each finding the line that its pointer leads to, as JSON parsers keep no lines."""
    findings = tuple(findings)
    if not (pointers := {finding.pointer for finding in findings if finding.pointer}):
        return findings
    try:
        lines = lines_of(text(), pointers)
    except ValueError:  # the pointers are into what was read from a text that is no JSON
        return findings
    return tuple(
        f._replace(line=lines.get(f.pointer, f.line)) if f.pointer else f for f in findings
    )


def lines_of(text: str, paths: Collection[JsonPath]) -> dict[JsonPath, int]:
    """The line on which the value at each path starts."""
    wanted = {path[:depth] for path in paths for depth in range(1, len(path) + 1)}
    parents = {path[:-1] for path in wanted}
    offsets: list[tuple[int, JsonPath]] = []
    pending: list[tuple[int, JsonPath]] = [(len(text) - len(text.lstrip()), ())]
    while pending:
        start, path = pending.pop()
        offsets.append((start, path))
        if path in parents:
            pending += [
                (offset, child)
                for key, offset in _members(text, start)
                if (child := (*path, key)) in wanted
            ]
    lines, line, counted = {}, 1, 0
    for offset, path in sorted(offsets, key=lambda pair: pair[0]):
        line += text.count("\n", counted, offset)
        lines[path], counted = line, offset
    return lines


def spell(path: JsonPath) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{excerpt(part, 40)}" for part in path)
    return excerpt("".join(parts).removeprefix("."), 160) or "top level"


def _members(text: str, start: int) -> Iterator[tuple[str | int, int]]:
    """Each key or index of the container at ``start``, with the offset of its value."""
    is_object = text.startswith("{", start)
    pattern, position, index = _KEY if is_object else _ITEM, start, 0
    while found := pattern.match(text, position):
        yield _unquoted(found[1]) if is_object else index, found.end()
        space = _SPACE.match(text, _skip_value(text, found.end())[1])
        position, index = space.end() if space else len(text), index + 1
    if is_object and not text.startswith("}", position):
        raise ValueError("the object does not end")


def _unquoted(key: str) -> str:
    return key[1:-1] if "\\" not in key and key.isprintable() else str(json.loads(key))


def _number(digits: str) -> int | float:
    rounded = float(digits)
    if math.isinf(rounded):
        raise OverflowError
    if not rounded.is_integer():
        return rounded
    exact = Decimal(digits if rounded else 0)  # Decimal refuses an enormous negative exponent
    return int(exact) if exact == exact.to_integral_value() else rounded


def _hold_to_limits(document: Any) -> None:
    """Raise RecursionError if it is too deep, and OverflowError for an integer beyond a float."""
    level, depth = [document], 0
    while level:
        below, depth = list[Any](), depth + 1
        for value in level:
            if type(value) is int:
                float(value)
            elif type(value) is dict or type(value) is list:
                if depth > limits.NESTING:
                    raise RecursionError
                below += value.values() if type(value) is dict else value
        level = below


def _syntax_error(text: str) -> InputError:
    """Say what is wrong and where, which msgspec does not do for every refusal."""
    if markers := merge_markers(text):
        return InputError(markers)
    end, cause = _where_grammar_breaks(text)
    for value in re.finditer(_VALUE, text[:end]):
        start = value.start(value.lastgroup or 0)
        if value["constant"]:
            return _unreadable(text, start, f"{value[0]} is not a JSON number")
        if value["number"] and math.isinf(float(value[0])):
            return _unreadable(text, start, f"the number at '{_quote(text, start)}' overflows")
        if value["surrogate"] and not _is_unfinished(text[start:]):
            end, cause = start, "half of a surrogate pair is no character"
            break
    if not cause:
        return _unreadable(text, end, "the JSON is cut short", cure="")
    return _unreadable(text, end, f"not valid JSON at '{_quote(text, end)}': {cause}")


def _where_grammar_breaks(text: str) -> tuple[int, str]:
    """Return the offset and the cause. There is no cause if all is well until the text ends."""
    try:
        json.loads(text, parse_int=len, parse_float=len)
    except json.JSONDecodeError as error:
        before, rest = text[: error.pos].rstrip(), text[error.pos :]
        if error.msg == "Extra data":
            return error.pos, "more follows the end of the document"
        if before.endswith(",") and rest.startswith(("]", "}")):
            return len(before) - 1, "a trailing comma is not allowed"
        if error.msg.startswith("Unterminated") or _is_unfinished(rest):
            return error.pos + len(rest.rstrip(_BLANKS)), ""
        return error.pos, error.msg.removesuffix(" at").lower()
    return len(text), ""


def _is_unfinished(rest: str) -> bool:
    return bool(re.fullmatch(_UNFINISHED_VALUE, rest.rstrip(_BLANKS)))


def _quote(text: str, start: int) -> str:
    return excerpt(text[start : start + 24].partition("\n")[0].rstrip())


def _unreadable(text: str, offset: int, message: str, cure: str = CORRECT_IT) -> InputError:
    line, column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
    return InputError(UNREADABLE.finding(message, f"column {column}", line=line, cure=cure))


def _refuse_duplicate_keys(text: str) -> None:
    document = json.loads(text, object_pairs_hook=tuple, parse_int=len, parse_float=len)
    if path := next(_repeated_keys(document, ()), None):
        message = f"duplicate key '{excerpt(str(path[-1]))}': readers disagree on which one counts"
        raise InputError(UNREADABLE.finding(message, spell(path), pointer=path, cure=CORRECT_IT))


def _repeated_keys(value: Any, path: JsonPath) -> Iterator[JsonPath]:
    """Search a document in which each object is a tuple of its (key, value) pairs."""
    if isinstance(value, tuple):
        seen = set()
        for key, _ in value:
            if key in seen:
                yield (*path, key)
            seen.add(key)
    if isinstance(value, tuple | list):
        for key, child in value if isinstance(value, tuple) else enumerate(value):
            yield from _repeated_keys(child, (*path, key))
