"""Taking out of a log what an encoding, a container, a browser or a terminal has put into it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

_ESCAPES = ("\x1b", "\u2190", "^[")
_COLOUR = re.compile(rf"(?:{'|'.join(map(re.escape, _ESCAPES))})\[[0-9;?]{{0,24}}[mKGHJAhl]")
_DOCKER = re.compile(r'\{(?: ?"\w++": ?"[^"\\]*+",){0,4}? ?"log": ?(?="(?:[^"\\]|\\.)*+")')
_STREAM = re.compile(r'"stream": ?"(\w++)"')
# Chromium does not escape the quotes within a page's message, which may span lines.
_CONSOLE = re.compile(r'\[[\w:/.]{0,80}:CONSOLE(?::\d++|\(\d++\))\] "')
_CONSOLE_END = re.compile(r'(?m)", source: \S{0,2000}+ \(\d++\)(?=\r?$)')


def clean(text: str) -> str:
    text = _plain(text)
    if '"log":' in text:
        text = _plain("".join(_from_docker(text.split("\n"))))
    if ":CONSOLE" in text and _CONSOLE.search(text):
        text = _CONSOLE_END.sub("", _CONSOLE.sub("", text))
    return text


def _plain(text: str) -> str:
    text = text.replace("\0", "").replace("\ufeff", "").replace("\xa0", " ")
    return _COLOUR.sub("", text) if any(escape in text for escape in _ESCAPES) else text


def _from_docker(lines: list[str]) -> Iterator[str]:
    """Unpack Docker's records, and keep their line numbers.

    Docker splits a long line into several records, and those of the other stream may come between.
    The whole line stands in the place of its first record, and the others leave blank lines.
    """
    places: list[list[str]] = []
    unfinished: dict[str, list[str]] = {}
    for number, line in enumerate(lines, 1):
        text, stream = _record(line)
        ending = "\n" if number < len(lines) else ""
        is_continued = stream in unfinished
        pieces = unfinished.pop(stream, [])
        places.append([ending] if is_continued else pieces)
        if stream and not text.endswith("\n"):
            pieces.append(text)
            unfinished[stream] = pieces
        else:
            pieces.append(text.removesuffix("\n").replace("\n", "\r"))
            pieces.append("\n" if is_continued else ending)
    return chain.from_iterable(places)


def _record(line: str) -> tuple[str, str]:
    """A record's text and the stream that it names, if any. Other lines are their own text."""
    if found := _DOCKER.match(line):
        with suppress(ValueError):
            text, _ = json.JSONDecoder().raw_decode(line, found.end())
            stream = _STREAM.search(line)
            return text, stream[1] if stream else ""
    return line, ""
