"""Which block and which operation of one plan's canonical form became which of another."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ...._core.form import Form
from ...._core.groups import match, match_cheapest
from .canonical import IN_PIPELINE
from .language import SYNCHRONISING

_MOST_CANDIDATES = 40_000


class Step(NamedTuple):
    """An operation as a canonical form holds it."""

    text: str
    uses: tuple[str, ...]
    label: str
    """Its place in the file. A golden has none."""

    @property
    def name(self) -> str:
        return self.text.removeprefix(IN_PIPELINE).partition(" ")[0]

    @property
    def is_sync(self) -> bool:
        return self.name in SYNCHRONISING


class Block(NamedTuple):
    label: str
    steps: list[Step]

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(step.text for step in self.steps)

    @property
    def moves(self) -> tuple[str, ...]:
        return tuple(step.text for step in self.steps if not step.is_sync)


class Alignment(NamedTuple):
    """Of a block and its partner. Steps go by their positions in them."""

    old: Block
    new: Block
    kept: list[tuple[int, int]]
    edited: list[tuple[int, int]]
    moved: list[tuple[int, int]]
    removed: list[int]
    added: list[int]


class Pairing(NamedTuple):
    alignments: list[Alignment]
    removed_blocks: list[Block]
    added_blocks: list[Block]


class _Loose(NamedTuple):
    """A step that has no partner yet."""

    step: Step
    position: int
    gap: int
    """Shared by the old and new steps that lie between the same two kept ones."""


_EDIT_KEYS: tuple[Callable[[_Loose], Hashable], ...] = (
    lambda each: (each.gap, each.step.name),
    lambda each: (each.gap, _family(each.step)),
)


def blocks_by_gpu(form: Form) -> dict[int, list[Block]]:
    records = form.sections["program"]
    labels = form.labels.get("program") or [""] * len(records)
    gpus: dict[int, list[Block]] = {}
    blocks: list[Block] = []
    for record, label in zip(records, labels, strict=True):
        if "step" in record:
            blocks[-1].steps.append(Step(record["step"], tuple(record.get("on", ())), label))
        else:
            blocks = gpus.setdefault(record["gpu"], [])
            if "block" in record:
                blocks.append(Block(label, []))
    return gpus


def pair_up(old: Sequence[Block], new: Sequence[Block]) -> Pairing:
    """Blocks have no names, so those that are most alike are paired. A wrong guess only words a
    change badly."""
    pairs, gone, came = match(old, new, [lambda block: block.texts, lambda block: block.moves])
    if len(gone) * len(came) <= _MOST_CANDIDATES:
        alike, gone, came = match_cheapest(gone, came, _distances(gone, came))
        pairs += alike
    alike, gone, came = match(gone, came, [lambda block: tuple(s.name for s in block.steps)])
    return Pairing([_align(*pair) for pair in pairs + alike], gone, came)


def _distances(old: Sequence[Block], new: Sequence[Block]) -> Iterator[tuple[float, int, int]]:
    before, after = (
        [Counter([*block.texts, *(step.name for step in block.steps)]) for block in side]
        for side in (old, new)
    )
    for i, was in enumerate(before):
        for j, now in enumerate(after):
            if (common := (was & now).total()) or len(old) == len(new) == 1:
                yield -common / (was | now).total(), i, j


def _align(old: Block, new: Block) -> Alignment:
    """Of the steps that do not keep their order, equal ones have moved, and like ones that stand
    in each other's place were edited."""
    kept = _common(old.texts, new.texts)
    gone, came = _loose(old, [i for i, _ in kept]), _loose(new, [j for _, j in kept])
    moved, gone, came = match(gone, came, [lambda each: each.step.text])
    edited, gone, came = match(gone, came, _EDIT_KEYS)
    return Alignment(
        old=old,
        new=new,
        kept=kept,
        edited=[(was.position, now.position) for was, now in edited],
        moved=[(was.position, now.position) for was, now in moved],
        removed=sorted(each.position for each in gone),
        added=sorted(each.position for each in came),
    )


def _loose(block: Block, kept: Sequence[int]) -> list[_Loose]:
    """``kept`` are positions, in rising order."""
    others = sorted(set(range(len(block.steps))).difference(kept))
    return [_Loose(block.steps[at], at, gap=bisect_left(kept, at)) for at in others]


def _family(step: Step) -> str:
    """A step is taken to be edited only into one of its own family."""
    return step.name.removeprefix("rlx").replace("barrier", "nop") if step.is_sync else ""


def _common(was: Sequence[str], now: Sequence[str]) -> list[tuple[int, int]]:
    """Equal ends are paired first. Blocks repeat themselves, which would mislead the matcher."""
    shorter = min(len(was), len(now))
    head = next((at for at in range(shorter) if was[at] != now[at]), shorter)
    tail = next((at for at in range(shorter - head) if was[~at] != now[~at]), shorter - head)
    old, new = (side[head : len(side) - tail] for side in (was, now))
    runs = SequenceMatcher(None, old, new, autojunk=len(now) > 1000).get_matching_blocks()
    return [
        *((at, at) for at in range(head)),
        *((head + i + at, head + j + at) for i, j, length in runs for at in range(length)),
        *((len(was) - at, len(now) - at) for at in range(tail, 0, -1)),
    ]
