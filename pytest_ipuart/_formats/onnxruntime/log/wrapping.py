"""Joining the lines into which a console broke a message.

PowerShell breaks after a space, or inside an overlong word; a console copy breaks at any column.
Either way the pieces join with nothing between them, unless an editor has trimmed the spaces.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise, takewhile

from . import runtime_wordings, vitis_wordings
from .packing import Packed
from .stamps import Line, unstamp, without
from .wording import Table

MOST_PIECES = 64
_WIDEST_CONSOLE = 400
_USUAL_WIDTHS = [w - margin for w in (72, 80, 100, 120, 132, 150, 160, 200) for margin in (0, 1)]
_WORDINGS = Table(*vitis_wordings.WORDINGS, *runtime_wordings.WORDINGS)
_SEQUELS = (
    vitis_wordings.TENSOR,
    runtime_wordings.NODE,
    runtime_wordings.UNIT_NODE,
    runtime_wordings.UNIT_REASON,
)
_STACK_FRAME = re.compile(r"\*\*\* |\s++@ |0x[0-9A-Fa-f]{8}")


def prepare(lines: Sequence[Line]) -> tuple[Sequence[Line], int | None]:
    """The lines with trimmed spaces put back, and the console's width if they were wrapped.

    If a console wrapped the log, its longest logged line is about as wide as that console. The
    width is believed once some message could go on in the next line, and would break just there.
    """
    # PowerShell wraps what loggers write to stderr, but not the summary on stdout.
    is_measured = _is_logged if any(map(_is_logged, lines)) else _is_tagged
    width = max((len(line.text) for line in lines if is_measured(line)), default=0)
    if not 0 < width <= _WIDEST_CONSOLE:
        return lines, None
    suspects = list(_maybe_unfinished(lines, is_measured))
    is_trimmed = not any(lines[at].text.endswith(" ") for at, is_cut in suspects if is_cut)
    if is_trimmed and any(is_cut and _lost_its_space(lines, at) for at, is_cut in suspects):
        return Packed(_with_spaces(lines, width), Line.characters), width
    for at, is_unfinished in suspects:
        line, following = lines[at].text, lines[at + 1].text
        # A whole message that merely is the longest must not take in the line after it.
        is_usual = any(len(line) <= w and _may_break(line, following, w) for w in _USUAL_WIDTHS)
        is_open = is_unfinished and not _is_any_error(lines, at)
        is_likely = is_open or is_usual or len(following) == width
        if is_likely and _may_break(line, following, width):
            return lines, width
    return lines, None


def _is_tagged(line: Line) -> bool:
    return line.start is not None


def _is_logged(line: Line) -> bool:
    return _is_tagged(line) and not line.text.startswith("[Vitis", line.start)


def whole_message(
    lines: Sequence[Line], index: int, start: int, prefix: str, width: int | None
) -> list[str]:
    """The pieces of the message that starts at this line and column."""
    pieces = [lines[index].text[start:]]
    at_breaks = 1
    for at in range(index + 1, min(index + MOST_PIECES, len(lines))):
        previous = lines[at - 1].text
        if lines[at].start is not None or len(previous) > _WIDEST_CONSOLE:
            break
        pieces.append(without(prefix, lines[at].text))
        if width and at_breaks == len(pieces) - 1 and _may_break(previous, pieces[-1], width):
            at_breaks += 1
    # The last pieces may be other output, after a message that happened to fill its line.
    for number in range(at_breaks, max(at_breaks - 4, 0), -1):
        if _is_complete(pieces[:number]) is not None:
            return pieces[:number]
    if "xir::Op{" in "".join(pieces[:3]):  # whatever the width, these show where they end
        for number, piece in enumerate(pieces, 1):
            if piece.endswith(".") and _is_complete(pieces[:number]):
                return pieces[:number]
    return pieces[:at_breaks]


def _is_complete(pieces: list[str]) -> bool | None:
    """Whether the joined pieces are a known message that cannot go on. None if it is unknown."""
    message = unstamp(0, "".join(pieces))
    if known := _WORDINGS.understand(message.text):
        return not known.wording.is_open
    is_known = (
        message.level == "F"
        or any(sequel.fullmatch(message.text) for sequel in _SEQUELS)
        or runtime_wordings.failure_within(message.text)
    )
    return False if is_known else None


def _maybe_unfinished(
    lines: Sequence[Line], is_measured: Callable[[Line], bool]
) -> Iterator[tuple[int, bool]]:
    """Yield each logged line that the next could continue, and whether it means nothing alone."""
    for at, (line, following) in enumerate(pairwise(lines)):
        has_sequel = following.start is None and is_measured(line)
        if has_sequel and not (is_complete := _is_complete([line.text[line.start :]])):
            yield at, is_complete is None


def _is_any_error(lines: Sequence[Line], at: int) -> bool:
    """Whether this is an error that has no known wording, even with the lines after it."""
    pieces = _pieces(lines, at)
    first = unstamp(0, pieces[0])
    is_error = (first.logger, first.level) == ("ort", "E")
    return is_error and all(_is_complete(pieces[:n]) is None for n in range(2, len(pieces) + 1))


def _pieces(lines: Sequence[Line], at: int) -> list[str]:
    """A logged line, and the few that may continue it."""
    first = lines[at]
    rest = takewhile(lambda line: line.start is None, lines[at + 1 : at + 5])
    return [first.text[first.start :], *(without(first.prefix, line.text) for line in rest)]


def _lost_its_space(lines: Sequence[Line], at: int) -> bool:
    """Whether the message that starts here is whole only with spaces between its pieces."""
    pieces = _pieces(lines, at)
    joins = [pieces[:number] for number in range(2, len(pieces) + 1)]
    if any(_is_complete(join) is not None for join in joins):
        return False
    return any(_is_complete([" ".join(join)]) is not None for join in joins)


def _may_break(line: str, following: str, width: int) -> bool:
    """Whether the line is full, or the next word would not have fitted on it."""
    if _STACK_FRAME.match(following):
        return False
    next_word = following.lstrip().partition(" ")[0]
    return len(line) >= width or (line.endswith(" ") and len(line) + len(next_word) >= width - 1)


def _with_spaces(lines: Sequence[Line], width: int) -> Iterator[Line]:
    for line, following in pairwise(chain(lines, lines[:1])):
        word = line.text.rpartition(" ")[2] + following.text.partition(" ")[0]
        is_inside_word = len(line.text) >= width and len(word) > width
        yield line if is_inside_word else line._replace(text=f"{line.text} ")
