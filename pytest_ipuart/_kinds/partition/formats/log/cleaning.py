"""Taking out of a log what an encoding, a container, a browser or a terminal has put into it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

_ESCAPES = ("\x1b", "\u2190", "^[")
_COLOUR = re.compile(rf"(?:{'|'.join(map(re.escape, _ESCAPES))})\[[0-9;?]{{0,24}}[mKGHJAhl]")
_DOCKER = re.compile(r'\{(?: ?"\w++": ?"[^"\\]*+",){0,4}? ?"log": ?(?="(?:[^"\\]|\\.)*+")')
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
    """Unpack Docker's records. It splits long lines, so blank ones follow to keep the numbers."""
    owed = 0
    for number, line in enumerate(lines, 1):
        ending = "\n" if number < len(lines) else ""
        if found := _DOCKER.match(line):
            with suppress(ValueError):
                line, _ = json.JSONDecoder().raw_decode(line, found.end())
                if line.endswith("\n") or '"stream"' not in found.string:
                    line = line.rstrip("\r\n").replace("\n", "\r")
                else:
                    owed, ending = owed + 1, ""
        yield line + ending * (1 + owed)
        owed = 0 if ending else owed
