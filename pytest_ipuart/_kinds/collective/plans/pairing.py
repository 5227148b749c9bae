"""Which block and which operation of one plan's canonical form became which of another."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from ...._core.form import Form
from ...._core.groups import match, most_alike
from ..alignment import between, kept_in_order
from .canonical import IN_PIPELINE
from .language import SYNCHRONISING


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
    def names(self) -> tuple[str, ...]:
        return tuple(step.name for step in self.steps)

    @property
    def moves(self) -> tuple[str, ...]:
        return tuple(step.text for step in self.steps if not step.is_sync)


class Alignment(NamedTuple):
    """What became of a block's steps in its partner. Steps go by their positions."""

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


_LIKE_BLOCK: tuple[Callable[[Block], Hashable], ...] = (
    lambda block: block.names,
    lambda block: tuple(step.name for step in block.steps if not step.is_sync),
    lambda block: frozenset(step.text for step in block.steps if step.is_sync),
)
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
    alike, gone, came = most_alike(gone, came, lambda block: (*block.texts, *block.names))
    others, gone, came = match(gone, came, _LIKE_BLOCK)
    return Pairing([_align(*pair) for pair in pairs + alike + others], gone, came)


def _align(old: Block, new: Block) -> Alignment:
    """Of the steps that do not keep their order, equal ones have moved, and like ones that stand
    in each other's place were edited."""
    kept = kept_in_order(*([(text, None) for text in each.texts] for each in (old, new)))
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
    return [_Loose(block.steps[at], at, gap) for at, gap in between(len(block.steps), kept)]


def _family(step: Step) -> str:
    """A step is taken to be edited only into one of its own family."""
    return step.name.removeprefix("rlx").replace("barrier", "nop") if step.is_sync else ""
