"""A partition in the report: the share on each device, and every operator on the CPU."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..._core.figures import Figure, bars, noted, register, table
from ..._core.findings import Finding
from ..._core.form import Form
from ..._core.groups import group_by, most_first
from ..._core.wording import count, figure
from . import explain
from .model import Partition
from .operators import is_follower
from .providers import short_name
from .records import CPU_DEVICES, Compilation, Fallback, why_nothing_is_offloaded

_MOST_IN_FULL = 20
_UNITS = {"onnx": "ONNX nodes", "operator": "operators"}
_OF_EACH = ("unit", "total_ops", "cpu_ops", "offload", "subgraphs", "fatals")


class _Alike(NamedTuple):
    type: str
    reason: str
    fallbacks: list[Fallback]


def figures(
    partition: Partition, findings: Sequence[Finding], golden: Form | None
) -> Iterator[Figure]:
    runs = dict(enumerate(partition.compilations, 1))
    if len(runs) > 1:
        yield _compilations(runs)
    for number in list(runs)[-_MOST_IN_FULL:]:
        prefix = f"Compilation {number} of {len(runs)}: " if len(runs) > 1 else ""
        for each in _of_compilation(runs[number]):
            title = prefix + each["title"]
            yield {**each, "title": title[0].upper() + title[1:]}
    if any(map(_listed, runs.values())):
        yield _by_name(runs)


def _compilations(runs: dict[int, Compilation]) -> Figure:
    rows = [
        (number, run.line, *(figure(run.facts[fact]) for fact in _OF_EACH))
        for number, run in runs.items()
    ]
    note = "The facts above are those of the last, but for `fatals` and `compilations`."
    if len(runs) > _MOST_IN_FULL:
        note += f" The last {_MOST_IN_FULL} are drawn below."
    return table(
        f"The file's {len(runs):,} compilations", ("Compilation", "Line", *_OF_EACH), rows, note
    )


def _of_compilation(run: Compilation) -> Iterator[Figure]:
    yield _share(run)
    yield from _providers(run)
    if (share := run.facts["cpu_time_share"]) is not None:
        times = {"CPU nodes": share, "all else": max(1 - share, 0)}
        rows = [(name, round(100 * part), None) for name, part in times.items()]
        yield bars("time of a run, after the first", "percent", rows)
    for title, follows in (
        (f"operators {explain.place(run.listing)}", False),
        ("constants and conversions that follow them", True),
    ):
        groups = _alike(
            [f for f in _listed(run) if is_follower(f.type, run.listing) == follows], run
        )
        if cells := [(len(g.fallbacks), g.type, g.reason, g.fallbacks[0].name) for g in groups]:
            yield table(title, ("Count", "Type", "Reason", "Example"), cells)


def _share(run: Compilation) -> Figure:
    shares, idle = _shares(run), why_nothing_is_offloaded(run)
    total = sum(shares.values()) or 1
    rows = [(f"{device}: {n / total:.1%}", n, None) for device, n in shares.items()]
    if idle:
        notes = [f"Nothing runs on the accelerator: {idle}."]
    else:
        notes = [] if shares else [f"It is unknown: {explain.why_unknown(run)}."]
    on_cpu = sum(number for device, number in shares.items() if device in CPU_DEVICES)
    if shares and (listed := len(_listed(run))) and listed != on_cpu:
        notes.append(
            f"The tables have {count(listed, 'operator')}, not {on_cpu:,}, as {_why_other(run)}."
        )
    unit = _UNITS.get(run.facts["unit"], "XIR operators")
    return noted(bars("share on each device", unit, rows), " ".join(notes))


def _shares(run: Compilation) -> dict[str, int]:
    if run.devices:
        return dict(most_first(run.devices))
    if run.session and (facts := run.facts)["total_ops"]:
        holders = " and ".join(map(short_name, facts["providers"])) or "accelerator"
        return {holders: facts["accelerator_ops"], "CPU": facts["cpu_ops"]}
    if run.xir_ops and why_nothing_is_offloaded(run):
        return {"CPU": run.xir_ops, "accelerator": 0}
    return {}


def _why_other(run: Compilation) -> str:
    """Why the operators that a file names are not as many as those that it has on the CPU."""
    if run.listing == "refusals":
        return "the provider names the nodes that it refused, which others may follow or replace"
    if not run.devices and not run.session:
        return "the log names, and `cpu_ops` counts, only what the compiler itself put on the CPU"
    if run.listing == "compiler":
        return "the compiler names XIR operators, and its summary counts ONNX nodes"
    return "the file names other nodes than it counts"


def _providers(run: Compilation) -> Iterator[Figure]:
    held = {short_name(name): number for name, number in most_first(run.providers or {})}
    if held and held != {name: number for name, number in _shares(run).items() if number}:
        rows = [(name, number, None) for name, number in held.items()]
        note = "A provider that compiles has one node for each subgraph that it took."
        yield noted(bars("nodes of each provider", "nodes, as placed", rows), note)
    if lost := [(short_name(f.provider or "unknown"), f.text, f.line) for f in run.failures]:
        yield table("providers that failed", ("Provider", "Message", "Line"), lost)


def _listed(run: Compilation) -> Sequence[Fallback]:
    return run.fallbacks or run.also_named


def _alike(fallbacks: Sequence[Fallback], run: Compilation) -> list[_Alike]:
    """The commonest reason first, and within it the commonest type."""
    return [
        _Alike(type_, reason or "no reason is given", of_type)
        for reason, same in explain.by_reason(fallbacks, run)
        for type_, of_type in sorted(
            group_by(same, lambda each: each.type).items(), key=lambda item: -len(item[1])
        )
    ]


def _by_name(runs: dict[int, Compilation]) -> Figure:
    are_several = len(runs) > 1
    groups = [
        (
            [(f.name, f.line) for f in each.fallbacks],
            (each.type, each.reason, *([number] if are_several else [])),
        )
        for number, run in runs.items()
        for each in sorted(
            _alike(_listed(run), run), key=lambda g: is_follower(g.type, run.listing)
        )
    ]
    places = dict.fromkeys(explain.place(run.listing) for run in runs.values() if _listed(run))
    columns = ("Name", "Line", "Type", "Reason", *(["Compilation"] if are_several else []))
    return register(f"Every operator {' or '.join(places)}, by name", columns, groups)
