"""JSON read straight into records, whose types are made from its schema.

Parsing and validating are one step then, at under half the cost. The types may accept less than
the schema does, and never more. Whatever they refuse goes the plain way, through ``jsontext`` and
``schema``, which alone say what is wrong. So the schema stays the one statement of the format.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, reduce
from keyword import iskeyword
from operator import or_
from pathlib import Path
from types import GenericAlias, NoneType
from typing import Annotated, Any, Literal

import msgspec

from .._core import jsontext, schema

ABSENT: Any = msgspec.UNSET
"""The value of a key that is left out. It is false."""
_LARGEST_BOUND = 2**63 - 1  # the largest that msgspec takes
_REMARKS = frozenset({"$schema", "$id", "$defs", "title", "description", "default"})
_TYPE_BOUND_BY = {
    **dict.fromkeys(["minimum", "maximum"], "integer"),
    **dict.fromkeys(["items", "minItems", "maxItems"], "array"),
    **dict.fromkeys(["properties", "required", "additionalProperties"], "object"),
    "minLength": "string",
}
_Schema = Mapping[str, Any]


def read(text: str, schema_file: Path, vet: Callable[[Any], None] | None = None) -> Any:
    """Parse JSON into records, with keys as attributes (`class_` for `class`) and lists as tuples.

    ``vet`` sees a document that may break the schema before the schema does, and may refuse it.
    """
    with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
        records = _decoder(schema_file).decode(text)
        if jsontext.has_every_key(msgspec.json.encode(records), of=text):
            return records
    document = jsontext.parse(text)
    if vet:
        vet(document)
    schema.validate(document, schema_file)
    return msgspec.convert(document, _root_type(schema_file, is_bounded=False))


@cache
def _decoder(schema_file: Path) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(_root_type(schema_file, is_bounded=True))


@cache
def _root_type(schema_file: Path, *, is_bounded: bool) -> Any:
    root = schema.read_schema(schema_file)

    def type_of(whole: _Schema) -> Any:
        """Make a schema's type. Each case names all its keywords, so none goes unenforced."""
        match {keyword: value for keyword, value in whole.items() if keyword not in _REMARKS}:
            case {**rest} if not rest:
                return Any
            case {"$ref": target, **rest} if not rest:
                return type_of(root["$defs"][target.removeprefix("#/$defs/")])
            case {"const": value, **rest} if not rest:
                return Literal[value]
            case {"enum": values, **rest} if not rest:
                return Literal[tuple(values)]
            case {"type": "boolean", **rest} if not rest:
                return bool
            case {"type": [*names], **rest}:
                return reduce(or_, (type_of(_narrowed(rest, name)) for name in names))
            case {"type": "null", **rest} if not rest:
                return NoneType
            case {"type": "string", **rest} if rest.keys() <= {"minLength"}:
                return Annotated[str, msgspec.Meta(min_length=rest.get("minLength"))]
            case {"type": "integer", "minimum": least, "maximum": most, **rest} if not rest:
                bounds = msgspec.Meta(ge=max(least, -_LARGEST_BOUND), le=min(most, _LARGEST_BOUND))
                return Annotated[int, bounds] if is_bounded else int
            case {"type": "array", "items": item, **rest} if rest.keys() <= {"minItems"}:
                items = GenericAlias(tuple, (type_of(item), ...))
                return Annotated[items, msgspec.Meta(min_length=rest.get("minItems"))]
            case {"type": "array", "items": item, "minItems": n, "maxItems": most, **rest}:
                if n == most and not rest:
                    return GenericAlias(tuple, (type_of(item),) * n)
            case {"type": "object", "additionalProperties": item, **rest} if not rest:
                return GenericAlias(dict, (str, type_of(item)))
            case {"type": "object", "properties": keys, "required": required, **rest}:
                needs = rest.pop("dependentRequired", {})
                is_closed = rest == {"additionalProperties": False}
                if (is_closed or not rest) and {*required} <= {*keys}:
                    types = {key: type_of(keys[key]) for key in keys}
                    return _record(types, required, needs, is_closed=is_closed)
        raise TypeError(f"no type says all that this schema does: {whole}")

    return type_of(root)


def _narrowed(keywords: _Schema, type_name: str) -> _Schema:
    """Make the schema for one of several types, without the keywords that bind only others."""
    own = {k: v for k, v in keywords.items() if _TYPE_BOUND_BY.get(k, type_name) == type_name}
    return {"type": type_name, **own}


def _record(
    types: Mapping[str, Any],
    required: list[str],
    needs: Mapping[str, list[str]],
    *,
    is_closed: bool,
) -> Any:
    name = {key: f"{key}_" if iskeyword(key) else key.replace("$", "_") for key in types}
    fields = [
        (name[key], its) if key in required else (name[key], its | msgspec.UnsetType, ABSENT)
        for key, its in types.items()
    ]

    def hold_to_needs(record: Any) -> None:
        stated = {key for key in types if getattr(record, name[key]) is not ABSENT}
        if not all(stated.issuperset(needs.get(key, ())) for key in stated):
            raise ValueError("a key lacks another that it needs")

    return msgspec.defstruct(
        "Record",
        fields,
        kw_only=True,
        gc=False,
        forbid_unknown_fields=is_closed,
        rename={attribute: key for key, attribute in name.items()},
        namespace={"__post_init__": hold_to_needs} if needs else {},
    )
