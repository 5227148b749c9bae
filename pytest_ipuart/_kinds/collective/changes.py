"""What changed between two schedules. A change that many GPUs share is said once."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from ..._core.changes import Change, Edit, Scale, by_cost, field_edits, grouped
from ..._core.facts import RISKIEST_FIRST, Effect
from ..._core.form import Form, Record
from ..._core.groups import group_by
from ..._core.wording import count, excerpt, listing, runs
from .canonical import NEVER_RAISED
from .pairing import Pairing, Step, pair_up

_HEADLINES = {
    "collective.header": "the header",
    "collective.connections": "connections",
    "collective.steps": "steps",
    "collective.waits": "waits",
    "collective.buffers": "buffer sizes",
}
NAMES = tuple(_HEADLINES)


class _OnGpu(NamedTuple):
    change: str
    gist: str
    """The edit without what differs from one GPU to the next."""
    detail: str = ""
    subjects: tuple[Hashable, ...] = ()
    effect: Effect = "neutral"
    amount: int = 0
    """How many more steps, or waits, there now are."""


def changes(old: Form, new: Form) -> Iterator[Change]:
    before, after = _by_gpu(old), _by_gpu(new)
    found = [
        (gpu, edit)
        for gpu in sorted(before.keys() & after.keys())
        if before[gpu] != after[gpu]
        for edit in _gpu_edits(before[gpu], after[gpu])
    ]
    for verb, gpus in (
        ("removed", before.keys() - after.keys()),
        ("added", after.keys() - before.keys()),
    ):
        found += [(gpu, _OnGpu("collective.connections", f"GPU {verb}")) for gpu in gpus]
    edits: dict[str, list[Edit]] = {name: [] for name in NAMES}
    edits["collective.header"] += field_edits(old.sections["header"][0], new.sections["header"][0])
    alike = group_by(found, lambda pair: (pair[1].change, pair[1].gist))
    for (name, _), group in sorted(alike.items(), key=lambda item: -len(item[1])):
        edits[name].append(_say_once(group))
    of_steps = Scale(unit="step", whole=sum("step" in record for record in old.sections["program"]))
    for name, what in _HEADLINES.items():
        edits[name].sort(key=lambda edit: RISKIEST_FIRST.index(edit.effect))
        scale = Scale(unit="wait") if name == "collective.waits" else of_steps
        yield from grouped(name, f"{what} changed in {len(edits[name])} ways", edits[name], scale)


def _say_once(group: Sequence[tuple[int, _OnGpu]]) -> Edit:
    gpu, edit = group[0]
    gpus = {gpu for gpu, _ in group}
    where = f"gpu {gpu}" if len(gpus) == 1 else f"{len(gpus)} GPUs ({runs(gpus)})"
    times = f", {len(group):,} times" if len(group) > len(gpus) else ""
    example = f"; on gpu {gpu}, " if len(group) > 1 else "; "
    detail = example + excerpt(edit.detail, 240) if edit.detail else ""
    return Edit(
        f"{where}: {excerpt(edit.gist)}{times}{detail}",
        edit.effect,
        subjects=tuple((gpu, subject) for gpu, each in group for subject in each.subjects),
        amount=sum(each.amount for _, each in group) or None,
    )


def _by_gpu(form: Form) -> dict[int, list[Record]]:
    gpus: dict[int, list[Record]] = {}
    current: list[Record] = []
    for record in form.sections["program"]:
        if "gpu" in record:
            current = gpus.setdefault(record["gpu"], [])
        current.append(record)
    return gpus


def _gpu_edits(old: Sequence[Record], new: Sequence[Record]) -> Iterator[_OnGpu]:
    (old_sizes, *_), (new_sizes, *_) = old, new
    for edit in field_edits(old_sizes, new_sizes):
        growth = new_sizes["scratch"] - old_sizes["scratch"] if "scratch" in edit.subjects else 0
        gist = f"chunks of {edit.text}"
        yield _OnGpu("collective.buffers", gist, "", edit.subjects, by_cost(growth))
    pairing = pair_up(old, new)
    yield from _block_edits(pairing)
    yield from _step_edits(pairing)
    yield from _wait_edits(pairing)


def _block_edits(pairing: Pairing) -> Iterator[_OnGpu]:
    for verb, blocks in (("removed", pairing.removed_blocks), ("added", pairing.added_blocks)):
        for block in blocks:
            name = "collective.steps" if block.peers == "local" else "collective.connections"
            detail = f"{block.name}, with {count(len(block.steps), 'step')}"
            subjects = (block.name, *_all_of(*block.steps))
            yield _OnGpu(name, f"thread block {verb}", detail, subjects)
    for old, new in pairing.blocks:
        if old.name != new.name:
            gist = f"{'channel' if old.peers == new.peers else 'peer'} changed"
            detail = f"'{old.name}' is now '{new.name}'"
            yield _OnGpu("collective.connections", gist, detail, (new.name,))


def _step_edits(pairing: Pairing) -> Iterator[_OnGpu]:
    def edit(
        gist: str, at: Step, detail: str, subjects: Sequence[Hashable], steps: int = 0
    ) -> _OnGpu:
        detail = f"in block '{at.block}': {detail}"
        return _OnGpu("collective.steps", gist, detail, tuple(subjects), by_cost(steps), steps)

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
    """As subjects: the steps, and what they wait for."""
    return [subject for step in steps for subject in (step.id, ("waits", step.id))]


def _wait_edits(pairing: Pairing) -> Iterator[_OnGpu]:
    """A fused step and its halves count as one, whichever of the halves waits or is awaited."""
    versions: list[tuple[Sequence[Step], Sequence[Step]]] = [
        ((old,), (new,)) for old, new in (*pairing.kept, *pairing.moved, *pairing.edited)
    ]
    versions += [((whole,), halves) for whole, *halves in pairing.split]
    versions += [(halves, (whole,)) for whole, *halves in pairing.fused]
    old_number, new_number = (
        {NEVER_RAISED: -1} | {step.id: n for n, both in enumerate(versions) for step in both[side]}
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
            yield _wait_edit(news[0], lost, gained)


def _wait_edit(step: Step, lost: Sequence[str], gained: Sequence[str]) -> _OnGpu:
    phrases = [
        f"{verb} {listing(list(map(repr, targets)), 2)}"
        for verb, targets in (("no longer waits for", lost), ("now waits for", gained))
        if targets
    ]
    verb = "changed" if lost and gained else "removed" if lost else "added"
    return _OnGpu(
        "collective.waits",
        gist=f"wait {verb} before '{step.outline}'",
        detail=f"'{step.id}' {' and '.join(phrases)}",
        subjects=(("waits", step.id),),
        effect="suspect" if lost or NEVER_RAISED in gained else "neutral",
        amount=-len(lost) or len(gained),
    )
