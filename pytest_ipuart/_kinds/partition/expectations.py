"""What a user can expect of a compilation. What the file cannot answer fails."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from ..._core.facts import Part, beyond_bounds, unanswered
from ..._core.findings import EXPECT_FAILED, Finding
from ..._core.format import Options
from ..._core.identity import Identity, amounts
from ..._core.wording import count, excerpt, listing
from ..shared.typos import misspelt
from . import explain
from .canonical import lasting_name
from .doubts import why_more_than_counted, why_more_than_named
from .hiding import hidden_in, known_types
from .operators import is_follower, matches
from .providers import VITIS_PROVIDER, short_name
from .records import (
    DOCUMENT,
    Compilation,
    Fallback,
    on_unknown_devices,
    pointer,
    why_nothing_is_offloaded,
)

_BOUNDS = {
    "min_offload": ("min", "offload"),
    "max_cpu_ops": ("max", "cpu_ops"),
    "max_subgraphs": ("max", "subgraphs"),
}
_LISTS = ("not_on_cpu", "only_on_cpu", "allowed_reasons")
KEYS = (*_BOUNDS, *_LISTS, "target", "provider")


def unmet(run: Compilation, part: Part, expectation: Options) -> Iterator[Finding]:
    found: list[Finding | None] = []
    for key, (side, fact) in _BOUNDS.items():
        if key in expectation:
            limit = expectation[key]
            broken = list(beyond_bounds(part, {side: {fact: limit}}))
            found += broken
            # A small model meets any such limit by falling back whole.
            if side == "max" and limit and not broken:
                found.append(_idle_failure(run, f"{key} = {limit:,}"))
    for key in filter(expectation.__contains__, _LISTS):
        found += _list_failures(run, key, expectation[key])
    if "not_on_cpu" in expectation:
        found += _typos(run, expectation["not_on_cpu"])
    if "target" in expectation:
        found.append(_target_failure(run, expectation["target"]))
    if "provider" in expectation:
        found.append(_provider_failure(run, part, expectation["provider"]))
    yield from (each._replace(where=part.where, line=part.line) for each in found if each)


def _failed(*lines: str) -> Finding:
    return EXPECT_FAILED.finding("\n".join(lines))


def _unanswered(*lines: str) -> Finding:
    return unanswered("\n".join(lines))


def _idle_failure(run: Compilation, stated: str) -> Finding | None:
    if why_nothing_is_offloaded(run):
        place = "the CPU"
    elif on_unknown_devices(run) == run.counts.accelerator_ops:
        place = explain.CPU_OR_UNKNOWN
    else:
        return None
    return _failed(f"{stated} fails, as every operator is on {place}", *explain.background(run))


def _target_failure(run: Compilation, wanted: str) -> Finding | None:
    if run.target is None:
        why = explain.why_no_target(run)
        return _unanswered(f"the target should be {wanted}, but is unknown: {why}")
    if fnmatchcase(run.target, wanted):
        return None
    finding = _failed(f"the target is {excerpt(run.target)}, and should be {wanted}")
    return finding._replace(pointer=pointer(run, "target"))


def _provider_failure(run: Compilation, part: Part, wanted: str) -> Finding | None:
    stated = f"provider = {excerpt(wanted)}"
    if idle := _idle_failure(run, stated):
        return idle
    providers = run.facts["providers"]
    if providers is None and (run.devices or run.device_subgraphs):
        providers = [VITIS_PROVIDER]  # no other has such a summary
    if providers is None:
        return _unanswered(f"{stated} cannot be answered: {part.why_unknown}")
    spellings = (each for name in providers for each in (name, short_name(name)))
    if any(fnmatchcase(spelling.lower(), wanted.lower()) for spelling in spellings):
        return None
    holders = excerpt(listing(providers))
    return _failed(f"{stated} fails: the {explain.noun(run)}s off the CPU are on {holders}")


def _list_failures(run: Compilation, key: str, wanted: Sequence[str]) -> Iterator[Finding]:
    """Report all that breaks a list, as a baseline may let the operators that are named pass."""
    stated = f"{key} = [{listing(list(wanted))}]"
    suspects = _offenders(run, key, wanted)
    placed = [] if run.listing == "refusals" else suspects
    # Only Vitis AI's compiler and a document give every reason that they have.
    needs_reason = key == "allowed_reasons" and run.listing not in ("compiler", DOCUMENT)
    proven = [each for each in placed if each.reasons or not needs_reason]
    if unexplained := len(placed) - len(proven):
        some = f" for {count(unexplained, 'operator')}" if run.session else ""
        doubt: str | None = f"this file gives no reasons{some}; {explain.for_reasons(run)}"
    else:
        doubt = why_more_than_named(run)
        if not doubt and key == "not_on_cpu":
            doubt = _hidden(run, wanted)
    if proven:
        verb = "breaks" if len(proven) == 1 else "break"
        place = explain.place_of(proven, run)
        headline = f"{count(len(proven), 'operator')} {place} {verb} {stated}"
        # While there is a doubt, any further node on the CPU could break the list too.
        others = max((run.facts["cpu_ops"] or 0) - len(proven), 0) if doubt else 0
        doubts = bool(doubt) + bool(why_more_than_counted(run) or run.facts["cpu_ops"] is None)
        extent = {"other_cpu_nodes": others, "reasons_for_doubt": doubts}
        finding = _failed(headline, *explain.breakdown(proven, run))
        yield finding._replace(pointer=pointer(run, "operators", proven[0].position)).identified(
            Identity(
                excerpt(f"{key}: {each.type} {lasting_name(each, run)}", 1000),
                amounts=amounts(**extent, **_reasons(key, each, run)),
            )
            for each in proven
        )
    # A compiler that announces a few operators, and logs no failure, has not told of the rest.
    is_explained = proven and (run.listing != "compiler" or run.fatals or run.failures)
    if not is_explained and (idle := _idle_failure(run, stated)):
        yield idle
    elif doubt and not proven:
        details = explain.breakdown(suspects, run) if run.session else []
        yield _unanswered(f"{stated} cannot be answered: {doubt}", *details)


def _typos(run: Compilation, entries: Sequence[str]) -> Iterator[Finding]:
    def is_in_file(entry: str) -> bool:
        others = (Fallback(node.name, node.type, (), None) for node in run.other_nodes)
        return any(matches(each, entry, run) for each in (*run.fallbacks, *run.also_named, *others))

    def would_fail(entry: str) -> bool:
        return bool(_offenders(run, "not_on_cpu", [entry]) or _hidden(run, [entry]))

    known = {each.lower(): each for each in known_types()}
    return misspelt(entries, known, is_in_file=is_in_file, would_fail=would_fail)


def _reasons(key: str, fallback: Fallback, run: Compilation) -> dict[str, int]:
    """Give reasons as amounts, so that a known operator passes for no others than it had."""
    reasons = fallback.reasons if key == "allowed_reasons" else ()
    return {f"reason: {excerpt(explain.lasting_reason(each, run), 1000)}": 1 for each in reasons}


def _offenders(run: Compilation, key: str, wanted: Sequence[str]) -> list[Fallback]:
    def is_listed(fallback: Fallback) -> bool:
        if key == "allowed_reasons":
            return any(_has_reason(fallback, pattern) for pattern in wanted)
        return any(matches(fallback, pattern, run) for pattern in wanted)

    named = (*run.fallbacks, *run.also_named, *run.unlisted)
    if key == "not_on_cpu":
        return list(filter(is_listed, named))
    return [f for f in named if not is_follower(f.type, run.listing) and not is_listed(f)]


def _hidden(run: Compilation, wanted: Sequence[str]) -> str | None:
    """Why one of these could be on the CPU, though a whole list lacks it."""
    if run.listing in ("compiler", DOCUMENT):
        return None  # ONNX Runtime has not touched these operators
    hosts = [(fallback, hidden_in(fallback, run)) for fallback in run.fallbacks]
    for pattern in wanted:
        if host := next((fallback for fallback, hidden in hosts if hidden.may_be(pattern)), None):
            node = f"{excerpt(host.type, 40)} node {excerpt(host.name, 80) or 'with no name'}"
            return f"{pattern} may have become the CPU's {node}; use only_on_cpu"
    return None


def _has_reason(fallback: Fallback, pattern: str) -> bool:
    wanted = pattern.casefold()
    return any(wanted in r or fnmatchcase(r, wanted) for r in map(str.casefold, fallback.reasons))
