"""What changed in the thread blocks of a schedule, GPU by GPU."""

from collections.abc import Hashable, Iterator, Sequence

from ...._core.changes import by_cost
from ...._core.facts import Effect
from ...._core.form import Form, Record
from ...._core.wording import count, listing
from ..edits import OnGpu, records_by_gpu
from .canonical import NEVER_RAISED
from .ordering import Ordering
from .pairing import Pairing, Step, pair_up
from .program import NEVER


def edits(old: Form, new: Form) -> Iterator[tuple[int, OnGpu]]:
    before, after = records_by_gpu(old), records_by_gpu(new)
    for gpu in sorted(before.keys() & after.keys()):
        if before[gpu] != after[gpu]:
            yield from ((gpu, edit) for edit in _gpu_edits(before[gpu], after[gpu]))


def _gpu_edits(old: Sequence[Record], new: Sequence[Record]) -> Iterator[OnGpu]:
    pairing = pair_up(old, new)
    yield from _block_edits(pairing)
    yield from _step_edits(pairing)
    yield from _wait_edits(pairing)


def _block_edits(pairing: Pairing) -> Iterator[OnGpu]:
    for verb, blocks in (("removed", pairing.removed_blocks), ("added", pairing.added_blocks)):
        for block in blocks:
            name = "collective.steps" if block.peers == "local" else "collective.connections"
            detail = f"{block.name}, with {count(len(block.steps), 'step')}"
            subjects = (block.name, *_all_of(*block.steps))
            yield OnGpu(name, f"thread block {verb}", detail, subjects)
    for old, new in pairing.blocks:
        if old.name != new.name:
            gist = f"{'channel' if old.peers == new.peers else 'peer'} changed"
            detail = f"'{old.name}' is now '{new.name}'"
            yield OnGpu("collective.connections", gist, detail, (new.name,))


def _step_edits(pairing: Pairing) -> Iterator[OnGpu]:
    def edit(
        gist: str, at: Step, detail: str, subjects: Sequence[Hashable], steps: int = 0
    ) -> OnGpu:
        detail = f"in block '{at.block}': {detail}"
        return OnGpu("collective.steps", gist, detail, tuple(subjects), by_cost(steps), steps)

    for whole, receive, send in pairing.split:
        gist = (
            f"fused step '{whole.outline}' was split into '{receive.outline}' and '{send.outline}'"
        )
        detail = f"'{whole.text}' is now '{receive.text}' and '{send.text}'"
        yield edit(gist, receive, detail, [receive.id, send.id], +1)
    for whole, receive, send in pairing.fused:
        gist = f"steps '{receive.outline}' and '{send.outline}' were fused into '{whole.outline}'"
        detail = f"'{receive.text}' and '{send.text}' are now '{whole.text}'"
        yield edit(gist, whole, detail, [whole.id], -1)
    for old, new in pairing.edited:
        how = "has other offsets" if old.outline == new.outline else f"became '{new.outline}'"
        yield edit(
            f"step '{old.outline}' {how}", new, f"'{old.text}' is now '{new.text}'", [new.id]
        )
    for old, new in pairing.moved:
        origin = "" if old.block == new.block else f", from block '{old.block}'"
        yield edit(f"step '{new.outline}' moved", new, f"'{new.text}'{origin}", [new.id])
    for old in pairing.removed:
        yield edit(f"step '{old.outline}' removed", old, f"'{old.text}'", [("gone", old.text)], -1)
    for new in pairing.added:
        yield edit(f"step '{new.outline}' added", new, f"'{new.text}'", _all_of(new), +1)


def _all_of(*steps: Step) -> list[Hashable]:
    """List the subjects that stand for these steps, and for what they wait for."""
    return [subject for step in steps for subject in (step.id, ("waits", step.id))]


def _wait_edits(pairing: Pairing) -> Iterator[OnGpu]:
    """Compare the waits of each step that is on both sides.

    A fused step and its halves count as one, whichever of the halves waits or is awaited. A wait
    that is gone is suspect if the awaited step is still there, and nothing else puts it first.
    """
    ordering = Ordering([*(new for _, new in pairing.blocks), *pairing.added_blocks])
    versions: list[tuple[Sequence[Step], Sequence[Step]]] = [
        ((old,), (new,)) for old, new in (*pairing.kept, *pairing.moved, *pairing.edited)
    ]
    versions += [((whole,), halves) for whole, *halves in pairing.split]
    versions += [(halves, (whole,)) for whole, *halves in pairing.fused]
    old_number, new_number = (
        {NEVER_RAISED: NEVER}
        | {step.id: n for n, both in enumerate(versions) for step in both[side]}
        for side in (0, 1)
    )
    for number, (olds, news) in enumerate(versions):
        was, now = ([target for step in side for target in step.after] for side in (olds, news))
        # Halves in two blocks wait for each other, which is no more than the fused step did.
        itself = [number] if len(olds) != len(news) else []
        had = {*itself, *(old_number[target] for target in was if target in old_number)}
        has = {*itself, *(new_number[target] for target in now if target in new_number)}
        lost = [target for target in was if old_number.get(target) not in has]
        gained = [target for target in now if new_number.get(target) not in had]
        if lost or gained:
            awaited = [versions[n][1][0] for n in had - has if n != NEVER]
            is_suspect = NEVER in has - had or not ordering.puts_first(awaited, news[-1])
            yield _wait_edit(news[0], lost, gained, "suspect" if is_suspect else "neutral")


def _wait_edit(step: Step, lost: Sequence[str], gained: Sequence[str], effect: Effect) -> OnGpu:
    phrases = [
        f"{verb} {listing(list(map(repr, targets)), 2)}"
        for verb, targets in (("no longer waits for", lost), ("now waits for", gained))
        if targets
    ]
    verb = "changed" if lost and gained else "removed" if lost else "added"
    return OnGpu(
        "collective.waits",
        gist=f"wait {verb} before '{step.outline}'",
        detail=f"'{step.id}' {' and '.join(phrases)}",
        subjects=(("waits", step.id),),
        effect=effect,
        amount=len(gained) - len(lost),
    )
