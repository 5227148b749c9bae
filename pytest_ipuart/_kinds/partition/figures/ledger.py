"""The sum that leads from the operators that a file names to `cpu_ops`, and on to `total_ops`."""

from collections.abc import Iterator, Mapping

from ...._core.figures import Figure, table
from ...._core.wording import count, excerpt
from ..records import Compilation, why_nothing_is_offloaded
from .nodes import FOLLOWERS, leaders_and_followers
from .shares import NOUNS, sides

_MOST_PARTS = 6
_Row = tuple[int, str, str]
"""A number, what it counts, and the fact that it is, if any. A term opens with +, a sum with =."""


def ledger(run: Compilation) -> Iterator[Figure]:
    """Yield the ledger, unless the chart of shares shows all that it would."""
    cpu_ops, (on_cpu, others) = run.counts.cpu_ops, sides(run)
    if cpu_ops is None:
        return
    leaders, followers = map(len, leaders_and_followers(run))
    why_apart = _why_names_are_apart(run, leaders + followers, cpu_ops)
    terms = [] if why_apart else _terms(leaders, followers, cpu_ops)
    rest = list(_rest(run, cpu_ops, others))
    has_subtotals = bool(rest) and max(len(on_cpu), len(others)) > 1
    if not (terms or why_apart or has_subtotals or run.facts["unit"] == "xir"):
        return
    sign = "= all " if terms else ""
    rows = [*terms, (cpu_ops, f"{sign}on the CPU{_parts(on_cpu)}", "cpu_ops"), *rest]
    notes = []
    if why_apart:
        named = count(leaders + followers, "operator")
        notes.append(f"The file names {named}. That is another count, as {why_apart}.")
    if run.facts["unit"] == "xir" and not rest:
        notes.append("The compiler adds and removes operators after it has counted `total_ops`.")
    yield table("how the counts add up", ("Count", "What", "Fact"), rows, " ".join(notes))


def _why_names_are_apart(run: Compilation, named: int, cpu_ops: int) -> str:
    """Say why the operators that a file names are not among those that `cpu_ops` counts, if so."""
    if not named:
        return ""
    if run.listing == "refusals":
        return "the provider names the nodes that it refused, which others may follow or replace"
    if not run.fallbacks:
        return "the compiler names what it turned down, and not the nodes that run"
    if run.listing == "compiler" and run.facts["unit"] != "xir":
        return "the compiler names XIR operators, and `cpu_ops` counts ONNX nodes"
    return "the file names other nodes than it counts" if named > cpu_ops else ""


def _terms(leaders: int, followers: int, cpu_ops: int) -> list[_Row]:
    """Return what `cpu_ops` is made of, if that is more than one sort."""
    sorts = {
        "operators on the CPU": leaders,
        FOLLOWERS: followers,
        "others, which the file counts and does not name": cpu_ops - leaders - followers,
    }
    held = [(what, number) for what, number in sorts.items() if number]
    rows = [(n, f"+ {what}" if at else what, "") for at, (what, n) in enumerate(held)]
    return rows if len(rows) > 1 else []


def _rest(run: Compilation, cpu_ops: int, others: Mapping[str, int]) -> Iterator[_Row]:
    """Yield the rows from `cpu_ops` to `total_ops`, if the one is a part of the other."""
    total, offloaded = run.counts.total_ops, run.counts.accelerator_ops
    if total is None or total < cpu_ops:
        return
    if run.facts["unit"] == "xir":
        is_idle = why_nothing_is_offloaded(run)
        fate = ": they fell back with the whole model, or were fused or removed" if is_idle else ""
        yield total - cpu_ops, f"+ others, which the log does not name{fate}", ""
    else:
        yield offloaded or 0, f"+ off the CPU{_parts(others)}", "accelerator_ops"
    yield total, f"= {NOUNS[run.facts['unit']]}s in all", "total_ops"


def _parts(shares: Mapping[str, int]) -> str:
    parts = [f"{excerpt(name, 40)} {number:,}" for name, number in shares.items()]
    return f" ({' + '.join(parts)})" if 1 < len(parts) <= _MOST_PARTS else ""
