"""What a user can expect of a compilation. What the log cannot answer fails."""

import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from ..._core.facts import Part, beyond_bounds
from ..._core.findings import EXPECT_FAILED, Finding
from ..._core.format import Options
from ..._core.wording import count, excerpt, listing
from . import explain
from .records import (
    CPU_PROVIDER,
    Compilation,
    Fallback,
    is_filtered,
    is_follower,
    why_nothing_is_offloaded,
)

_BOUNDS = {
    "min_offload": ("min", "offload"),
    "max_cpu_ops": ("max", "cpu_ops"),
    "max_subgraphs": ("max", "subgraphs"),
}
_LISTS = ("not_on_cpu", "only_on_cpu", "allowed_reasons")
KEYS = (*_BOUNDS, *_LISTS, "target")
# What an ONNX type can become, in lower case and without punctuation or the marks of quantisation.
_XIR_FORMS = {
    "conv": r"(depthwise|transposed|transposeddepthwise)?conv([123]d)?(integer)?",
    "convtranspose": r"transposed(depthwise)?conv[123]d",
    "gemm": r"matmul",
    "matmul": r"matmulinteger|matmulnbits",
    "add": r"eltwise",
    "mul": r"eltwise",
    "maxpool": r"(max)?pool([12]d)?",
    "averagepool": r"(avg)?pool([12]d)?",
    "globalaveragepool": r"(avg)?pool([12]d)?",
    "reducemean": r"reductionmean",
    "reducemax": r"reductionmax",
    "reducesum": r"reductionsum",
    "batchnormalization": r"batchnorm",
    "resize": r"upsample",
    "slice": r"stridedslice",
}


def unmet(run: Compilation, part: Part, expectation: Options) -> Iterator[Finding]:
    for key, (side, fact) in _BOUNDS.items():
        if key in expectation:
            yield from beyond_bounds(part, {side: {fact: expectation[key]}})
    messages = [_list_failure(run, key, expectation[key]) for key in _LISTS if key in expectation]
    if (target := expectation.get("target")) is not None:
        if run.target is None:
            messages.append(f"the target should be {target}, but is unknown: {part.why_unknown}")
        elif not fnmatchcase(run.target, target):
            messages.append(f"the target is {excerpt(run.target)}, and should be {target}")
    yield from (EXPECT_FAILED.finding(m, part.where, line=part.line) for m in messages if m)


def _list_failure(run: Compilation, key: str, wanted: Sequence[str]) -> str | None:
    stated = f"{key} = [{listing(list(wanted))}]"
    named = (*run.fallbacks, *run.also_named)
    if key == "not_on_cpu":
        offenders = [f for f in named if any(_matches(f, pattern) for pattern in wanted)]
    else:
        allows = _matches if key == "only_on_cpu" else _has_reason
        causes = (f for f in named if not is_follower(f.type))
        offenders = [f for f in causes if not any(allows(f, pattern) for pattern in wanted)]
    if offenders and (key != "allowed_reasons" or run.listing == "compiler"):
        verb = "breaks" if len(offenders) == 1 else "break"
        headline = f"{count(len(offenders), 'operator')} on the CPU {verb} {stated}"
        return "\n".join([headline, *explain.breakdown(offenders)])
    if offenders:
        return f"{stated} cannot be answered: this file gives no reasons; check the compiler's log"
    if why_nothing_is_offloaded(run):
        return "\n".join(
            [f"{stated} fails, as every operator is on the CPU", *explain.background(run)]
        )
    if doubt := _doubt(run):
        return f"{stated} cannot be answered: {doubt}"
    return None


def _doubt(run: Compilation) -> str | None:
    """Why operators could be on the CPU that the file does not name."""
    if run.devices is not None and run.facts["cpu_ops"] == 0:
        return None
    if run.fatals and run.devices is None:
        return f"the compiler failed on line {run.fatals[0].line}"
    if run.unrecognized:
        return f"this was not understood: '{excerpt(run.unrecognized[0].text)}'"
    announced = (run.providers or {}).get(CPU_PROVIDER, 0)
    if run.listing == "placements" and len(run.fallbacks) < announced:
        return (
            f"only {len(run.fallbacks):,} of {announced:,} CPU nodes are listed; keep the whole log"
        )
    if run.listing is None or run.ending == "truncated" or is_filtered(run):
        return explain.why_unknown(run)
    return None


def _has_reason(fallback: Fallback, pattern: str) -> bool:
    wanted = pattern.casefold()
    return any(wanted in r or fnmatchcase(r, wanted) for r in map(str.casefold, fallback.reasons))


def _matches(fallback: Fallback, pattern: str) -> bool:
    is_named = pattern == fallback.name or fnmatchcase(fallback.name, pattern)
    # A matrix product that became a convolution shows it only in its name.
    was_product = (
        pattern in ("Gemm", "MatMul") and "conv" in fallback.type and pattern in fallback.name
    )
    return is_named or was_product or _is_of_type(fallback.type, pattern)


@cache
def _is_of_type(actual: str, pattern: str) -> bool:
    if fnmatchcase(actual.lstrip(":").lower(), pattern.lstrip(":").lower()):
        return True
    if not pattern.isalnum():
        return False
    bare = re.sub(r"[^a-z0-9]", "", re.sub(r"^.*:|^qlinear|-fix$", "", actual.lower()))
    wanted = pattern.lower()
    return bare == wanted or bool(re.fullmatch(_XIR_FORMS.get(wanted, wanted), bare))
