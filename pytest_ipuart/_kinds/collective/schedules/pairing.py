"""Which thread block and which step of one GPU's canonical form became which of another."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from ...._core.form import Record
from ...._core.groups import group_by, match
from .canonical import step_ids

_OPERATION = re.compile(r"(\S*)(?: (?!->)(\S+))?(?: -> (\S+))?")
_RANGE = re.compile(r"\[(-?\d+)(?::(-?\d+))?\]")
# Each fused type is this receive, and then a send of the result.
_RECEIVE_IN = {"rcs": "r", "rrcs": "rrc", "rrs": "rrc"}


class Step(NamedTuple):
    """A step as a canonical form holds it."""

    id: str
    block: str
    text: str
    type: str
    reads: str
    writes: str
    after: tuple[str, ...]

    @property
    def outline(self) -> str:
        """``rrc i[2:4] -> o[6:8]`` as ``rrc i -> o, cnt 2``."""
        chunks = _RANGE.search(self.text)
        number = int(chunks[2]) - int(chunks[1]) if chunks and chunks[2] else 1
        return _RANGE.sub("", self.text) + (f", cnt {number}" if number != 1 else "")


class Block(NamedTuple):
    name: str
    steps: list[Step]

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(step.text for step in self.steps)

    @property
    def peers(self) -> str:
        return self.name.partition(" chan")[0]


class Fusion(NamedTuple):
    whole: Step
    receive: Step
    send: Step


class Pairing(NamedTuple):
    blocks: list[tuple[Block, Block]]
    removed_blocks: list[Block]
    added_blocks: list[Block]
    kept: list[tuple[Step, Step]]
    """The same step, in its place or carried along from a removed block to an added one."""
    moved: list[tuple[Step, Step]]
    edited: list[tuple[Step, Step]]
    split: list[Fusion]
    fused: list[Fusion]
    removed: list[Step]
    added: list[Step]
    """These two lack the steps that came or went with their block."""


class _Loose(NamedTuple):
    """A step that has no partner yet."""

    step: Step
    pair: int | None = None
    """Its pair of blocks, if its block has a partner."""
    gap: int | None = None
    """Shared by the old and new steps that lie between the same two kept ones."""


_BLOCK_KEYS: tuple[Callable[[Block], Hashable], ...] = (
    lambda b: (b.name, tuple((step.text, step.after) for step in b.steps)),
    lambda b: (b.name, b.texts),
    lambda b: (b.peers, b.texts),
    lambda b: (b.name, b.texts[:1]),
    lambda b: (b.name, b.texts[-1:]),
    lambda b: b.name,
    lambda b: b.peers,
    lambda b: (b.peers == "local", b.texts),
)


def _start(operand: str) -> str:
    return operand.partition(":")[0].removesuffix("]")


# From the surest match to the loosest. None is no key.
_EDIT_KEYS: tuple[Callable[[_Loose], Hashable], ...] = (
    lambda each: (_start(each.step.reads), _start(each.step.writes)),
    lambda each: _start(each.step.writes) or None,
    lambda each: _start(each.step.reads) or None,
    lambda each: (each.gap, each.step.outline),
    lambda each: (each.gap, each.step.type),
)


def pair_up(old: Sequence[Record], new: Sequence[Record]) -> Pairing:
    """Steps that keep their order are paired first, and the rest by the chunks that they touch.

    Position alone never pairs two steps of different types: once one step is split in two, it
    would pair each later step with its neighbour. A wrong guess only words a change badly.
    """
    blocks, removed_blocks, added_blocks = match(_blocks(old), _blocks(new), _BLOCK_KEYS)
    kept, gone, came = _keep_in_order(blocks)
    gone += [_Loose(step) for block in removed_blocks for step in block.steps]
    came += [_Loose(step) for block in added_blocks for step in block.steps]

    same, gone, came = match(gone, came, [lambda each: (each.pair, each.step.text)])
    split, gone, came = _fusions(gone, came)
    fused, came, gone = _fusions(came, gone)
    edited = []
    for key in _EDIT_KEYS:
        found, gone, came = _match_within_blocks(gone, came, key)
        edited += [(was.step, now.step) for was, now in found]
    elsewhere, gone, came = match(gone, came, [lambda each: each.step.text])
    moved: list[tuple[Step, Step]] = []
    for was, now in (*same, *elsewhere):
        is_carried = was.pair is None and now.pair is None
        (kept if is_carried else moved).append((was.step, now.step))
    removed, added = ([e.step for e in side if e.pair is not None] for side in (gone, came))
    return Pairing(
        blocks, removed_blocks, added_blocks, kept, moved, edited, split, fused, removed, added
    )


def _blocks(records: Sequence[Record]) -> list[Block]:
    blocks: list[Block] = []
    steps = []
    for record in records:
        if "block" in record:
            blocks.append(Block(record["block"], []))
        elif "step" in record:
            steps.append((blocks[-1], record))
    ids = step_ids((block.name, record["step"]) for block, record in steps)
    for name, (block, record) in zip(ids, steps, strict=True):
        text, after = record["step"], tuple(record.get("after", ()))
        operation = _OPERATION.match(text)
        assert operation is not None  # every part of it is optional
        type_, reads, writes = operation.groups("")
        block.steps.append(Step(name, block.name, text, type_, reads, writes, after))
    return blocks


def _keep_in_order(
    blocks: Sequence[tuple[Block, Block]],
) -> tuple[list[tuple[Step, Step]], list[_Loose], list[_Loose]]:
    kept: list[tuple[Step, Step]] = []
    gone, came = [], []
    for pair, (old, new) in enumerate(blocks):
        for gap, (was, now) in enumerate(_stretches(old, new)):
            if [step.text for step in was] == [step.text for step in now]:
                kept += zip(was, now, strict=True)
            else:
                gone += [_Loose(step, pair, gap) for step in was]
                came += [_Loose(step, pair, gap) for step in now]
    return kept, gone, came


def _stretches(old: Block, new: Block) -> Iterator[tuple[list[Step], list[Step]]]:
    """Both blocks, cut into stretches that are equal or that stand in each other's place."""
    was, now = old.texts, new.texts
    matcher = SequenceMatcher(None, was, now, autojunk=len(now) > 1000)
    opcodes = [] if was == now else matcher.get_opcodes()
    edits = sum(max(b - a, d - c) for tag, a, b, c, d in opcodes if tag != "equal")
    # Where steps repeat, the matcher can take an edit in place for a removal and an insertion.
    differing = [a for a, b in zip(was, now, strict=False) if a != b]
    if len(was) == len(now) and len(differing) <= edits:
        return (([a], [b]) for a, b in zip(old.steps, new.steps, strict=True))
    return ((old.steps[a:b], new.steps[c:d]) for _, a, b, c, d in opcodes)


