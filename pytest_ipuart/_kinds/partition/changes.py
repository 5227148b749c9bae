"""What changed between two logs, compilation by compilation."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from ..._core.form import Change, Form, field_changes, grouped
from ..._core.groups import group_by, match
from ..._core.wording import count, excerpt
from . import explain
from .canonical import Operator, Recorded, recorded
from .records import is_follower

NAMES = (
    "partition.fatals", "partition.offload", "partition.to_cpu", "partition.compilations",
    "partition.subgraphs", "partition.target", "partition.model", "partition.from_cpu",
    "partition.reason", "partition.log",
)  # fmt: skip
_FIELDS = {
    "partition.offload": ("devices", "providers"),
    "partition.subgraphs": ("subgraphs", "device_subgraphs", "compiled_subgraphs"),
    "partition.target": ("target",),
    "partition.model": ("graph", "inputs", "outputs", "xir_ops"),
    "partition.log": ("ending", "listing", "unrecognized"),
}


class _Numbered(NamedTuple):
    number: int
    run: Recorded


class _Detail(IntEnum):
    """How much a log says of a compilation."""

    MERE_LOAD = 0
    SUMMARY = 1
    COMPILER_RUN = 2


def changes(old: Form, new: Form) -> list[Change]:
    pairs, removed, added = _pair_up(old, new)
    lines = [
        f"compilation {each.number}{_of_graph(each.run)} {verb}"
        for verb, runs in (("is gone", removed), ("is new", added))
        for each in runs
    ]
    new_order = [after.number for _, after in pairs]
    if new_order != sorted(new_order):
        lines.append("the compilations come in another order")
    found = grouped("partition.compilations", "the log holds other compilations", lines)
    has_several = len(pairs) + max(len(removed), len(added)) > 1
    for before, after in pairs:
        prefix = f"compilation {after.number}{_of_graph(after.run)}: " if has_several else ""
        figures = (before.run.figures, after.run.figures)
        found += [
            change._replace(message=prefix + change.message, facts=figures)
            for change in _compilation_changes(before.run, after.run)
        ]
    return sorted(found, key=lambda change: NAMES.index(change.change))


def unfit_to_replace(old: Form, new: Form) -> str | None:
    """A cache hit logs almost nothing, and must not take the place of a full record."""

    def detail(run: Recorded) -> _Detail:
        return _detail(run.figures, run.head)

    if old.sections and new.sections:
        pairs, removed, _ = _pair_up(old, new)
        details = [(detail(before.run), detail(after.run)) for before, after in pairs]
        if all(detail(run) == _Detail.MERE_LOAD for run in recorded(new)):
            details += [(detail(gone.run), _Detail.MERE_LOAD) for gone in removed]
    else:  # a brief golden has only its facts to go by
        details = [(_detail(old.facts, {}), _detail(new.facts, {}))]
    if any(before > after for before, after in details):
        return (
            "this looks like a cache hit: the log lacks a compiler run that was recorded before; "
            f"{explain.NO_CACHE} and run again (if the log is meant to say less, delete its golden)"
        )
    return None


def _detail(facts: Mapping[str, Any], head: Mapping[str, Any]) -> _Detail:
    has_spoken = any(key in head for key in ("listing", "ending", "fatals"))
    # With nothing on the accelerator there is no cache to hit: that is a regression.
    if has_spoken or facts.get("cpu_by_type") is not None or facts.get("accelerator_ops") == 0:
        return _Detail.COMPILER_RUN
    if facts.get("unit") is not None or facts.get("subgraphs") is not None:
        return _Detail.SUMMARY
    return _Detail.MERE_LOAD


def _pair_up(
    old: Form, new: Form
) -> tuple[list[tuple[_Numbered, _Numbered]], list[_Numbered], list[_Numbered]]:
    def model(run: Recorded) -> str:
        return repr([run.head.get(key) for key in ("inputs", "outputs")])

    before, after = (
        [_Numbered(number, run) for number, run in enumerate(recorded(form), 1)]
        for form in (old, new)
    )
    keys: list[Callable[[_Numbered], Hashable]] = [
        lambda each: repr(each.run),
        lambda each: (model(each.run), each.run.head.get("graph"), each.run.figures["target"]),
        lambda each: model(each.run),
        lambda each: None,
    ]
    if len(before) == len(after):  # otherwise a position says nothing
        keys.insert(0, lambda each: (each.number, repr(each.run)))
    pairs, removed, added = match(before, after, keys)
    return sorted(pairs, key=lambda pair: pair[0].number), removed, added


def _of_graph(run: Recorded) -> str:
    return f" ({excerpt(run.head['graph'], 40)})" if "graph" in run.head else ""


def _compilation_changes(old: Recorded, new: Recorded) -> Iterator[Change]:
    was, now = (Counter[str](run.head.get("fatals", ())) for run in (old, new))
    lines = [
        f"{verb}: {'; '.join(explain.fatal(text)[:2])}"
        for verb, fatals in (("new fatal", now - was), ("fatal gone", was - now))
        for text in fatals.elements()
    ]
    yield from grouped("partition.fatals", f"{count(len(lines), 'fatal')} changed", lines)
    for name, fields in _FIELDS.items():
        if phrases := field_changes(
            *_flattened([{**r.head, **r.figures} for r in (old, new)], fields)
        ):
            yield Change(name, ", ".join(phrases))

    gone, came = old.fallbacks - new.fallbacks, new.fallbacks - old.fallbacks
    restated, back, lost = match(
        list(gone.elements()), list(came.elements()), [lambda op: (op.type, op.name)]
    )
    # A log that names fewer operators has not always offloaded more.
    was_blind, is_blind = (
        run.figures["accelerator_ops"] == 0 or "listing" not in run.head for run in (old, new)
    )
    if "listing" not in old.head:
        yield from _moves("partition.log", "on the CPU now named", lost)
    else:
        yield from _moves("partition.to_cpu", "went to the CPU", lost)
    if is_blind and not was_blind:
        yield from _moves("partition.log", "on the CPU no longer named", back)
    else:
        yield from _moves("partition.from_cpu", "came back from the CPU", back)
    lines = [
        f"{_types([op for op, _ in group])}: '{excerpt(before)}' is now '{excerpt(after)}'"
        for (before, after), group in group_by(
            restated, lambda pair: tuple(op.reason for op in pair)
        ).items()
    ]
    yield from grouped(
        "partition.reason", f"the reason changed for {count(len(restated), 'operator')}", lines
    )


def _flattened(sides: Sequence[Mapping[str, Any]], fields: Sequence[str]) -> list[dict[str, Any]]:
    flat: list[dict[str, Any]] = [{}, {}]
    for field in fields:
        values = [side.get(field) for side in sides]
        tables = [value for value in values if isinstance(value, dict)]
        noun = "subgraphs" if "subgraphs" in field else "nodes"
        for target, value in zip(flat, values, strict=True):
            if not tables:
                target[field] = value
            for device in sorted({device for table in tables for device in table}):
                target[f"{noun} on {device}"] = None if value is None else value.get(device, 0)
    return flat


def _types(operators: Sequence[Operator]) -> str:
    return explain.tally(Counter(operator.type for operator in operators))


def _moves(name: str, verb: str, operators: Sequence[Operator]) -> Iterator[Change]:
    if not operators:
        return
    followers = [operator for operator in operators if is_follower(operator.type)]
    groups = group_by((op for op in operators if not is_follower(op.type)), lambda op: op.reason)
    lines = [
        f"{_types(group)}: {excerpt(reason, 200) or 'no reason is given'}"
        f"; such as {excerpt(group[0].name, 80)}"
        for reason, group in sorted(groups.items(), key=lambda item: -len(item[1]))
    ]
    if followers:
        lines.append(f"constants and conversions: {_types(followers)}")
    separator = " " if len(lines) == 1 else "\n"
    yield Change(name, separator.join([f"{count(len(operators), 'operator')} {verb}:", *lines]))
