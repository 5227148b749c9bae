"""The JSON execution plans that the DSL of MSCCL++ writes."""

import re
from typing import Any

from ..._core import jsontext
from ..._core.format import Format, Options
from ..._core.source import Source
from ..._kinds.collective.model import FACT_NAMES, Collective

_OF_A_GPU = re.compile(r'"threadblocks"\s*+:\s*+\[|"input(?:_c|C)hunks"\s*+:\s*+\d')
_PART_OF_A_PLAN = re.compile(r'"input_chunks"\s*+:\s*+\d.*"threadblocks"\s*+:\s*+\[', re.DOTALL)
_HEADER_KEYS = ("collective", "protocol", "inplace")
_NO_GPUS = re.compile(r'"gpus"\s*+:\s*+\[\s*+\]')


def recognise(source: Source) -> bool:
    if source.has_json_key("gpus") and any(map(_OF_A_GPU.search, source.stretches())):
        return True
    head = source.head
    if not all(jsontext.has_key(head, [key]) for key in _HEADER_KEYS):
        return False
    is_cut_short = jsontext.has_key(head, []) is None and head == source.opening
    return is_cut_short or bool(_NO_GPUS.search(head))


def resembles(source: Source) -> str | None:
    if jsontext.is_container(source.head) and _PART_OF_A_PLAN.search(source.head):
        return "it holds an MSCCL++ plan, or part of one, but has no list 'gpus' at its top"
    return None


def read(source: Source, options: Options) -> Collective:
    from .reading import plan_of  # most runs meet no such file, and need not load all this

    return plan_of(source, options)


FORMAT = Format[Any](
    name="mscclpp",
    kind="collective",
    recognise=recognise,
    read=read,
    resembles=resembles,
    facts=FACT_NAMES,
    ignores=("runtime",),
)
