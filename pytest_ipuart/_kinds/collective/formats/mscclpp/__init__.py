"""The JSON execution plans that the DSL of MSCCL++ writes."""

import re
from typing import Any

from ....._core import jsontext, schema
from ....._core.findings import SCHEMA, InputError
from ....._core.format import Format, Options
from ....._core.source import Source
from ...plans.model import Plan
from ...plans.wording import Listing
from ..sizes import refuse_beyond_limits
from . import document

SCHEMA_FILE = schema.SCHEMAS / "collective-plan.schema.json"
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
    if source.head.lstrip().startswith(("[", "{")) and _PART_OF_A_PLAN.search(source.head):
        return "it holds an MSCCL++ plan, or part of one, but has no list 'gpus' at its top"
    return None


def read(source: Source, options: Options) -> Plan:
    root = jsontext.parse(source.text)
    _refuse_the_older_language(root)
    schema.validate(root, SCHEMA_FILE)
    counts = [gpu.get(key, 0) for gpu in root["gpus"] for key in document.COUNTS.values()]
    refuse_beyond_limits(len(root["gpus"]), max(counts, default=0), 0, line=None)
    header, gpus, flaws = document.resolve(root)
    operations = [each for gpu in gpus for block in gpu.blocks for each in block]
    return Plan(header, gpus, Listing(operations, source.text), flaws, options.get("max_bytes"))


FORMAT = Format[Any](recognise=recognise, read=read, resembles=resembles)


def _refuse_the_older_language(root: object) -> None:
    match root:
        case {"gpus": [{"inputChunks": _}, *_]}:
            message = (
                "this plan is in the older language of MSCCL++, from before August 2025: "
                "it has 'inputChunks' and other operations, and today's runtime cannot load it"
            )
            cure = "Compile it again with today's DSL, or list it under `exclude`."
            raise InputError(SCHEMA.finding(message, pointer=("gpus", 0, "inputChunks"), cure=cure))
