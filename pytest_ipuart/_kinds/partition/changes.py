"""What changed between two partitions, compilation by compilation."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any

from ..._core.changes import Change, Edit, Scale, field_edits, grouped, single
from ..._core.facts import Effect
from ..._core.form import Form
from ..._core.groups import group_by, match
from ..._core.wording import count, excerpt
from . import explain
from .canonical import Operator, Recorded
from .model import CPU_OPS, OFFLOAD, SUBGRAPHS
from .operators import is_follower
from .pairing import Numbered, model_of, pair_up
from .providers import provider
from .records import DOCUMENT

NAMES = (
    "partition.fatals", "partition.failures", "partition.offload", "partition.to_cpu",
    "partition.compilations", "partition.subgraphs", "partition.target", "partition.model",
    "partition.from_cpu", "partition.reason", "partition.log",
)  # fmt: skip
_FIELDS = {
    "partition.offload": ("devices", "providers", "claimed"),
    "partition.subgraphs": ("subgraphs", "device_subgraphs", "compiled_subgraphs"),
    "partition.target": ("target",),
    "partition.model": ("graph", "inputs", "outputs", "xir_ops"),
    "partition.log": ("ending", "listing", "unrecognized"),
}
# These mostly follow from the fields above, and so are told only where none of those changed.
_FOLLOWING = {
    "partition.offload": ("accelerator_ops", "offload"),
    "partition.subgraphs": ("running_subgraphs",),
}
_NOUNS = {"device_subgraphs": "subgraphs", "claimed": "claimed nodes"}


def changes(old: Form, new: Form) -> list[Change]:
    pairs, removed, added = pair_up(old, new)
    edits = [Edit(f"{each.title} is gone", "suspect", (model_of(each.run),)) for each in removed]
    edits += [Edit(f"{each.title} is new") for each in added]
    new_order = [after.number for _, after in pairs]
    if new_order != sorted(new_order):
        edits.append(Edit("the compilations come in another order", subjects=("order",)))
    found = grouped("partition.compilations", "the log holds other compilations", edits)
    has_several = len(pairs) + max(len(removed), len(added)) > 1
    for before, after in pairs:
        figures = (before.run.figures, after.run.figures)
        found += [
            _within(after, change, is_named=has_several)._replace(facts=figures)
            for change in _compilation_changes(before.run, after.run)
        ]
    return sorted(found, key=lambda change: NAMES.index(change.change))


def _within(compilation: Numbered, change: Change, *, is_named: bool) -> Change:
    part = compilation.title if is_named else ""
    prefix = f"{part}: " if part else ""
    edits = tuple(
        edit._replace(
            text=prefix + edit.text,
            subjects=tuple((compilation.number, subject) for subject in edit.subjects),
        )
        for edit in change.edits
    )
    return change._replace(message=prefix + change.message, part=part, edits=edits)


def _compilation_changes(old: Recorded, new: Recorded) -> Iterator[Change]:
    was, now = (Counter[str](run.head.get("fatals", ())) for run in (old, new))
    sorts: tuple[tuple[str, Effect, Counter[str]], ...] = (
        ("new fatal", "suspect", now - was),
        ("fatal not reached", "neutral", was - now)
        if new.figures["truncated"]
        else ("fatal gone", "better", was - now),
    )
    edits = [
        Edit(f"{verb}: {'; '.join(explain.fatal(text)[:2])}", effect, (text,))
        for verb, effect, fatals in sorts
        for text in fatals.elements()
    ]
    headline = f"{count(len(edits), 'fatal')} changed"
    yield from grouped("partition.fatals", headline, edits, Scale("fatal"))
    yield from _failure_changes(old, new)
    before, after = (run.head.get("source") for run in (old, new))
    if is_from_elsewhere := before and after and before != after:
        text = f"read from a {after}, and before from a {before}; each counts in its own way"
        yield single("partition.log", Edit(text, subjects=("source",)))
    for name, fields in _FIELDS.items():
        if differing := _edits(old, new, fields) or _edits(old, new, _FOLLOWING.get(name, ())):
            text = ", ".join(edit.text for edit in differing)
            subjects = tuple(subject for edit in differing for subject in edit.subjects)
            effect = "neutral" if is_from_elsewhere else _effect(name, old, new)
            yield single(name, Edit(text, effect, subjects))
    yield from _operator_changes(old, new)


def _edits(old: Recorded, new: Recorded, fields: Sequence[str]) -> list[Edit]:
    return list(field_edits(*_flattened([{**r.head, **r.figures} for r in (old, new)], fields)))


def _failure_changes(old: Recorded, new: Recorded) -> list[Change]:
    was, now = (set(run.head.get("failures", ())) for run in (old, new))
    edits = [Edit(f"{excerpt(name)} now fails", "suspect", (name,)) for name in sorted(now - was)]
    edits += [
        Edit(f"{excerpt(name)} no longer fails", "better", (name,)) for name in sorted(was - now)
    ]
    return grouped("partition.failures", "other providers fail", edits, Scale("provider"))


def _effect(name: str, old: Recorded, new: Recorded) -> Effect:
    """Judge a change to fields by the first of its facts that got better or worse."""
    if new.figures["truncated"]:
        return "suspect" if name == "partition.log" and not old.figures["truncated"] else "neutral"
    facts = {"partition.offload": (OFFLOAD, CPU_OPS), "partition.subgraphs": (SUBGRAPHS,)}
    was, now = old.figures, new.figures
    effects = (
        f.effect(was[f.name], now[f.name], (f.rest(was), f.rest(now))) for f in facts.get(name, ())
    )
    return next((effect for effect in effects if effect != "neutral"), "neutral")


def _operator_changes(old: Recorded, new: Recorded) -> Iterator[Change]:
    gone, came = old.fallbacks - new.fallbacks, new.fallbacks - old.fallbacks
    _, gone_for_good, new_to_cpu = match(list(gone.elements()), list(came.elements()), [_meaning])
    restated, back, lost = match(gone_for_good, new_to_cpu, [_whole_identity, _identity])
    listing = new.head.get("listing")
    # A log that names fewer operators has not always offloaded more.
    was_blind, is_blind = map(_is_blind, (old, new))
    is_refusal = "refusals" in (old.head.get("listing"), new.head.get("listing"))
    place = explain.place("refusals" if is_refusal else None)
    went, returned = (
        (f"now {place}", f"no longer {place}")
        if is_refusal or listing == DOCUMENT
        else ("went to the CPU", "came back from the CPU")
    )
    scale = Scale(unit="operator", whole=old.fallbacks.total())
    if _names_operators(old):
        yield from _moves("partition.to_cpu", went, lost, listing, "worse", scale)
    else:
        yield from _moves("partition.log", f"{place} now named", lost, listing)
    if (is_blind and not was_blind) or new.figures["truncated"]:
        yield from _moves("partition.log", f"{place} no longer named", back, listing)
    else:
        yield from _moves("partition.from_cpu", returned, back, listing, "better", scale)
    edits = []
    for (was, now), pairs in group_by(restated, lambda p: tuple(op.reason for op in p)).items():
        operators = [op for op, _ in pairs]
        text = f"{_types(operators)}: '{excerpt(was)}' is now '{excerpt(now)}'"
        if listing == DOCUMENT:
            text += f"; such as {_examples([op for _, op in pairs], listing)}"
        edits.append(Edit(text, subjects=tuple(map(_identity, operators))))
    headline = f"the reason changed for {count(len(restated), 'operator')}"
    yield from grouped("partition.reason", headline, edits)


def _is_blind(run: Recorded) -> bool:
    is_whole = run.head.get("listing") in ("record", "profile", DOCUMENT)
    return not is_whole and (run.figures["accelerator_ops"] == 0 or not _names_operators(run))


def _names_operators(run: Recorded) -> bool:
    return "listing" in run.head or ("source" in run.head and run.figures["cpu_ops"] == 0)


def _identity(operator: Operator) -> Hashable:
    return operator.type, operator.name


def _whole_identity(operator: Operator) -> Hashable:
    return operator.type, operator.name, operator.whole_name


def _meaning(operator: Operator) -> Hashable:
    return operator.type, operator.name, operator.reason


def _examples(operators: Sequence[Operator], listing: str | None) -> str:
    named = operators if listing == DOCUMENT else operators[:1]
    return explain.examples([operator.whole_name or operator.name for operator in named])


def _flattened(sides: Sequence[Mapping[str, Any]], fields: Sequence[str]) -> list[dict[str, Any]]:
    flat: list[dict[str, Any]] = [{}, {}]
    for field in fields:
        values = [side.get(field) for side in sides]
        tables = [value for value in values if isinstance(value, dict)]
        noun = _NOUNS.get(field, "operators" if sides[-1].get("listing") == DOCUMENT else "nodes")
        for target, value in zip(flat, values, strict=True):
            if not tables:
                target[field] = value
            for device in sorted({device for table in tables for device in table}):
                # Unlike a fact, a placement counts the copies to and from an accelerator.
                has_copies = field == "providers" and not provider(device).is_cpu
                key = f"{noun}{' and copies' * has_copies} on {device}"
                target[key] = None if value is None else value.get(device, 0)
    return flat


def _types(operators: Sequence[Operator]) -> str:
    return explain.tally(Counter(operator.type for operator in operators))


def _moves(
    name: str,
    verb: str,
    operators: Sequence[Operator],
    listing: str | None,
    effect: Effect = "neutral",
    scale: Scale | None = None,
) -> Iterator[Change]:
    if not operators:
        return
    followers = [operator for operator in operators if is_follower(operator.type, listing)]
    leaders = (operator for operator in operators if not is_follower(operator.type, listing))
    groups = group_by(leaders, lambda operator: operator.reason)
    told = []
    for reason, group in sorted(groups.items(), key=lambda item: -len(item[1])):
        why, example = excerpt(reason, 200) or "no reason is given", _examples(group, listing)
        told.append((f"{_types(group)}: {why}; such as {example}", group))
    if followers:
        told.append((f"constants and conversions: {_types(followers)}", followers))
    sign = -1 if effect == "better" else 1
    edits = tuple(
        Edit(f"{verb}: {line}", effect, tuple(map(_identity, group)), sign * len(group))
        for line, group in told
    )
    separator = " " if len(told) == 1 else "\n"
    headline = f"{count(len(operators), 'operator')} {verb}:"
    message = separator.join([headline, *(line for line, _ in told)])
    yield Change(name, message, edits=edits, scale=scale or Scale())
