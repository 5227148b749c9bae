"""Reading and checking the settings."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import _kinds
from .._core import schema
from .._core.findings import SCHEMA, UNREADABLE, Finding, InputError, JsonPath, UsageError
from .._core.jsontext import spell
from .._core.kind import Options
from .._core.text import decode
from .._core.wording import excerpt, inert, unknown_name
from . import patterns, settings_file

SCHEMA_FILE = schema.SCHEMAS / "settings.schema.json"
GENERAL_CHANGES = ("artifact.added", "artifact.removed", "artifact.changed", "artifact.digest")


@dataclass(frozen=True)
class Settings:
    file: Path | None = None
    values: Mapping[str, Any] = field(default_factory=dict)

    def folder(self, key: str) -> Path | None:
        if self.file is None or key not in self.values:
            return None
        return self.file.parent / str(self.values[key]).replace("\\", "/")

    def options(self, kind: str) -> Options:
        options: Options = self.values.get(kind, {})
        return options

    def lists(self, key: str, name: str) -> bool:
        """Whether the patterns under ``exclude`` or ``brief`` match."""
        return patterns.matches(self.values.get(key, ()), name)

    def excludes_golden(self, name: str) -> bool:
        return self.lists("exclude", patterns.with_some_hash(name))

    def entries(self, key: str, names: Sequence[str]) -> list[tuple[int, Options]]:
        """The `expect`, `waive` or `tolerate` entries for any of the names, numbered."""
        return [
            (position, entry)
            for position, entry in enumerate(self.values.get(key, ()))
            if "path" not in entry or any(patterns.matches([entry["path"]], name) for name in names)
        ]

    def tolerances(self, names: Sequence[str]) -> list[Options]:
        return [entry for _, entry in self.entries("tolerate", names)]


def find_settings(start: Path) -> Settings:
    for file in settings_file.candidates(start):
        try:
            values = read_settings(file)
        except InputError as error:
            causes = (
                ": ".join(filter(None, (inert(str(file)), f.where, f.message)))
                for f in error.findings
            )
            raise UsageError("\n".join(causes)) from None
        if values is not None:
            return Settings(file, values)
    return Settings()


def read_settings(file: Path) -> dict[str, Any] | None:
    """None for a pyproject.toml without our table."""
    import tomli

    try:
        document: Any = tomli.loads(decode(file.read_bytes()))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(
            UNREADABLE.finding(f"cannot be read as TOML: {excerpt(str(error), 200)}")
        ) from None
    if file.name == settings_file.SHARED_NAME:
        tools = document.get("tool")
        if (document := tools.get("ipuart") if isinstance(tools, dict) else None) is None:
            return None
    elif "tool" in document:
        raise InputError(SCHEMA.finding("in this file, write the keys without [tool.ipuart]"))
    if findings := _schema_faults(document) or list(_name_faults(document)):
        raise InputError(*findings)
    return dict(_with_integers(document))


def check_expectation(expectation: Mapping[str, Any]) -> None:
    """Hold an assertion helper's arguments to what the settings allow."""
    __tracebackhide__ = True
    if expectation and (findings := _schema_faults({"expect": [expectation]})):
        raise ValueError("; ".join(f"{spell(f.pointer[2:])}: {f.message}" for f in findings))


def _schema_faults(document: Any) -> list[Finding]:
    if schema.is_valid(document, SCHEMA_FILE):
        return []
    # Other packages' kinds bring their own tables and expectations.
    extended = deepcopy(schema.read_schema(SCHEMA_FILE))
    for kind in _kinds.kinds():
        if kind.settings is not None:
            extended["properties"][kind.name] = kind.settings
        for key in kind.expectations:
            extended["$defs"]["expectation"]["properties"].setdefault(key, {})
    return schema.explain(document, extended)


def _with_integers(value: Any) -> Any:
    """Schemas take 4.0 for an integer, so the rest of the program must never see one."""
    if isinstance(value, dict):
        return {key: _with_integers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_integers(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _name_faults(values: Mapping[str, Any]) -> Iterator[Finding]:
    """What the schema cannot know: the names that the installed kinds declare."""

    def refuse(path: JsonPath, cause: str) -> Finding:
        return SCHEMA.finding(cause, spell(path))

    for path, what, name in _names(values):
        if what == "pattern":
            try:
                patterns.compile_patterns((name,))
            except (ValueError, re.error):
                yield refuse(path, f"'{excerpt(name)}' is not a valid .gitignore pattern")
        elif name not in _known(what):
            yield refuse(path, unknown_name(what, name, set(_known(what))))
    for position, entry in enumerate(values.get("expect", ())):
        if not entry.keys() - {"path"}:
            yield refuse(
                ("expect", position), "the entry expects nothing; add a limit, or remove it"
            )
    for key in ("artifacts", "golden"):
        if "\0" in values.get(key, ""):
            yield refuse((key,), "a path cannot hold a NUL")
    for key in ("memory", "executable"):
        start, end = values.get("patch", {}).get(key, (0, 1))
        if end <= start:
            yield refuse(("patch", key), "the end must lie above the start")


def _names(values: Mapping[str, Any]) -> Iterator[tuple[JsonPath, str, str]]:
    for key, what in (("exclude", "pattern"), ("brief", "pattern"), ("severity", "rule")):
        yield from (((key,), what, name) for name in values.get(key, ()))
    fields = {
        "path": "pattern",
        "rule": "rule",
        "changes": "change",
        "min": "fact",
        "max": "fact",
        "within": "fact",
    }
    for key in ("expect", "waive", "tolerate"):
        for position, entry in enumerate(values.get(key, ())):
            for name, what in fields.items():
                stated = entry.get(name, ())
                for value in [stated] if isinstance(stated, str) else stated:
                    yield (key, position, name), what, value


def _known(what: str) -> Iterable[str]:
    if what == "rule":
        return (rule.name for rule in _kinds.rules())
    if what == "fact":
        return (fact for kind in _kinds.kinds() for fact in kind.facts)
    return (*GENERAL_CHANGES, *(name for kind in _kinds.kinds() for name in kind.change_names))
