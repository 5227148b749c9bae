"""Taking out of a log what an encoding, a container, a browser or a terminal has put into it."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain

from .packing import Packed

Pages = Sequence[str]
"""A text in parts, each of whole lines. Only the last may end without a line feed."""

_ESCAPES = ("\x1b", "\u2190", "^[")
_COLOUR = re.compile(rf"(?:{'|'.join(map(re.escape, _ESCAPES))})\[[0-9;?]{{0,24}}[mKGHJAhl]")
_LINE = re.compile(r"(?!\Z)(.*)(\n?)")
_DOCKER = re.compile(r'\{(?: ?"\w++": ?"[^"\\]*+",){0,4}? ?"log": ?(?="(?:[^"\\]|\\.)*+")')
_STREAM = re.compile(r'"stream": ?"(\w++)"')
# Chromium does not escape the quotes within a page's message, which may span lines.
_CONSOLE = re.compile(r'\[[\w:/.]{0,80}:CONSOLE(?::\d++|\(\d++\))\] "')
_CONSOLE_END = re.compile(r'(?m)", source: \S{0,2000}+ \(\d++\)(?=\r?$)')


def clean(pieces: Iterable[str]) -> Pages:
    """The text that these pieces make up, as it was printed."""
    pages = _plain_pages(pieces)
    if any('"log":' in page for page in pages):
        pages = _plain_pages(_from_docker(pages))
    if any(":CONSOLE" in page and _CONSOLE.search(page) for page in pages):
        pages = Packed((_CONSOLE_END.sub("", _CONSOLE.sub("", page)) for page in pages), len)
    return pages


def _plain_pages(pieces: Iterable[str]) -> Pages:
    return Packed(map(_plain, _paged(pieces)), len)


def _paged(pieces: Iterable[str]) -> Iterator[str]:
    unfinished: list[str] = []
    for piece in pieces:
        lines, line_feed, rest = piece.rpartition("\n")
        if line_feed:
            yield "".join([*unfinished, lines, line_feed])
            unfinished.clear()
        unfinished.append(rest)
    yield "".join(unfinished)


def _plain(text: str) -> str:
    text = text.replace("\0", "").replace("\ufeff", "").replace("\xa0", " ")
    return _COLOUR.sub("", text) if any(escape in text for escape in _ESCAPES) else text


def _from_docker(pages: Pages) -> Iterator[str]:
    """Unpack Docker's records, and keep their line numbers.

    Docker splits a long line into several records, and those of the other stream may come between.
    The whole line stands in the place of its first record, and the others leave blank lines.
    """
    places: list[list[str]] = []
    unfinished: dict[str, list[str]] = {}
    for page in pages:
        for line, ending in _LINE.findall(page):
            text, stream = _record(line)
            is_continued = stream in unfinished
            pieces = unfinished.pop(stream, [])
            places.append([ending] if is_continued else pieces)
            if stream and not text.endswith("\n"):
                pieces.append(text)
                unfinished[stream] = pieces
            else:
                pieces.append(text.removesuffix("\n").replace("\n", "\r"))
                pieces.append("\n" if is_continued else ending)
        if not unfinished:
            yield "".join(chain.from_iterable(places))
            places.clear()
    yield from chain.from_iterable(places)


def _record(line: str) -> tuple[str, str]:
    """A record's text and the stream that it names, if any. Other lines are their own text."""
    if found := _DOCKER.match(line):
        with suppress(ValueError):
            text, _ = json.JSONDecoder().raw_decode(line, found.end())
            stream = _STREAM.search(line)
            return text, stream[1] if stream else ""
    return line, ""
