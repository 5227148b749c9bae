"""MSCCL's XML, in the dialects of all three runtimes."""

from typing import Any

from ..._core.division import Division
from ..._core.findings import Finding
from ..._core.format import Format, Options
from ..._core.source import Source
from ..._kinds.collective.model import FACT_NAMES, Collective
from . import markup


def recognise(source: Source) -> bool:
    return markup.find_root(source.opening) is not None


def resembles(source: Source) -> str | None:
    if markup.is_embedded(source.opening):
        return "it holds a schedule, but inside another document or after 64 kB of other text"
    return None


def read(source: Source, options: Options) -> Collective:
    from .reading import schedule_of  # most runs meet no such file, and need not load all this

    return schedule_of(source, options)


def divide(source: Source, schedule: Any, finding: Finding) -> Division[Any]:
    from ..._kinds.collective.schedules import dividing
    from .writing import to_xml

    return dividing.divide(schedule, finding, to_xml)


FORMAT = Format[Any](
    name="msccl",
    kind="collective",
    recognise=recognise,
    read=read,
    resembles=resembles,
    facts=FACT_NAMES,
    divide=divide,
)
