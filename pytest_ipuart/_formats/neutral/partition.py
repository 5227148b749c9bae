"""Partition documents: every operator of one model, with its device."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from boltons.dictutils import FrozenDict

from ..._core.division import Division
from ..._core.findings import Finding, JsonPath
from ..._core.format import Options
from ..._core.wording import excerpt
from ..._kinds.partition.model import CPU_TIME_SHARE, FACTS, Partition
from ..._kinds.partition.records import DOCUMENT, Compilation, Fallback, Node, Quote
from . import document

_CPU = "CPU"
"""What the model calls the CPU. Every other device is in lower case, so none has this name."""
_NAMES_OF_THE_CPU = ("cpu", "host")
_DEFAULT_ACCELERATORS = ("npu",)


def read(stated: Any, options: Options) -> Partition:
    operators = stated.operators
    document.hold_to_limit(operators=len(operators), errors=len(stated.errors or ()))
    document.positions("operators", operators)
    has_list = isinstance(stated.accelerators, tuple)
    known = {_CPU, *_accelerators(stated.accelerators if has_list else _DEFAULT_ACCELERATORS)}
    devices = [_device(each.device) for each in operators]
    fallbacks, others, labels, unlisted, unlabelled = [], [], set(), [], None
    for position, (each, device) in enumerate(zip(operators, devices, strict=True)):
        reasons = (each.reason,) if each.reason else ()
        if device not in known:
            unlisted.append(Fallback(each.name, each.type, reasons, None, position, device))
        if device == _CPU:
            fallbacks.append(Fallback(each.name, each.type, reasons, None, position))
            continue
        others.append(Node(device, each.type, each.name))
        if isinstance(each.subgraph, str | int):
            labels.add(each.subgraph)
        elif unlabelled is None:
            unlabelled = position
    run = Compilation(
        line=1,
        listing=DOCUMENT,
        target=stated.target or None,
        devices=FrozenDict(Counter(devices)),
        running_subgraphs=len(labels) if unlabelled is None else None,
        fallbacks=tuple(fallbacks),
        other_nodes=tuple(others),
        fatals=tuple(Quote(text, None) for text in stated.errors or ()),
        unlisted=tuple(unlisted),
        unlabelled=unlabelled,
    )
    return Partition((run,))


@lru_cache(maxsize=64)
def _device(name: str) -> str:
    lowered = name.lower()
    return _CPU if lowered in _NAMES_OF_THE_CPU else lowered


def _accelerators(names: Sequence[str]) -> dict[str, int]:
    """Map each listed device to its position. Refuse the CPU, and a device that is listed twice."""
    listed: dict[str, int] = {}
    for position, name in enumerate(names):
        device, path = _device(name), ("accelerators", position)
        if device == _CPU:
            raise document.refusal(path, f"'{name}' is the CPU, which is no accelerator")
        if (earlier := listed.setdefault(device, position)) != position:
            raise document.refusal(path, f"'{excerpt(name)}' repeats accelerators[{earlier}]")
    return listed


def divide(stated: Any, partition: Partition, finding: Finding) -> Division[JsonPath]:
    """Divide a document into its operators and errors, to reduce it."""
    return document.division(stated, ("operators", "errors"), "total_ops", [finding.pointer])


FORMAT = document.format_of(
    "partition", read, divide, facts=[fact.name for fact in FACTS if fact is not CPU_TIME_SHARE]
)
