"""What a user can expect of the operators that a program leaves on the CPU."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from ..._core.facts import unanswered
from ..._core.findings import EXPECT_FAILED, Finding
from ..._core.format import Options
from ..._core.identity import Identity
from ..._core.wording import count, excerpt, listing
from ..shared.typos import misspelt
from .causes import by_type
from .program import CpuOperator, Offload, counted_by_type

KEYS = ("not_on_cpu", "only_on_cpu")
_VARIANT = re.compile(r"_(?:[23]D|V2)\Z")


def unmet(offload: Offload, why_unknown: str, expectation: Options) -> Iterator[Finding]:
    for key in filter(expectation.__contains__, KEYS):
        wanted: Sequence[str] = expectation[key]
        stated = f"{key} = [{listing(list(map(excerpt, wanted)))}]"
        if offload.on_the_cpu is None:
            yield unanswered(f"{stated} cannot be answered: {why_unknown}")
            continue
        offenders = [
            operator
            for operator in offload.on_the_cpu
            if any(_matches(operator, each) for each in wanted) == (key == "not_on_cpu")
        ]
        if offenders:
            verb = "breaks" if len(offenders) == 1 else "break"
            headline = f"{count(len(offenders), 'operator')} on the CPU {verb} {stated}"
            yield EXPECT_FAILED.finding("\n".join([headline, *map(_told, offenders)])).identified(
                Identity(excerpt(f"{key}: {each.type} {''.join(each.outputs[:1])}", 1000))
                for each in offenders
            )
        elif not offload.on_the_npu:
            types = by_type(counted_by_type(offload.on_the_cpu))
            headline = f"{stated} fails, as every operator is on the CPU"
            yield EXPECT_FAILED.finding("\n".join([headline, *types]))
    if "not_on_cpu" in expectation:
        yield from _typos(offload, expectation["not_on_cpu"])


def _typos(offload: Offload, entries: Sequence[str]) -> Iterator[Finding]:
    def is_on_cpu(entry: str) -> bool:
        return any(_matches(operator, entry) for operator in offload.on_the_cpu or ())

    def is_in_file(entry: str) -> bool:
        return is_on_cpu(entry) or any(entry == output for output, _ in offload.on_the_npu)

    known = {
        spelling: each for each in reversed(offload.known_types) for spelling in _spellings(each)
    }
    return misspelt(entries, known, is_in_file=is_in_file, would_fail=is_on_cpu)


def _matches(operator: CpuOperator, pattern: str) -> bool:
    """Match an output's name as it stands, and a type in any of its spellings, such as `Conv2D`."""
    if any(pattern == name or fnmatchcase(name, pattern) for name in operator.outputs):
        return True
    spellings = _spellings(operator.type) | ({"custom"} if operator.is_custom else set())
    return any(fnmatchcase(each, pattern.lower()) for each in spellings)


def _spellings(operator_type: str) -> set[str]:
    spellings = {operator_type.lower(), _VARIANT.sub("", operator_type).lower()}
    return spellings | {each.replace("_", "") for each in spellings}


def _told(operator: CpuOperator) -> str:
    outputs = listing([excerpt(name, 100) for name in operator.outputs], 3) or "nothing"
    return f"{excerpt(operator.type, 60)} in step {operator.step}, which makes {outputs}"
