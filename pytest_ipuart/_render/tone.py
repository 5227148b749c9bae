"""Lines that deserve a colour. Front ends decide whether the terminal takes any."""

from functools import partial
from typing import Literal, Self

Colour = Literal["red", "yellow", "green", "cyan"]


class Toned(str):
    """A line like any other, which also knows its colour."""

    colour: Colour

    def __new__(cls, text: str, colour: Colour) -> Self:
        line = super().__new__(cls, text)
        line.colour = colour
        return line


bad = partial(Toned, colour="red")
doubtful = partial(Toned, colour="yellow")
good = partial(Toned, colour="green")
advice = partial(Toned, colour="cyan")
_OF_EFFECT = {"suspect": bad, "worse": doubtful, "better": good}


def by_effect(line: str, effect: str) -> str:
    return _OF_EFFECT[effect](line) if effect in _OF_EFFECT else line


def by_severity(line: str, severity: str) -> str:
    return bad(line) if severity == "error" else doubtful(line)


def indented(line: str) -> str:
    return Toned(f"  {line}", line.colour) if isinstance(line, Toned) else f"  {line}"
