"""The JSON execution plans that the DSL of MSCCL++ writes."""

import re
from collections.abc import Sequence
from typing import Any

from ..._core import jsontext
from ..._core import schema as schema
from ..._core.findings import SCHEMA as SCHEMA
from ..._core.findings import InputError as InputError
from ..._core.format import Format, Options
from ..._core.source import Source
from ..._kinds.collective.model import FACT_NAMES
from ..._kinds.collective.plans.language import SIZE_KEYS
from ..._kinds.collective.plans.model import Plan
from ..._kinds.collective.plans.wording import Listing
from ..._kinds.collective.size_limits import refuse_beyond_limits
from .document import Data, document_of
from .resolving import resolve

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


def read(source: Source, options: Options) -> Plan:
    document = document_of(source.text)
    _refuse_beyond_limits(document["gpus"])
    header, gpus, flaws = resolve(document)
    operations = [each for gpu in gpus for block in gpu.blocks for each in block]
    return Plan(
        header,
        gpus,
        _listing=Listing(operations, source.text),
        _flaws=flaws,
        _max_bytes=options.get("max_bytes"),
    )


def _refuse_beyond_limits(gpus: Sequence[Data]) -> None:
    largest = max((gpu.get(key, 0) for gpu in gpus for key in SIZE_KEYS.values()), default=0)
    refuse_beyond_limits(len(gpus), largest, in_all=0, line=None)


FORMAT = Format[Any](
    name="mscclpp",
    kind="collective",
    recognise=recognise,
    read=read,
    resembles=resembles,
    facts=FACT_NAMES,
    ignores=("runtime",),
)
