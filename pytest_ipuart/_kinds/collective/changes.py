"""What changed between two schedules. A change that many GPUs share is said once."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from ..._core.form import Change, Form, Record, field_changes, grouped
from ..._core.groups import group_by, match
from ..._core.wording import count, excerpt, listing, runs
from .canonical import NEVER_RAISED, step_ids

_SUBJECTS = {
    "collective.header": "the header",
    "collective.connections": "connections",
    "collective.steps": "steps",
    "collective.waits": "waits",
    "collective.buffers": "buffer sizes",
}
NAMES = tuple(_SUBJECTS)
_OPERAND = re.compile(r"\[(-?\d+)(?::(-?\d+))?\]")


class _Step(NamedTuple):
    id: str
    text: str
    after: tuple[str, ...]


class _Block(NamedTuple):
    name: str
    steps: list[_Step]

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(step.text for step in self.steps)

    @property
    def peers(self) -> str:
        return self.name.partition(" chan")[0]


class _Edit(NamedTuple):
    change: str
    gist: str
    """The edit without what differs from one GPU to the next."""
    detail: str = ""


def changes(old: Form, new: Form) -> Iterator[Change]:
    before, after = _by_gpu(old), _by_gpu(new)
    edits = [
        (gpu, edit)
        for gpu in sorted(before.keys() & after.keys())
        if before[gpu] != after[gpu]
        for edit in _gpu_edits(before[gpu], after[gpu])
    ]
    for verb, gpus in (
        ("removed", before.keys() - after.keys()),
        ("added", after.keys() - before.keys()),
    ):
        edits += [(gpu, _Edit("collective.connections", f"GPU {verb}")) for gpu in gpus]
    lines: dict[str, list[str]] = {name: [] for name in NAMES}
    lines["collective.header"] = field_changes(old.sections["header"][0], new.sections["header"][0])
    alike = group_by(edits, lambda pair: (pair[1].change, pair[1].gist))
    for (name, _), group in sorted(alike.items(), key=lambda item: -len(item[1])):
        lines[name].append(_say_once(group))
    for name, subject in _SUBJECTS.items():
        yield from grouped(name, f"{subject} changed in {len(lines[name])} ways", lines[name])


def _say_once(group: Sequence[tuple[int, _Edit]]) -> str:
    gpu, edit = group[0]
    gpus = {gpu for gpu, _ in group}
    where = f"gpu {gpu}" if len(gpus) == 1 else f"{len(gpus)} GPUs ({runs(gpus)})"
    times = f", {len(group):,} times" if len(group) > len(gpus) else ""
    example = f"; on gpu {gpu}, " if len(group) > 1 else "; "
    detail = example + excerpt(edit.detail, 240) if edit.detail else ""
    return f"{where}: {excerpt(edit.gist)}{times}{detail}"


def _by_gpu(form: Form) -> dict[int, list[Record]]:
    gpus: dict[int, list[Record]] = {}
    current: list[Record] = []
    for record in form.sections["program"]:
        if "gpu" in record:
            current = gpus.setdefault(record["gpu"], [])
        current.append(record)
    return gpus


def _blocks(records: Sequence[Record]) -> list[_Block]:
    blocks: list[_Block] = []
    steps = []
    for record in records:
        if "block" in record:
            blocks.append(_Block(record["block"], []))
        elif "step" in record:
            steps.append((blocks[-1], record))
    ids = step_ids((block.name, record["step"]) for block, record in steps)
    for name, (block, record) in zip(ids, steps, strict=True):
        block.steps.append(_Step(name, record["step"], tuple(record.get("after", ()))))
    return blocks


def _gpu_edits(old: Sequence[Record], new: Sequence[Record]) -> Iterator[_Edit]:
    for difference in field_changes(old[0], new[0]):
        yield _Edit("collective.buffers", f"chunks of {difference}")
    keys = (
        lambda b: (b.name, tuple((step.text, step.after) for step in b.steps)),
        lambda b: (b.name, b.texts),
        lambda b: (b.peers, b.texts),
        lambda b: (b.name, b.texts[:1]),
        lambda b: (b.name, b.texts[-1:]),
        lambda b: b.name,
        lambda b: b.peers,
        lambda b: (b.peers == "local", b.texts),
    )
    pairs, removed, added = match(_blocks(old), _blocks(new), keys)
    for verb, blocks in (("removed", removed), ("added", added)):
        for block in blocks:
            name = "collective.steps" if block.peers == "local" else "collective.connections"
            yield _Edit(
                name,
                f"thread block {verb}",
                f"{block.name}, with {count(len(block.steps), 'step')}",
            )
    partners: list[tuple[_Step, _Step]] = []
    for before, after in pairs:
        if before.name != after.name:
            what = "channel" if before.peers == after.peers else "peer"
            yield _Edit(
                "collective.connections",
                f"{what} changed",
                f"'{before.name}' is now '{after.name}'",
            )
        for was, now in _align(before, after):
            if was and now:
                partners.append((was, now))
            if not (was and now and was.text == now.text):
                yield _step_edit(after.name, was, now)
    yield from _wait_edits(partners)


def _align(old: _Block, new: _Block) -> Iterator[tuple[_Step | None, _Step | None]]:
    was, now = old.texts, new.texts
    matcher = SequenceMatcher(None, was, now, autojunk=len(now) > 1000)
    opcodes = [] if was == now else matcher.get_opcodes()
    edits = sum(max(b - a, d - c) for tag, a, b, c, d in opcodes if tag != "equal")
    # Where steps repeat, the matcher can take an edit in place for a removal and an insertion.
    differing = [a for a, b in zip(was, now, strict=False) if a != b]
    if len(was) == len(now) and len(differing) <= edits:
        return zip(old.steps, new.steps, strict=True)
    return (
        pair for _, a, b, c, d in opcodes for pair in zip_longest(old.steps[a:b], new.steps[c:d])
    )


def _step_edit(block: str, old: _Step | None, new: _Step | None) -> _Edit:
    if old and new:
        was, now = _outline(old.text), _outline(new.text)
        gist = f"step '{now}' has other offsets" if was == now else f"step '{was}' became '{now}'"
        return _Edit(
            "collective.steps", gist, f"in block '{block}': '{old.text}' is now '{new.text}'"
        )
    text = next(step.text for step in (old, new) if step)
    gist = f"step '{_outline(text)}' {'added' if new else 'removed'}"
    return _Edit("collective.steps", gist, f"in block '{block}': '{text}'")


def _outline(text: str) -> str:
    """``rrc i[2:4] -> o[6:8]`` as ``rrc i -> o, cnt 2``."""
    operand = _OPERAND.search(text)
    number = int(operand[2]) - int(operand[1]) if operand and operand[2] else 1
    return _OPERAND.sub("", text) + (f", cnt {number}" if number != 1 else "")


def _wait_edits(partners: Sequence[tuple[_Step, _Step]]) -> Iterator[_Edit]:
    became = {old.id: new.id for old, new in partners} | {NEVER_RAISED: NEVER_RAISED}
    for old, new in partners:
        lost = [f"'{target}'" for target in old.after if became.get(target) not in new.after]
        kept = {became.get(target) for target in old.after}
        gained = [f"'{target}'" for target in new.after if target not in kept]
        phrases = [
            f"{verb} {listing(ids, 2)}"
            for verb, ids in (("no longer waits for", lost), ("now waits for", gained))
            if ids
        ]
        if phrases:
            verb = "changed" if lost and gained else "removed" if lost else "added"
            gist = f"wait {verb} before '{_outline(new.text)}'"
            yield _Edit("collective.waits", gist, f"'{new.id}' {' and '.join(phrases)}")
