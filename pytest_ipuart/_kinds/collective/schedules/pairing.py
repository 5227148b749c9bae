"""Which thread block and which step of one GPU's canonical form became which of another."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from ...._core.form import Record
from ...._core.groups import group_by, match, most_alike
from ..alignment import Mark, between, kept_in_order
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
    marks: list[Mark]
    """Each step's text, with the texts of the steps that it waits for and that wait for it."""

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
    gap: tuple[int, int] | None = None
    """Shared by the old and new steps that lie between the same two kept ones."""


_Key = Callable[[_Loose], Hashable]
_SAME_BLOCK: tuple[Callable[[Block], Hashable], ...] = (
    lambda b: (b.name, tuple(b.marks)),
    lambda b: (b.name, b.texts),
    lambda b: (b.peers, b.texts),
)
_LIKE_BLOCK: tuple[Callable[[Block], Hashable], ...] = (
    lambda b: (b.peers == "local", b.texts),
    lambda b: (b.name, tuple(_start(step.writes) for step in b.steps)),
    lambda b: (b.name, tuple(_start(step.reads) for step in b.steps)),
    lambda b: (b.name, tuple(step.outline for step in b.steps)),
)


def _start(operand: str) -> str:
    return operand.partition(":")[0].removesuffix("]")


# From the surest match to the loosest. None is no key.
_EDIT_KEYS: tuple[Callable[[Step], Hashable], ...] = (
    lambda step: (_start(step.reads), _start(step.writes)),
    lambda step: _start(step.writes) or None,
    lambda step: _start(step.reads) or None,
    lambda step: step.outline,
    lambda step: step.type,
)


def pair_up(old: Sequence[Record], new: Sequence[Record]) -> Pairing:
    """Pair the blocks, then the steps that keep their order in them, and then the other steps.

    A step counts as edited only if a like one stands in its place. Position alone never pairs two
    steps of different types: once one step is split in two, it would pair each later step with
    its neighbour.
    """
    blocks, removed_blocks, added_blocks = _pair_blocks(_blocks(old), _blocks(new))
    kept, gone, came = _keep_in_order(blocks)
    gone += [_Loose(step) for block in removed_blocks for step in block.steps]
    came += [_Loose(step) for block in added_blocks for step in block.steps]

    same, split, fused = [], [], []
    scopes: tuple[_Key, ...] = (lambda each: each.gap, lambda each: each.pair, lambda each: None)
    for scope in scopes:
        found, gone, came = match(gone, came, [lambda each: (each.pair, each.step.text)])
        same += found
        more, gone, came = _fusions(gone, came, scope)
        split += more
        more, came, gone = _fusions(came, gone, scope)
        fused += more
    edited = []
    for key in _EDIT_KEYS:
        found, gone, came = _match_in_place(gone, came, key)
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
            blocks.append(Block(record["block"], [], []))
        elif "step" in record:
            steps.append((blocks[-1], record["step"], tuple(record.get("after", ()))))
    ids = step_ids((block.name, text) for block, text, _ in steps)
    texts = {name: text for name, (_, text, _) in zip(ids, steps, strict=True)}
    waits = group_by(((t, text) for _, text, after in steps for t in after), lambda wait: wait[0])
    for name, (block, text, after) in zip(ids, steps, strict=True):
        operation = _OPERATION.match(text)
        assert operation is not None  # every part of it is optional
        type_, reads, writes = operation.groups("")
        block.steps.append(Step(name, block.name, text, type_, reads, writes, after))
        awaited = sorted(texts.get(target, target) for target in after)
        waiting = sorted(waiter for _, waiter in waits.get(name, ()))
        block.marks.append((text, (tuple(awaited), tuple(waiting))))
    return blocks


def _pair_blocks(
    old: list[Block], new: list[Block]
) -> tuple[list[tuple[Block, Block]], list[Block], list[Block]]:
    """Pair blocks by their steps, and the rest by their connections. A local block has none."""

    def traits(block: Block) -> Iterator[Hashable]:
        yield from ((block.peers, text) for text in block.texts)
        yield from [block.name] * (block.peers != "local")

    same, old, new = match(old, new, _SAME_BLOCK)
    alike, old, new = most_alike(old, new, traits)
    others, old, new = match(old, new, _LIKE_BLOCK)
    return same + alike + others, old, new


def _keep_in_order(
    blocks: Sequence[tuple[Block, Block]],
) -> tuple[list[tuple[Step, Step]], list[_Loose], list[_Loose]]:
    kept: list[tuple[Step, Step]] = []
    gone: list[_Loose] = []
    came: list[_Loose] = []
    for pair, (old, new) in enumerate(blocks):
        positions = kept_in_order(old.marks, new.marks)
        kept += [(old.steps[i], new.steps[j]) for i, j in positions]
        for side, (block, loose) in enumerate(((old, gone), (new, came))):
            others = between(len(block.steps), [both[side] for both in positions])
            loose += [_Loose(block.steps[at], pair, (pair, gap)) for at, gap in others]
    return kept, gone, came


def _match_in_place(
    gone: list[_Loose], came: list[_Loose], key: Callable[[Step], Hashable]
) -> tuple[list[tuple[_Loose, _Loose]], list[_Loose], list[_Loose]]:
    """Pair steps of one gap that share a key. Unless as many went as came, that is a guess."""

    def place(each: _Loose) -> Hashable:
        return each.gap, key(each.step)

    was, now = Counter(map(place, gone)), Counter(map(place, came))

    def is_sure(each: _Loose, _: _Loose) -> bool:
        return None not in (each.gap, key(each.step)) and was[place(each)] == now[place(each)]

    return match(gone, came, [place], is_sure)


def _fusions(
    wholes: list[_Loose], halves: list[_Loose], scope: _Key
) -> tuple[list[Fusion], list[_Loose], list[_Loose]]:
    """Find the fused steps that have both halves in their scope. Also return what is left."""
    spare: dict[Hashable, list[Step]] = {}
    for half in reversed(halves):
        # `rrs` stores nothing, so its halves may pass the sum through any chunks.
        for writes in {half.step.writes, ""}:
            key = scope(half), half.step.type, half.step.reads, writes
            spare.setdefault(key, []).append(half.step)
    found, unsplit, taken = [], [], set()
    for whole in wholes:
        step, where = whole.step, scope(whole)
        receives = spare.get((where, _RECEIVE_IN.get(step.type), step.reads, step.writes))
        while receives:
            receive = receives.pop()
            if receive.id not in taken and (sends := spare.get((where, "s", receive.writes, ""))):
                found.append(Fusion(step, receive, send := sends.pop()))
                taken |= {receive.id, send.id}
                break
        else:
            unsplit.append(whole)
    return found, unsplit, [each for each in halves if each.step.id not in taken]
