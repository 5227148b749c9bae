"""The names of the files that XLA dumps for one program."""

import re
from collections.abc import Iterator

from ..._core.format import Naming

ADDRESSES = "buffer-assignment.txt"
USES = "buffer-assignment-values.txt"
LIVE_RANGES = "live-range.txt"
COMPANIONS = (USES, LIVE_RANGES)
REPORT = "memory-usage-report.txt"
"""A summary that is no part of the plan. Its totals show whether addresses alone are whole."""
OPTIMISED = "after_optimizations.txt"
"""The program in the form in which it runs."""
_ENDS = ("", ".gz")
# The number counts all that the process has compiled. A flag puts the time in front of it.
_MODULE = re.compile(r"(?:\d+\.)?module_(?P<number>\d+)\.")
_GPU = re.compile(r"(\.sm_\d+\.\d+)(a?)(?=_gpu_after_optimizations[-.])")


def stem(name: str, part: str = ADDRESSES) -> str | None:
    """Return the name without this part's ending, or None if it does not end so."""
    plain = name.removesuffix(".gz")
    return plain.removesuffix(part) if plain.endswith(part) else None


def companions(name: str) -> Iterator[str]:
    if (start := stem(name)) is not None:
        yield from (start + part + end for part in (*COMPANIONS, REPORT) for end in _ENDS)


def belongs_to(name: str) -> Iterator[str]:
    for part in COMPANIONS:
        if (start := stem(name, part)) is not None:
            yield from (start + ADDRESSES + end for end in _ENDS)


def is_optimised(name: str) -> bool:
    return stem(name, OPTIMISED) is not None


def _has_golden(name: str) -> bool:
    return stem(name) is not None or is_optimised(name)


def is_by_product(name: str) -> bool:
    module = _MODULE.match(name)
    return module is not None and len(module["number"]) >= 4 and not _is_telling(name)


def _lasting(name: str) -> str:
    if not _has_golden(name):
        return name
    module = _MODULE.match(name)
    return name[module.end() if module else 0 :].removesuffix(".gz")


def _example(name: str) -> str:
    return f"module_0000.{name}" if _has_golden(name) else name


def _is_telling(name: str) -> bool:
    """Whether XLA would give this name to a part of a plan."""
    is_a_part = any(stem(name, part) is not None for part in (ADDRESSES, *COMPANIONS))
    return is_a_part and bool(_MODULE.match(name))


def _respelled(name: str) -> str:
    """Newer versions add an `a` to a GPU's compute capability: `sm_9.0` became `sm_9.0a`."""
    return _GPU.sub(lambda found: found[1] + ("" if found[2] else "a"), name)


NAMING = Naming(_lasting, _example, _is_telling, respelled=_respelled)
