"""The charts of a compilation: what each device or provider holds, and the CPU's time."""

from collections.abc import Iterator, Mapping

from ...._core.figures import Figure, bars
from ...._core.groups import most_first
from ...._core.wording import count, listing
from ...shared.figures import noted
from .. import explain
from ..canonical import Recorded, lasting_device
from ..doubts import why_more_than_counted
from ..providers import provider, short_name
from ..records import CPU_DEVICES, Compilation, cpu_providers, why_nothing_is_offloaded

NOUNS = {"onnx": "ONNX node", "xir": "XIR operator", "operator": "operator"}


def shares(run: Compilation) -> dict[str, int]:
    """Return what counts for each device or provider, or nothing if the file does not tell."""
    if run.devices:
        return dict(run.devices)
    counts = run.counts
    return _with_cpu(counts.providers, counts.cpu_ops) if run.facts["unit"] == "onnx" else {}


def _with_cpu(providers: Mapping[str, int] | None, cpu_ops: int | None) -> dict[str, int]:
    if providers is None or cpu_ops is None:
        return {}
    return {short_name(name): number for name, number in providers.items()} | {"CPU": cpu_ops}


def count_alike(old: Recorded, new: Recorded) -> bool:
    """Whether two compilations were counted in the same way, so that their numbers compare."""
    ways = [
        (run.figures["unit"], run.head.get("source"), "claimed" in run.head, "devices" in run.head)
        for run in (old, new)
    ]
    return ways[0] == ways[1]


def _recorded_shares(golden: Recorded) -> dict[str, int]:
    """Return a golden's ``shares``, or nothing if they cannot be told for sure.

    A golden's numbers for providers include copies, and its figures do not. So the numbers serve if
    they add up to the figure, and the figure serves if there is only one provider.
    """
    head, figures = golden.head, golden.figures
    if "devices" in head:
        return dict(head["devices"])
    stated = head.get("claimed") or head.get("providers", {})
    held = {name: number for name, number in stated.items() if not provider(name).is_cpu}
    counted = figures["accelerator_ops"]
    if counted is None and head.get("source") in ("log", "profile") and "claimed" not in head:
        counted = figures["subgraphs"]
    if counted == 0:
        held = {}
    elif counted is not None and len(held) == 1:
        held = dict.fromkeys(held, counted)
    return _with_cpu(held if sum(held.values()) == counted else None, figures["cpu_ops"])


def chart(run: Compilation, golden: Recorded | None) -> Figure:
    now, total = shares(run), run.counts.total_ops
    recorded = _recorded_shares(golden) if golden else {}
    names = {lasting_device(name): name for name in now}
    # A golden has one number for the NPU, which cannot be shared out among its names.
    was = {names.get(name, name): n for name, n in recorded.items() if len(names) == len(now)}
    rows = [
        (f"{name}: {_percent(n / total)}" if total else name, n, was.get(name, 0) if was else None)
        for name, n in most_first(dict.fromkeys(was, 0) | now)
    ]
    if total:
        unit = f"{NOUNS[run.facts['unit']]}s, {total:,} in all"
        drawn = bars("share on each device", unit, rows)
    else:
        drawn = bars("nodes of each provider", "nodes, as placed", rows)
    return noted(drawn, " ".join(_notes(run)))


def _notes(run: Compilation) -> Iterator[str]:
    if idle := why_nothing_is_offloaded(run):
        yield f"Nothing runs on the accelerator: {idle}."
    elif run.facts["offload"] is None:
        yield f"These give no share: {explain.why_unknown(run)}."
    elif doubt := why_more_than_counted(run):
        yield f"More may be on the CPU: {doubt}."
    if run.session and run.session.claimed and run.other_nodes:
        yield "The provider counted its nodes before it fused them into those that are named below."
    if run.session and (helpers := sorted({*map(short_name, cpu_providers(run))} - {"CPU"})):
        yield f"The CPU's nodes include those of {listing(helpers)}."
    if copies := len(run.copies):
        yield f"Not counted: {count(copies, 'copy', 'copies')} between devices (`Memcpy`)."


def sides(run: Compilation) -> tuple[dict[str, int], dict[str, int]]:
    """Divide ``shares`` into those of the CPU and the others, each with the largest first."""
    ranked = most_first(shares(run))
    on_cpu = {name: number for name, number in ranked if name in CPU_DEVICES}
    return on_cpu, {name: number for name, number in ranked if name not in on_cpu}


def time_chart(share: float) -> Figure:
    parts = {"CPU nodes": share, "all else": max(1 - share, 0)}
    rows = [(f"{name}: {_percent(n)}", round(n * 10**6), None) for name, n in parts.items()]
    return bars("time of a run, after the first", "microseconds of each second", rows)


def _percent(part: float) -> str:
    """Word a share so that only nothing is 0.0%, and only the whole is 100.0%."""
    text = f"{part:.1%}"
    return text if part in (0, 1) else {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text)
