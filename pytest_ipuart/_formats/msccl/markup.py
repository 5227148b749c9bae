"""Finding the schedule's XML in a text, and what in it a runtime's lexer cannot read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..._core.findings import UNREADABLE, InputError
from . import xsd

_MOST_JUNK = 65536
# Other programs have an `algo` too. Ours has a schedule's attributes or a `gpu`, or is cut short.
_ROOT = (
    r"<algo(?=\s[^<>]{0,2000}?\b(?:ngpus|nchunksperloop|nchannels|coll)\s*+="
    r"|(?:\s[^<>]{0,2000}+)?>[\s|]*+<gpu|\s++\w++\s*+=[^<>]{0,2000}+(?:\0|\Z))"
)
_ROOT_OR_COMMENT = re.compile(f"<!--|{_ROOT}")
_CLOSING = re.compile(r"</algo\s*+>")
_DECLARATION = re.compile(r"<\?xml[^<>]*+>")
_OTHER_TAG = re.compile(r"<[A-Za-z][\w:-]*+[\s>/]")
_QUOTING = re.compile(r"""```|\"{3}|'{3}|["'`(]\Z""")
_KEPT_ATTRIBUTES = 16


class Excerpt(NamedTuple):
    line: int
    text: str


class Markup(NamedTuple):
    xml: str
    """The root element, after as many empty lines as stood before it."""
    dropped: list[Excerpt]


def find_root(text: str) -> int | None:
    """Where ``algo`` starts, unless it is inside another document or quoted in source code."""
    if (start := _first_root(text)) is None:
        return None
    junk = _without_comments(text[:start])
    is_elsewhere = _OTHER_TAG.search(junk) or _QUOTING.search(junk)
    is_root = "<!DOCTYPE algo" in junk or not is_elsewhere
    return start if is_root and len(junk.strip()) <= _MOST_JUNK else None


def is_embedded(text: str) -> bool:
    """Whether a text that `find_root` refused holds a schedule, other than one quoted in code."""
    start = _first_root(text)
    return start is not None and not _QUOTING.search(text[:start])


def _first_root(text: str) -> int | None:
    position = 0 if "<algo" in text else -1
    while position >= 0 and (found := _ROOT_OR_COMMENT.search(text, position)):
        if found[0] != "<!--":
            return found.start()
        position = text.find("-->", found.end())
    return None


def extract(text: str) -> Markup:
    start = find_root(text) or 0
    before = _DECLARATION.sub("", _without_comments(text[:start]))
    if "<!DOCTYPE" in before:
        message = (
            "the file has a DTD; none is read, as entities can expand without bound or open files"
        )
        line = _line(text, text.find("<!DOCTYPE"))
        raise InputError(UNREADABLE.finding(message, line=line, cure="Remove the DOCTYPE."))
    # The runtimes know nothing of namespaces, and allow "--" inside a comment.
    rest = "\n" * (_line(text, start) - 1) + _without_comments(text[start:])
    closing = _CLOSING.search(rest)
    end = closing.end() if closing else len(rest)
    if second := _ROOT_OR_COMMENT.search(rest, end):
        cure = "Keep one schedule in a file: write each with `>`, and not with `>>`."
        line = _line(rest, second.start())
        raise InputError(UNREADABLE.finding("a second schedule starts here", line=line, cure=cure))
    xml, after = rest[:end], rest[end:].lstrip()
    outside = ((1, before.strip()), (_line(rest, len(rest) - len(after)), after.strip()))
    if "xmlns" in xml:
        xml = re.sub(r' xmlns="[^"]*+"', "", xml)
    return Markup(xml, [Excerpt(line, junk) for line, junk in outside if junk])


def lexer_faults(text: str, ignored_attributes: set[str]) -> Iterator[Excerpt]:
    """Find what is valid XML, but cannot be read by the runtimes' hand-written lexers."""
    needed = "|".join(sorted(xsd.attribute_names() - ignored_attributes))
    bare = _without_comments(text)
    for pattern, what in (
        (r"<\?xml", "an XML declaration"),
        (r"\t", "a tab"),
        (r"""<\w++(?:[^<>"']|"[^"]*+")*+'""", "single quotes"),
        (r"<\w[^<>\n]*+\n", "a line break inside a tag"),
        (r'<\w++(?:\s++[\w:.-]++="[^"]*+")*+\s++[\w:.-]++(?:\s++=|=\s)', "a space around ="),
        (r"</\w++\s", "a space in a closing tag"),
        (
            rf'<\w++(?: ++[\w:.-]++="[^"]*+"){{{_KEPT_ATTRIBUTES},}}? ++(?:{needed})=',
            f"an attribute that it needs after the {_KEPT_ATTRIBUTES} that it keeps",
        ),
    ):
        if found := re.search(pattern, bare):
            yield Excerpt(_line(bare, found.start()), what)


def _without_comments(text: str) -> str:
    """Remove the XML comments, but keep their line breaks so that line numbers stay the same."""
    return re.sub(
        r"<!--.*?(?:-->|\Z)", lambda found: "\n" * found[0].count("\n"), text, flags=re.DOTALL
    )


def _line(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
