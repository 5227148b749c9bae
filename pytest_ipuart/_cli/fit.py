"""``ipuart fit``."""

from argparse import Namespace
from dataclasses import replace

from .._core.findings import UsageError
from .._core.source import open_source
from .._core.wording import inert
from .._kinds.alloc.check import check
from .._kinds.alloc.model import Alloc
from .._kinds.alloc.read import with_placement
from .._pipeline.project import current_project
from .._render.data import finding_data
from .._render.findings import cut, finding_lines
from . import console

_DEFAULT_SECONDS = 30
_BLAME = {
    "fits": "The allocator failed on a problem that has a solution, so the allocator is at fault.",
    "infeasible": "No allocator can place this, so the program is at fault.",
}


def run(arguments: Namespace) -> bool:
    loaded = console.load_named(arguments.file, current_project())
    if loaded.artifact is None:
        return True
    if not isinstance(loaded.artifact, Alloc):
        raise UsageError(
            f"{arguments.file} is a {loaded.kind} artifact, and `fit` takes an allocation"
        )
    seconds = (
        loaded.artifact._time_limit or _DEFAULT_SECONDS
        if arguments.time_limit is None
        else arguments.time_limit
    )
    alloc = replace(loaded.artifact, _time_limit=seconds)
    verdict = alloc._verdict
    faults = (
        [f for f in check(alloc, ()) if f.severity == "error"] if verdict.name == "placed" else []
    )
    is_good = verdict.name in ("fits", "placed") and not faults

    first, *details = verdict.explanation.split("\n")
    details = cut(details, 10, verbose=arguments.verbose)
    if verdict.name in _BLAME and (alloc.state == "failed" or verdict.name == "infeasible"):
        details.append(_BLAME[verdict.name])
    if verdict.name == "unknown" and not seconds:
        details.append("To search further, give a --time-limit above 0.")
    if arguments.output and is_good and (source := open_source(arguments.file)):
        text = (
            source.text
            if verdict.name == "placed"
            else with_placement(source, alloc, verdict.spans)
        )
        console.write_output(arguments.output, text)
        details.append(f"The placement is in {arguments.output}.")
    elif arguments.output:
        details.append(f"{arguments.output} was not written.")

    if arguments.format == "json":
        findings = list(map(finding_data, faults))
        console.emit_json(
            {
                "verdict": verdict.name,
                "explanation": verdict.explanation,
                "facts": alloc.facts,
                "findings": findings,
            }
        )
    else:
        lines = [f"{arguments.file}: {verdict.name}: {first}", *(f"    {line}" for line in details)]
        console.say(
            [
                *map(inert, lines),
                *finding_lines(str(arguments.file), faults, verbose=arguments.verbose),
            ]
        )
    return not is_good
