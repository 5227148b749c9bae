"""Lines that deserve a colour. Front ends decide whether the terminal takes any."""

from typing import Literal, Self

Colour = Literal["red", "yellow", "green", "cyan"]
BAD: Colour = "red"
DOUBTFUL: Colour = "yellow"
GOOD: Colour = "green"
ADVICE: Colour = "cyan"
_OF_EFFECT = {"suspect": BAD, "worse": DOUBTFUL, "better": GOOD}
OF_SEVERITY = {"error": BAD, "warning": DOUBTFUL}


class Toned(str):
    """A line like any other, which also knows its colour."""

    colour: Colour

    def __new__(cls, text: str, colour: Colour) -> Self:
        line = super().__new__(cls, text)
        line.colour = colour
        return line


def by_effect(line: str, effect: str) -> str:
    return Toned(line, _OF_EFFECT[effect]) if effect in _OF_EFFECT else line


def indented(line: str) -> str:
    return Toned(f"  {line}", line.colour) if isinstance(line, Toned) else f"  {line}"
