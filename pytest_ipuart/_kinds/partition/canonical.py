"""A partition without its times, paths, counters and order."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from ..._core.facts import Facts
from ..._core.form import Form, Record
from ..._core.secrecy import masked
from ..shared.lasting import name_key
from .explain import lasting_reason
from .masking import mask, mask_name
from .model import CPU_TIME_SHARE, Partition
from .providers import provider
from .records import NPU_NAMES, Compilation, Fallback

# Times differ from run to run, and a compilation's other records hold the rest.
_NO_FIGURES = frozenset({CPU_TIME_SHARE.name, "cpu_by_type", "providers", "failed_providers"})
_UNNAMED = "a provider"


class Operator(NamedTuple):
    """A fallback, with its name and reason masked."""

    type: str
    name: str
    reason: str
    whole_name: str = ""
    """In a document, the name of which ``name`` is the key. It is no part of the meaning."""


class Recorded(NamedTuple):
    """A compilation as a canonical form holds it."""

    head: Record
    figures: Facts
    fallbacks: Counter[Operator]
    """Masking merges names, hence the counts."""


def canonical(partition: Partition) -> Form:
    records, names = zip(*(e for run in partition.compilations for e in _records(run)), strict=True)
    facts = _without({CPU_TIME_SHARE.name}, partition.facts)
    return Form(facts, {"records": list(records)}, {"records": list(names)} if any(names) else {})


def _without(names: Collection[str], facts: Facts) -> Facts:
    return {name: value for name, value in facts.items() if name not in names}


def recorded(form: Form) -> list[Recorded]:
    runs: list[Recorded] = []
    names = iter(form.names.get("records", ()))
    for record in form.sections["records"]:
        name = next(names, "")
        if "compilation" in record:
            runs.append(Recorded(record["compilation"], record["figures"], Counter()))
        else:
            whole_name = name if name_key(name) == record["name"] else ""
            operator = Operator(record["cpu"], record["name"], record["reason"], whole_name)
            runs[-1].fallbacks[operator] += record["count"]
    return runs


def facts_of_each(form: Form) -> dict[str, Facts]:
    """Rebuild the facts of each of several compilations. A brief form holds none of them."""
    is_of_several = "records" in form.sections and form.facts.get("compilations") != 1
    runs = recorded(form) if is_of_several else []
    found: dict[str, Facts] = {}
    for number, (head, figures, fallbacks) in enumerate(runs, 1):
        by_type = Counter(operator.type for operator in fallbacks.elements())
        off_the_cpu = [name for name in head.get("providers", ()) if not provider(name).is_cpu]
        facts = {
            "cpu_by_type": dict(sorted(by_type.items())) if "listing" in head else None,
            "providers": off_the_cpu if "providers" in head else None,
            "failed_providers": [name for name in head.get("failures", ()) if name != _UNNAMED],
        }
        own = {**form.facts, **(facts if number < len(runs) else {}), **figures}
        found[f"compilation {number} of {len(runs)}"] = {name: own[name] for name in form.facts}
    return found


def _records(run: Compilation) -> Iterator[tuple[Record, str]]:
    """Yield each record, with the whole name of its operator if it is from a document."""
    head: dict[str, Any] = {
        "graph": run.graph and mask_name(run.graph),
        "inputs": list(map(mask_name, run.inputs)),
        "outputs": list(map(mask_name, run.outputs)),
        "xir_ops": run.xir_ops,
        "devices": _by_device(run.devices),
        "device_subgraphs": _by_device(run.device_subgraphs),
        "running_subgraphs": run.running_subgraphs,
        "compiled_subgraphs": run.compiled_subgraphs,
        "providers": _by_device(run.providers),
        "listing": run.listing,
        "ending": run.ending,
        "fatals": sorted(mask(quote.text) for quote in run.fatals),
        "unrecognized": sorted(mask(quote.text) for quote in run.unrecognized),
        "failures": sorted({failure.provider or _UNNAMED for failure in run.failures}),
        "source": run.session and run.session.source,
        "claimed": run.session and _by_device(run.session.claimed),
    }
    stated = {key: value for key, value in head.items() if value not in (None, [])}
    yield {"compilation": stated, "figures": _without(_NO_FIGURES, run.facts)}, ""
    operators = [_operator(each, run) for each in (*run.fallbacks, *run.also_named)]
    # Each of a document's operators has a record, even if masking has merged two of their names.
    counted = [(op, 1) for op in operators] if run.is_document else Counter(operators).items()
    for op, number in sorted(counted):
        yield {"cpu": op.type, "name": op.name, "reason": op.reason, "count": number}, op.whole_name


def _operator(fallback: Fallback, run: Compilation) -> Operator:
    reason = "; ".join(sorted(lasting_reason(each, run) for each in fallback.reasons))
    whole_name = masked(fallback.name) if run.is_document else ""
    return Operator(fallback.type, lasting_name(fallback, run), reason, whole_name)


def lasting_name(fallback: Fallback, run: Compilation) -> str:
    """Return what another build knows an operator by."""
    if run.is_document:
        return name_key(masked(fallback.name))
    # A profile calls a node that has no name by its type and its index.
    if run.listing == "profile" and re.fullmatch(
        r"_\d+", fallback.name.removeprefix(fallback.type)
    ):
        return f"{fallback.type}_#"
    return mask_name(fallback.name)


def lasting_device(name: str) -> str:
    """The accelerator has had three names, and a new name is no change of meaning."""
    return "NPU" if name in NPU_NAMES else name


def _by_device(counts: Mapping[str, int] | None) -> dict[str, int] | None:
    merged = Counter[str]()
    for device, number in (counts or {}).items():
        merged[lasting_device(device)] += number
    return dict(sorted(merged.items())) or None
