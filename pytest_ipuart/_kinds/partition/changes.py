"""What changed between two logs, compilation by compilation."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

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
_Numbered = tuple[int, Recorded]


def changes(old: Form, new: Form) -> list[Change]:
    pairs, removed, added = _pair_up(old, new)
    lines = [
        f"compilation {number}{_of_graph(run)} {verb}"
        for verb, runs in (("is gone", removed), ("is new", added))
        for number, run in runs
    ]
    if [number for _, (number, _) in pairs] != sorted(number for _, (number, _) in pairs):
        lines.append("the compilations come in another order")
    found = grouped("partition.compilations", "the log holds other compilations", lines)
    has_several = len(pairs) + max(len(removed), len(added)) > 1
    for (_, before), (number, after) in pairs:
        prefix = f"compilation {number}{_of_graph(after)}: " if has_several else ""
        found += [
            change._replace(message=prefix + change.message, facts=(before.figures, after.figures))
            for change in _compilation_changes(before, after)
        ]
    return sorted(found, key=lambda change: NAMES.index(change.change))


def unfit_to_replace(old: Form, new: Form) -> str | None:
    """A cache hit logs almost nothing, and must not take the place of a full record."""
    if old.sections and new.sections:
        pairs, removed, _ = _pair_up(old, new)
        details = [
            (_detail(a.figures, a.head), _detail(b.figures, b.head)) for (_, a), (_, b) in pairs
        ]
        if not any(_detail(run.figures, run.head) for run in recorded(new)):
            details += [(_detail(run.figures, run.head), 0) for _, run in removed]
    else:  # a brief golden has only its facts to go by
        details = [(_detail(old.facts, {}), _detail(new.facts, {}))]
    if any(before > after for before, after in details):
        return (
            "this looks like a cache hit: the golden records a compiler run that the log lacks; "
            f"{explain.NO_CACHE} and run again (if the log is meant to say less, delete the golden)"
        )
    return None


def _detail(facts: Mapping[str, Any], head: Mapping[str, Any]) -> int:
    """2 if the compiler spoke, 1 for a summary alone, 0 for a mere load."""
    has_spoken = any(key in head for key in ("listing", "ending", "fatals"))
    # With nothing on the accelerator there is no cache to hit: that is a regression.
    if has_spoken or facts.get("cpu_by_type") is not None or facts.get("accelerator_ops") == 0:
        return 2
    return int(facts.get("unit") is not None or facts.get("subgraphs") is not None)


def _pair_up(
    old: Form, new: Form
) -> tuple[list[tuple[_Numbered, _Numbered]], list[_Numbered], list[_Numbered]]:
    def model(run: Recorded) -> str:
        return repr([run.head.get(key) for key in ("inputs", "outputs")])

    keys = (
        lambda n: (n[0], repr(n[1])),
        lambda n: repr(n[1]),
        lambda n: (model(n[1]), n[1].head.get("graph"), n[1].figures["target"]),
        lambda n: model(n[1]),
        lambda n: None,
    )
    before, after = (list(enumerate(recorded(form), 1)) for form in (old, new))
    # Where the number of compilations differs, a position says nothing.
    pairs, removed, added = match(before, after, keys[len(before) != len(after) :])
    return sorted(pairs, key=lambda pair: pair[0][0]), removed, added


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
    restated, back, lost = match(list(gone.elements()), list(came.elements()), [lambda op: op[:2]])
    # A log that names fewer operators has not always offloaded more.
    is_blind = [
        run.figures["accelerator_ops"] == 0 or "listing" not in run.head for run in (old, new)
    ]
    if "listing" not in old.head:
        yield from _moves("partition.log", "on the CPU now named", lost)
    else:
        yield from _moves("partition.to_cpu", "went to the CPU", lost)
    if is_blind == [False, True]:
        yield from _moves("partition.log", "on the CPU no longer named", back)
    else:
        yield from _moves("partition.from_cpu", "came back from the CPU", back)
    lines = [
        f"{_types([op for op, _ in group])}: '{excerpt(before)}' is now '{excerpt(after)}'"
        for (before, after), group in group_by(restated, lambda p: (p[0][2], p[1][2])).items()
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
    return explain.tally(Counter(kind for kind, _, _ in operators))


def _moves(name: str, verb: str, operators: Sequence[Operator]) -> Iterator[Change]:
    if not operators:
        return
    followers = [operator for operator in operators if is_follower(operator[0])]
    groups = group_by((op for op in operators if not is_follower(op[0])), lambda op: op[2])
    lines = [
        f"{_types(group)}: {excerpt(reason, 200) or 'no reason is given'}"
        f"; such as {excerpt(group[0][1], 80)}"
        for reason, group in sorted(groups.items(), key=lambda item: -len(item[1]))
    ]
    if followers:
        lines.append(f"constants and conversions: {_types(followers)}")
    separator = " " if len(lines) == 1 else "\n"
    yield Change(name, separator.join([f"{count(len(operators), 'operator')} {verb}:", *lines]))
