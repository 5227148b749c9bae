"""JSON Schema validation: jsonschema-rs decides, and jsonschema explains a refusal."""

import json
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .findings import SCHEMA, Finding, InputError, JsonPath
from .jsontext import spell
from .wording import excerpt, listing, unknown_name

if TYPE_CHECKING:
    from jsonschema import ValidationError

_MOST_ERRORS = 20
_PACKAGE = Path(__file__).parent.parent
# In the wheel the folder is inside the package; in a checkout it is beside it.
SCHEMAS = _PACKAGE / "schemas" if (_PACKAGE / "schemas").is_dir() else _PACKAGE.parent / "schemas"


@cache
def read_schema(file: Path) -> dict[str, Any]:
    schema: dict[str, Any] = json.loads(file.read_text(encoding="utf-8"))
    return schema


@cache
def _fast_validator(file: Path) -> Any:
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator(read_schema(file))


def is_valid(document: Any, file: Path) -> bool:
    try:
        return bool(_fast_validator(file).is_valid(document))
    except (ValueError, OverflowError):  # a value that JSON does not have, such as a TOML date
        return False


def validate(document: Any, file: Path) -> None:
    if not is_valid(document, file) and (findings := explain(document, read_schema(file))):
        raise InputError(*findings)


def explain(document: Any, schema: Mapping[str, Any]) -> list[Finding]:
    from jsonschema import Draft202012Validator

    errors = Draft202012Validator(schema).iter_errors(document)
    findings = []
    for error in islice(errors, _MOST_ERRORS):
        path = tuple(error.absolute_path)
        findings += [fault_at(path, cause) for cause in _causes(error)]
    if next(errors, None):
        findings.append(SCHEMA.finding("more values do not fit; fix these to see the rest"))
    return list(dict.fromkeys(findings))


def _causes(error: "ValidationError") -> Iterator[str]:
    """Word a validator's error briefly, as its own message may quote the entire document."""
    rule: Any = error.validator_value
    schema: Any = error.schema
    instance: Any = error.instance
    value = _short(instance)
    match str(error.validator):
        case "required":
            yield from (f"'{key}' is missing" for key in rule if key not in instance)
        case "additionalProperties":
            known = schema.get("properties", {})
            yield from (unknown_name("key", key, known) for key in instance if key not in known)
        case _ if "title" in schema and not isinstance(instance, dict):
            yield f"{value} is not {schema['title']}"
        case "type":
            yield f"{value} is not of type {rule if isinstance(rule, str) else ' or '.join(rule)}"
        case "enum" if isinstance(instance, str):
            yield unknown_name("value", instance, map(str, rule))
        case "enum":
            yield f"{value} is not one of {listing([_short(choice) for choice in rule])}"
        case "minimum":
            yield f"{value} is below the minimum of {rule}"
        case "maximum":
            yield f"{value} overflows: the maximum is {rule}"
        case _:
            yield excerpt(error.message, 160)


def _short(value: Any) -> str:
    return excerpt(json.dumps(value, default=str, ensure_ascii=False), 60)


def fault_at(path: JsonPath, cause: str) -> Finding:
    return SCHEMA.finding(cause, spell(path), pointer=path)


def too_new(document: Any, key: str, known: int) -> str | None:
    """Say that a document's version, under this key, is newer than ``known``, if it is."""
    version = document.get(key) if isinstance(document, dict) else None
    if isinstance(version, int) and version > known:
        return f"it has format version {version}, newer than {known}; upgrade pytest-ipuart"
    return None
