"""Judging every compilation of a log."""

from collections.abc import Iterator, Sequence

from ..._core.findings import Finding
from ..._core.format import Options
from ..._core.wording import count, excerpt
from . import explain, rules
from .expectations import unmet
from .model import Partition
from .records import KNOWN_DEVICES, Compilation, why_nothing_is_offloaded


def check(partition: Partition, expectations: Sequence[Options]) -> Iterator[Finding]:
    for run, part in zip(partition.compilations, partition._parts, strict=True):
        yield from _faults(run, part.where)
        for expectation in expectations:
            yield from unmet(run, part, expectation)


def _faults(run: Compilation, where: str) -> Iterator[Finding]:
    idle = why_nothing_is_offloaded(run)
    for text, line in run.fatals:
        cause, *details = explain.fatal(text)
        if idle:
            details.append("the error was swallowed, and the whole model fell back to the CPU")
        yield rules.FATAL.finding(
            "\n".join([f"the compiler failed: {cause}", *details]), where, line=line
        )
    if run.ending == "truncated":
        message = "the log is cut short: this compilation has no 'Compile done.', fatal or summary"
        yield rules.TRUNCATED.finding(message, where, line=run.line)
    if idle:
        yield rules.NO_OFFLOAD.finding("\n".join(explain.background(run)), where, line=run.line)
    elif (
        run.facts["unit"] is None
        and run.facts["subgraphs"] is None
        and not (run.fatals or run.ending or run.unrecognized)
    ):
        message = "nothing says where this model runs, as after a cache hit"
        yield rules.NO_INFORMATION.finding(message, where, line=run.line)
    for text, line in run.unrecognized:
        yield rules.UNRECOGNIZED.finding(f"not counted: '{excerpt(text, 300)}'", where, line=line)
    for device, number in (run.devices or {}).items():
        if device not in KNOWN_DEVICES:
            message = f"counted as offloaded: {count(number, 'node')} on '{excerpt(device, 40)}'"
            yield rules.UNKNOWN_DEVICE.finding(message, where, line=run.line)
