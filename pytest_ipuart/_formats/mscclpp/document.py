"""From a plan's text to the data that collective-plan.schema.json describes."""

from typing import Any

from ..._core import jsontext, schema
from ..._core.findings import SCHEMA, InputError

SCHEMA_FILE = schema.SCHEMAS / "collective-plan.schema.json"
Data = dict[str, Any]


def document_of(text: str) -> Data:
    document: Data = jsontext.parse(text)
    _refuse_the_older_language(document)
    schema.validate(document, SCHEMA_FILE)
    return document


def _refuse_the_older_language(document: object) -> None:
    match document:
        case {"gpus": [{"inputChunks": _}, *_]}:
            message = (
                "this plan is in the older language of MSCCL++, from before August 2025: "
                "it has 'inputChunks' and other operations, and today's runtime cannot load it"
            )
            cure = "Compile it again with today's DSL, or list it under `exclude`."
            raise InputError(SCHEMA.finding(message, pointer=("gpus", 0, "inputChunks"), cure=cure))