def _match_within_blocks(
    gone: list[_Loose], came: list[_Loose], key: Callable[[_Loose], Hashable]
) -> tuple[list[tuple[_Loose, _Loose]], list[_Loose], list[_Loose]]:
    def has_key(each: _Loose, _: _Loose) -> bool:
        return each.pair is not None and key(each) is not None

    return match(gone, came, [lambda each: (each.pair, key(each))], has_key)


def _fusions(
    wholes: list[_Loose], halves: list[_Loose]
) -> tuple[list[Fusion], list[_Loose], list[_Loose]]:
    """The fused steps whose receive and send are both among the halves; and what is left."""
    spare = group_by(halves, lambda each: (each.step.type, each.step.reads))
    found, unsplit = [], []
    for whole in wholes:
        step = whole.step
        receives = spare.get((_RECEIVE_IN.get(step.type, ""), step.reads), [])
        # `rrs` stores nothing, so its halves may pass the sum through any chunks.
        options = [
            (receive, send)
            for receive in receives
            if step.writes in ("", receive.step.writes)
            for send in spare.get(("s", receive.step.writes), [])
        ]
        if not options:
            unsplit.append(whole)
            continue
        receive, send = min(options, key=lambda both: [each.pair != whole.pair for each in both])
        receives.remove(receive)
        spare["s", send.step.reads].remove(send)
        found.append(Fusion(step, receive.step, send.step))
    left = {each for group in spare.values() for each in group}
    return found, unsplit, [each for each in halves if each in left]
