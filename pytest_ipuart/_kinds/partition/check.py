"""Judging every compilation of a file."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from ..._core.findings import Finding, identities_of
from ..._core.format import Options
from ..._core.groups import group_by
from ..._core.identity import Identity, amounts
from ..._core.wording import count, excerpt
from ..shared.lasting import name_key
from . import explain, rules
from .expectations import unmet
from .masking import mask
from .model import Partition
from .providers import provider
from .records import Compilation, pointer, unknown_devices, why_nothing_is_offloaded

_FATAL_CURES = {
    "log": "Fix or re-quantise the operator named. "
    "XLNX_ENABLE_SKIP_FATAL=0 makes the run itself fail.",
    "vaiml": "Read VAIML's messages before that line, and change the layer or option named.",
    "crash": "Run it again with an empty cache. If it crashes again, send the log to the vendor.",
}
_OFFLOAD_IT = (
    "Check the operators' devices, and the reasons given. Expect `min_offload` to make this fail."
)
_LIST_IT = (
    "Limits take it for the CPU. If it is an accelerator, list it under `accelerators`. "
    "Otherwise, call it `cpu`."
)
_WORD = re.compile(r"[\w./%-]*\w")
_FOLDER_OF_LIBRARY = re.compile(r"""(?<![^\s"'=(])[^\s"'=(]*[\\/](?=[\w.+-]+\.(?:so|dll)\b)""")
_FUNCTION = re.compile(
    r"(?<!\S)\S*?\.(?:cc|h):\d++ [^(]{0,200}+\([^()]{0,400}+\)(?: const)?(?: \[with [^\]]*+\])? "
)
# Whether the mask takes these in depends on where the path starts.
_PATH_AND_PUNCTUATION = re.compile(r"<path>[:;,.)\]]*+")


def check(partition: Partition, expectations: Sequence[Options]) -> Iterator[Finding]:
    for run, part in zip(partition.compilations, partition._parts, strict=True):
        missed = (each for expectation in expectations for each in unmet(run, part, expectation))
        # No known fault of a model that is offloaded covers its falling back whole.
        idle = amounts(whole_fallbacks=int(bool(why_nothing_is_offloaded(run))))
        for finding in chain(_faults(run, part.where), missed):
            faults = identities_of(finding)
            yield finding.identified(
                each._replace(at=part.circumstances, amounts=tuple(sorted(each.amounts + idle)))
                for each in faults
            )


def _faults(run: Compilation, where: str) -> Iterator[Finding]:
    idle = why_nothing_is_offloaded(run)
    on_cpu = {each.name for each in run.fallbacks} if run.is_document and run.fatals else ()
    for position, fatal in enumerate(run.fatals):
        cause, *details = explain.fatal(fatal.text)
        if idle and fatal.source != "crash":
            details.append("the error was swallowed, and the whole model fell back to the CPU")
        verb = "crashed" if fatal.source == "crash" else "failed"
        message = "\n".join([f"the compiler {verb}: {cause}", *details])
        cure = "" if run.session or run.is_document else _FATAL_CURES[fatal.source]
        place = pointer(run, "errors", position)
        finding = rules.FATAL.finding(message, where, line=fatal.line, pointer=place, cure=cure)
        finding = finding.identified([_quoting(_with_keys(fatal.text, on_cpu))])
        yield finding.hiding_more() if fatal.source == "crash" else finding
    yield from _failed_providers(run, where)
    if run.ending == "truncated":
        lack = "list of the CPU's nodes" if run.session else "end, fatal or whole summary"
        message = f"the log is cut short: this compilation has no {lack}"
        yield rules.TRUNCATED.finding(message, where, line=run.line).hiding_more()
    if idle:
        message = "\n".join(explain.background(run))
        usual = _OFFLOAD_IT if run.is_document else ""
        cure = "Fix the failure first." if run.failures or run.fatals else usual
        place = pointer(run, "operators")
        yield rules.NO_OFFLOAD.finding(message, where, line=run.line, pointer=place, cure=cure)
    elif not (run.fatals or run.failures):
        yield from _silence(run, where)
    for quote in run.unrecognized:
        message = f"not counted: '{excerpt(quote.text, 300)}'"
        finding = rules.UNRECOGNIZED.finding(message, where, line=quote.line)
        yield finding.identified([_quoting(quote.text)])
    yield from _on_unknown_devices(run, where)


def _on_unknown_devices(run: Compilation, where: str) -> Iterator[Finding]:
    first = {each.provider: each.position for each in reversed(run.unlisted)}
    for device, number in unknown_devices(run).items():
        name = excerpt(device, 40)
        message = f"counted as offloaded: {count(number, explain.noun(run))} on '{name}'"
        finding = rules.UNKNOWN_DEVICE.finding(message, where, line=run.line)
        if run.unlisted:
            place = pointer(run, "operators", first[device])
            identity = Identity(f"device {name}", amounts=amounts(operators=number))
            finding = finding._replace(pointer=place, cure=_LIST_IT).identified([identity])
        yield finding


def _with_keys(text: str, names: Collection[str]) -> str:
    """Put each name's key in its place, so that an error stays the same after a renumbering."""
    return _WORD.sub(lambda word: name_key(word[0]) if word[0] in names else word[0], text)


def _failed_providers(run: Compilation, where: str) -> Iterator[Finding]:
    """One failure is often told twice. The first message has the cause; the rest are counted."""
    by_provider = group_by(run.failures, lambda failure: failure.provider)
    further = len({_quoting(failure.text) for failure in run.failures}) - 1
    for name, (first, *_) in by_provider.items():
        if name or len(by_provider) == 1:
            message = f'{excerpt(name or "ONNX Runtime", 60)} failed: "{_cause(first.text)}"'
            has_run = first.text.startswith("Non-zero status")
            cure = _sentence(provider(name).to_load) if name and not has_run else ""
            finding = rules.PROVIDER_FAILED.finding(message, where, line=first.line, cure=cure)
            identity = _quoting(f"{name or 'a provider'}: {first.text}")
            yield finding.identified([identity._replace(amounts=amounts(other_errors=further))])


def _cause(text: str) -> str:
    """Leave out the C++ functions that an exception names before its cause, if it is long."""
    return excerpt(_FUNCTION.sub("", text) if len(text) > 300 else text, 300)


def _quoting(text: str) -> Identity:
    """Identify a fault by its text, less paths, times and counters. A library's name stays."""
    masked = mask(_FOLDER_OF_LIBRARY.sub("", text))
    return Identity(excerpt(_PATH_AND_PUNCTUATION.sub("<path>", masked), 1000))


def _silence(run: Compilation, where: str) -> Iterator[Finding]:
    facts = run.facts
    if facts["cpu_ops"] is not None or facts["subgraphs"] is not None or run.ending == "truncated":
        return
    if run.session or run.ending == "planned":
        why, remedy = explain.gap(run)
        message = "\n".join(
            [f"nothing says where this model runs: {why}", *explain.background(run)]
        )
        cure = _sentence(remedy)
        yield rules.NO_INFORMATION.finding(message, where, line=run.line, cure=cure).hiding_more()
    elif not (run.ending or run.unrecognized):
        message = "nothing says where this model runs, as after a cache hit"
        cure = _sentence(f"{explain.NO_CACHE}, and log at level I")
        yield rules.NO_INFORMATION.finding(message, where, line=run.line, cure=cure).hiding_more()


def _sentence(order: str) -> str:
    return f"{order[:1].upper()}{order[1:]}."
