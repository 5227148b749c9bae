"""XLA's optimised HLO, from a dump or from `compiled.as_text()`."""

import re

from ...._core.findings import UNREADABLE, InputError
from ...._core.format import Format, Options
from ...._core.source import Source
from ...._kinds.collective.modules.model import FACTS, Module
from .. import files
from ..parts import plain
from .opcodes import OP_BY_OPCODE

_OPENING = "HloModule "
_SEVERAL_DEVICES = r",\s*(?:replica_count|num_partitions)=(?!1\b)"
# No string comes before an opcode, so a name within one is not taken for it.
_COLLECTIVE = rf'(?m)^[^"\n]*? (?:{"|".join(OP_BY_OPCODE)})\((?!.*is_host_transfer=true)'
_NOT_OPTIMISED = (
    "the module is not optimised yet, so it lacks the collectives that the partitioner adds: "
    "its header has no `is_scheduled=true`"
)
COMPILE_IT = (
    "Take `compiled.as_text()` after `.lower(...).compile()`, or the file of a dump that ends in "
    f"{files.OPTIMISED}."
)


def recognise(source: Source) -> bool:
    is_other_stage = files.is_by_product(source.name) and not files.is_optimised(source.name)
    return plain(source.head).lstrip().startswith(_OPENING) and not is_other_stage


def dismisses(source: Source) -> str | None:
    start = plain(source.head).lstrip()
    if start.startswith("module @"):
        return "it is MLIR, which is not optimised yet; take the text after `.compile()`"
    return _NOT_OPTIMISED if start.startswith(_OPENING) and _is_unscheduled(start) else None


def spares(source: Source) -> str | None:
    if _is_unscheduled(header := _header(source)):
        return _NOT_OPTIMISED
    if not header or re.search(_SEVERAL_DEVICES, header):
        return None
    names = [f"{opcode}(" for opcode in OP_BY_OPCODE]
    if source.mentions(*names) and re.search(_COLLECTIVE, plain(source.text)):
        return None
    return "the module is for one device, and has no collective"


def read(source: Source, options: Options) -> Module:
    from .reading import module_of  # its patterns are slow to compile

    if _is_unscheduled(_header(source)):
        raise InputError(UNREADABLE.finding(_NOT_OPTIMISED, line=1, cure=COMPILE_IT))
    return module_of(plain(source.text))


def _is_unscheduled(header: str | None) -> bool:
    return header is not None and not re.search(r",\s*is_scheduled=true\b", header)


def _header(source: Source) -> str | None:
    """Give the first line, or None if the text is cut short within it."""
    start = source.head if "\n" in source.head.lstrip() else source.text
    found = re.match(r"\s*+([^\r\n]*+)[\r\n]", start)
    return found[1] if found else None


FORMAT = Format(
    name="xla-hlo",
    kind="collective",
    recognise=recognise,
    read=read,
    dismisses=dismisses,
    spares=spares,
    ignores=("runtime", "max_bytes", "collective", "root"),
    facts=[fact.name for fact in FACTS],
    gives_way=True,
)
