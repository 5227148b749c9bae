"""What the heading of a column says that the column gives."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from ..._core.spelling import is_misspelling

Ending = Literal["last step", "one past", "unclear"]


class Meaning(NamedTuple):
    column: str
    """MiniMalloc's name for the column, or "lifetime" for a whole lifetime in one cell."""
    rank: int
    """Of several headings for one column, the lowest rank counts. MiniMalloc's own have 0."""
    ending: Ending | None = None
    """Which step the column holds, if it gives the end of a lifetime."""


OF_MINIMALLOC = {
    **dict.fromkeys(("id", "buffer", "buffer_id"), Meaning("id", 0)),
    **dict.fromkeys(("lower", "start", "begin"), Meaning("lower", 0)),
    "upper": Meaning("upper", 0, "one past"),
    "end": Meaning("upper", 0, "last step"),
    **{name: Meaning(name, 0) for name in ("size", "alignment", "offset", "gaps", "hint")},
}
OF_MEMORIES = ("memory", "mem", "memory_name", "memory_id", "memory_space", "address_space")
# A heading may have these words before or after its main one, as in `first_use` or `sram_offset`.
_OF_STEPS = "step|time|t|cycle|use|used|live|life|op|node|index|idx|at"
_OF_MEMORY = (
    "buffer|buf|tensor|memory|mem|arena|device|physical|phys|bytes|byte|in"
    "|sram|dram|ddr|hbm|tcm|spm|l[0-3]"
)
_FIRST = "start|begin|first|birth|born|def|defined|alloc|allocated|produced|livefrom"
_LAST_OR_NEXT = "stop|death|dies|free|freed|until|kill|release|released|consumed|liveto"
# In the order of their ranks: the column, its ending, the main words, and the words beside those.
_OTHERS: tuple[tuple[str, Ending | None, str, str], ...] = (
    ("id", None, "name", ""),
    ("id", None, "name|id|tensor|buffer|buf|value|variable|var|label", "tensor|buffer|buf|value"),
    ("lower", None, _FIRST, _OF_STEPS),
    ("upper", "last step", "end|last", _OF_STEPS),
    ("upper", "unclear", _LAST_OR_NEXT, _OF_STEPS),
    ("size", None, "size", _OF_MEMORY),
    ("size", None, "bytes|nbytes|numbytes", _OF_MEMORY),
    ("size", None, "length|len", _OF_MEMORY),
    ("offset", None, "offset", f"{_OF_MEMORY}|start|base"),
    ("offset", None, "address|addr", ""),
    ("offset", None, "address|addr", f"{_OF_MEMORY}|start|base"),
    ("alignment", None, "alignment|align", _OF_MEMORY),
    ("lifetime", None, "lifetime|liveness|liverange|interval|duration|steps", "live|steps"),
)
# These are slow to compile, so that waits until a file has a heading.
_PATTERNS = [
    (f"(?:{beside}){{0,3}}(?:{main})(?:{beside}){{0,3}}", Meaning(column, rank, ending))
    for rank, (column, ending, main, beside) in enumerate(_OTHERS, 1)
]
# We read no column whose heading ends in one of these words, but we know what it does not hold.
_MEASURES = (
    "size|element|elem|numel|count|bit|lsb|msb|width|height|depth|channel|row|col|column|dim|rank"
    "|stride|cost|benefit|priority|score|weight|flop|mac|reads|writes|accesses|hash|crc|pid|tid"
)
_NO_STEPS = re.compile(rf"num.*|n_.*|min|max|src|dst|(?:.*_)?(?:{_MEASURES})s?")
_NO_ADDRESSES = re.compile(rf"{_NO_STEPS.pattern}|(?:.*_)?(?:id|line|cycle|time|latency|use)s?")
_PLACE_CLUE = re.compile("addr|off|base|start|(?<![a-z])(?:pos|loc|slot)")
"""Words that make a measure in a heading the unit of an address, as in `offset_in_elements`."""
_WORDS_OF_OPTIONAL = ("alignment", "align", "offset", "address", "addr", "memory", "space", "gaps")
"""The words that head the optional columns. A table that misspells any other lacks a column."""
_STEP_CLUE = re.compile("lower|upper|start|begin|first|end|last")


def may_be_in(line: str) -> bool:
    """Whether a line may name two of a size, an offset and a step. Splitting it would be slow."""
    lowered = line.lower()
    has_size = "size" in lowered or "bytes" in lowered or "len" in lowered
    has_offset = "offset" in lowered or "addr" in lowered
    return (has_size and has_offset) or (
        (has_size or has_offset) and bool(_STEP_CLUE.search(lowered))
    )


def plain(cell: str) -> str:
    """Spell a heading in small letters, with underscores between its words."""
    name = re.sub(r"\s*\(bytes\)$", "", cell.strip().lstrip("#/\ufeff ").lower())
    return re.sub(r"[\s-]+", "_", name)


@lru_cache(maxsize=1024)
def meaning(name: str) -> Meaning | None:
    """Look up a plain heading. What stands between its words is ignored, so `firstUse` is known."""
    letters = re.sub(r"[_.()\[\]]", "", name)
    others = (meant for pattern, meant in _PATTERNS if re.fullmatch(pattern, letters))
    return OF_MINIMALLOC.get(name) or next(others, None)


def meant_by(name: str) -> str | None:
    """Give the column that an unknown heading would stand over, but for a typo."""
    mended = "_".join(
        next((word for word in _WORDS_OF_OPTIONAL if is_misspelling(typed, word)), typed)
        for typed in name.split("_")
    )
    if mended in OF_MEMORIES:
        return "memory"
    return meant.column if (meant := meaning(mended)) else None


def may_name_steps(name: str) -> bool:
    """Whether an unknown heading may stand over an end of lifetimes. `width` cannot."""
    return not _NO_STEPS.fullmatch(name)


def may_name_addresses(name: str) -> bool:
    """Whether an unknown heading may stand over addresses. `cost` cannot."""
    return bool(_PLACE_CLUE.search(name)) or not _NO_ADDRESSES.fullmatch(name)


def chosen(names: Sequence[str]) -> list[Meaning | None]:
    """Give each heading its meaning, unless a better heading gives the same column."""
    meanings = list(map(meaning, names))
    worst_first = sorted(filter(None, meanings), key=lambda each: -each.rank)
    best = {each.column: each.rank for each in worst_first}
    return [each if each and each.rank == best[each.column] else None for each in meanings]
