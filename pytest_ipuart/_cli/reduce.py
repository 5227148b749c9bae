"""``ipuart reduce``."""

from argparse import Namespace

from .. import _formats
from .._core.findings import UsageError
from .._core.wording import count, inert, unknown_name
from .._render import tone
from .._render.findings import finding_lines
from .._run.reduce import Reducer
from . import console


def run(arguments: Namespace) -> bool:
    project, path, output = console.project_here(arguments), arguments.file, arguments.output
    if arguments.rule and not _formats.rule_named(arguments.rule):
        raise UsageError(unknown_name("rule", arguments.rule, (r.name for r in _formats.rules())))
    if (loaded := console.load_named(path, project)) is None:
        return True
    found, artifact = loaded
    if output.exists() and output.samefile(found.file.made_from or path):
        raise UsageError(f"{output} is the file to reduce; name another, so that it is not lost")
    console.require_same_format(output, found, project)
    try:
        reducer = Reducer(project, found, artifact)
        reduced = reducer.reduce(arguments.rule, output.name, arguments.time_limit)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    console.write_output(output, reduced.text)

    before, after = reduced.sizes
    origin = f"from {before:,} in {path}" if after < before else f"as many as in {path}"
    lines = [
        inert(f"{output}: {count(after, *reduced.noun)}, {origin}"),
        *finding_lines(str(output), [reduced.finding], verbose=arguments.verbose),
    ]
    if reduced.remark:
        lines.append(reduced.remark)
    if not reduced.is_minimal:
        advice = "the time ran out, so it may get smaller: reduce it again, or raise --time-limit"
        lines.append(tone.advice(advice))
    if reduced.needs_surroundings:
        advice = f"alone, it has no such fault: hand on the settings and dumps that {path} has too"
        lines.append(tone.advice(inert(advice)))
    console.say(lines)
    return False
