"""What changed in the thread blocks of a plan, GPU by GPU."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter

from ...._core.changes import by_cost
from ...._core.facts import Effect
from ...._core.form import Form
from ...._core.wording import count
from ..edits import OnGpu
from .pairing import Alignment, Block, Pairing, Step, blocks_by_gpu, pair_up

# For those that can be had with less: how much each orders.
_STRENGTH = {
    "rlxsignal": 1, "rlxwait": 1, "nop": 1, "pws": 1,
    "signal": 2, "wait": 2, "barrier": 2, "pwsf": 2,
}  # fmt: skip


def edits(old: Form, new: Form) -> Iterator[tuple[int, OnGpu]]:
    before, after = blocks_by_gpu(old), blocks_by_gpu(new)
    pairings = {
        gpu: pair_up(before[gpu], after[gpu]) for gpu in sorted(before.keys() & after.keys())
    }
    renamed = _renamed(each for pairing in pairings.values() for each in pairing.alignments)
    for gpu, pairing in pairings.items():
        yield from ((gpu, edit) for edit in _block_edits(pairing))
        for alignment in pairing.alignments:
            yield from ((gpu, edit) for edit in _step_edits(alignment))
            yield from ((gpu, edit) for edit in _sharing_edits(alignment, renamed))


def _block_edits(pairing: Pairing) -> Iterator[OnGpu]:
    for verb, blocks in (("removed", pairing.removed_blocks), ("added", pairing.added_blocks)):
        for block in blocks:
            first = f", such as '{block.moves[0]}'" if block.moves else ""
            detail = f"{block.label or 'it'} has {count(len(block.steps), 'operation')}{first}"
            loses_syncs = verb == "removed" and not block.moves and bool(block.steps)
            effect: Effect = "suspect" if loses_syncs else "neutral"
            subjects = ((verb, block.texts),)
            yield OnGpu("collective.steps", f"thread block {verb}", detail, subjects, effect)


def _step_edits(alignment: Alignment) -> Iterator[OnGpu]:
    old, new = alignment.old, alignment.new
    first_move = new.moves[:1]

    def edit(step: Step, verb: str, detail: str, *, is_weaker: bool, steps: int = 0) -> OnGpu:
        is_about_order = step.is_sync or is_weaker
        effect: Effect = "neutral" if is_about_order else by_cost(steps)
        place = (step.label if steps >= 0 else new.label) or "a block"
        return OnGpu(
            "collective.waits" if is_about_order else "collective.steps",
            gist=f"'{step.name}' {verb}",
            detail=f"in {place}: {detail}",
            subjects=((first_move, step.text),),
            effect="suspect" if is_weaker else effect,
            amount=steps,
        )

    for i, j in alignment.edited:
        was, now = old.steps[i], new.steps[j]
        verb = "changed" if was.name == now.name else f"replaced '{was.name}'"
        is_weaker = _STRENGTH.get(now.name, 0) < _STRENGTH.get(was.name, 0)
        is_weaker |= was.is_sync and was.name == now.name and not set(was.uses) < set(now.uses)
        yield edit(now, verb, f"'{was.text}' is now '{now.text}'", is_weaker=is_weaker)
    syncs = [both for both in alignment.kept if old.steps[both[0]].is_sync]
    for i, j in alignment.moved:
        # Steps that pass a sync have lost it on one side, whichever of them is said to have moved.
        has_passed = bisect(syncs, i, key=itemgetter(0)) != bisect(syncs, j, key=itemgetter(1))
        is_weaker = has_passed or old.steps[i].is_sync
        yield edit(new.steps[j], "moved", _among(new, j), is_weaker=is_weaker)
    for i in alignment.removed:
        step = old.steps[i]
        is_weaker = step.is_sync or step.name in _STRENGTH
        yield edit(step, "removed", _among(old, i), is_weaker=is_weaker, steps=-1)
    for j in alignment.added:
        yield edit(new.steps[j], "added", _among(new, j), is_weaker=False, steps=+1)


def _among(block: Block, at: int) -> str:
    step = block.steps[at]
    whole = f"'{step.text}', " if step.text != step.name else ""
    after = f"after '{block.steps[at - 1].text}'" if at else "at its start"
    before = f" and before '{block.steps[at + 1].text}'" if at + 1 < len(block.steps) else ""
    return whole + after + before


def _same_steps(alignment: Alignment) -> Iterator[tuple[Step, Step]]:
    for i, j in (*alignment.kept, *alignment.moved):
        yield alignment.old.steps[i], alignment.new.steps[j]


def _renamed(alignments: Iterable[Alignment]) -> dict[str, str]:
    """Numbers are given at first use, so any edit can shift them. Most uses show what is what."""
    votes = Counter(
        pair
        for alignment in alignments
        for was, now in _same_steps(alignment)
        for pair in zip(was.uses, now.uses, strict=False)
    )
    renamed: dict[str, str] = {}
    taken = set()
    for (old, new), _ in votes.most_common():
        if old not in renamed and new not in taken:
            renamed[old] = new
            taken.add(new)
    return renamed


def _sharing_edits(alignment: Alignment, renamed: Mapping[str, str]) -> Iterator[OnGpu]:
    first_move = alignment.new.moves[:1]
    for was, now in _same_steps(alignment):
        pairs = zip(was.uses, now.uses, strict=False)
        if other := next((new for old, new in pairs if renamed.get(old) != new), None):
            sort = other.partition(" of ")[0] if " of " in other else "channel"
            yield OnGpu(
                "collective.connections" if sort == "channel" else "collective.waits",
                gist=f"'{now.name}' uses another {sort}",
                detail=f"in {now.label or 'a block'}: '{now.text}' is now on {other}",
                subjects=((first_move, now.text),),
                effect="suspect",
            )
