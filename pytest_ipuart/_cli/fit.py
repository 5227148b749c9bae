"""``ipuart fit``."""

from argparse import Namespace
from dataclasses import replace

from .._core.findings import UsageError
from .._core.wording import inert
from .._kinds.alloc.model import Alloc
from .._kinds.alloc.records import placed_at
from .._reading.evaluate import evaluate
from .._reading.evaluation import Depth
from .._render.data import finding_data
from .._render.findings import cut, finding_lines
from . import console

_DEFAULT_SECONDS = 30
_BLAME = {
    "fits": "The allocator failed on a problem that has a solution, so the allocator is at fault.",
    "infeasible": "No allocator can place this, so the program is at fault.",
}


def run(arguments: Namespace) -> bool:
    project = console.project_here(arguments)
    loaded = console.load_named(arguments.file, project)
    if loaded is None:
        return True
    found, artifact = loaded
    if not isinstance(artifact, Alloc):
        kind = artifact.kind
        raise UsageError(f"{arguments.file} is a {kind} artifact, and `fit` takes an allocation")
    if arguments.output and not found.format.write:
        raise UsageError(f"{arguments.file} is of a format that cannot be written; leave -o out")
    if arguments.output:
        console.require_same_format(arguments.output, found, project)
    seconds = arguments.time_limit
    if seconds is None:
        seconds = artifact._time_limit or _DEFAULT_SECONDS
    alloc = replace(artifact, _time_limit=seconds)
    verdict = alloc._verdict
    faults = []
    if verdict.name == "placed":
        # The rules alone: no waiver makes a placement legal.
        findings = evaluate(alloc, found.text, Depth.CHECK).findings
        faults = [finding for finding in findings if finding.severity == "error"]
    is_good = verdict.name in ("fits", "placed") and not faults

    first, *details = verdict.explanation.split("\n")
    details = cut(details, 10, verbose=arguments.verbose)
    if verdict.name in _BLAME and (alloc.state == "failed" or verdict.name == "infeasible"):
        details.append(_BLAME[verdict.name])
    if verdict.name == "unknown" and not seconds:
        details.append("To search further, give a --time-limit above 0.")
    if arguments.output and is_good and found.format.write:
        placed = alloc
        if verdict.name == "fits":
            placed = replace(alloc, requests=placed_at(alloc.requests, verdict.spans))
        console.write_output(arguments.output, found.format.write(found.source, placed))
        details.append(f"The placement is in {arguments.output}.")
    elif arguments.output:
        details.append(f"{arguments.output} was not written.")

    if arguments.format == "json":
        console.emit_json(
            {
                "verdict": verdict.name,
                "explanation": verdict.explanation,
                "facts": alloc.facts,
                "findings": list(map(finding_data, faults)),
            }
        )
    else:
        lines = [f"{arguments.file}: {verdict.name}: {first}", *(f"    {line}" for line in details)]
        console.say(map(inert, lines))
        console.say(finding_lines(str(arguments.file), faults, verbose=arguments.verbose))
    return not is_good
