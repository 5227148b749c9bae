"""Reading the settings, and refusing wrong ones."""

import os
from collections.abc import Iterable, Iterator, Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from .. import _formats, _settings_file
from .._core import schema
from .._core.findings import SCHEMA, UNREADABLE, Finding, InputError, JsonPath, UsageError
from .._core.jsontext import spell
from .._core.text import decode
from .._core.wording import excerpt, inert, unknown_name
from . import names
from .project import Project
from .settings import BOUNDS, ENTRY_LISTS, Settings, merged, patterns

SCHEMA_FILE = schema.SCHEMAS / "settings.schema.json"
_WITH_PATH_ALONE = {
    "expect": "expects nothing; add a limit",
    "override": "overrides nothing; add `severity` or a kind's settings",
}


def find_settings(start: Path, pytest_ini: Path | None = None) -> Settings:
    for file in _settings_file.candidates(start, pytest_ini):
        if (values := _values_in(file, is_chosen=False)) is not None:
            shared = file.with_name(_settings_file.SHARED_NAME)
            if file.name == _settings_file.OWN_NAME and _has_settings(shared):
                both = f"{inert(str(file))} and {shared.name} beside it both hold settings"
                raise UsageError(f"{both}; move them all into one, or choose one with --config")
            return Settings(file, values)
    return Settings()


def chosen_settings(file: Path) -> Settings:
    """Read the settings in a file that the user named. No other file is looked at."""
    if not os.path.isfile(file):
        raise UsageError(f"{inert(str(file))}: there is no such settings file; correct the path")
    if (values := _values_in(file, is_chosen=True)) is None:
        raise UsageError(f"{inert(str(file))} has no table [tool.ipuart]; add it, or name another")
    return Settings(Path(os.path.normpath(file)), values, is_chosen=True)


def _values_in(file: Path, *, is_chosen: bool) -> dict[str, Any] | None:
    try:
        return read_settings(file, may_be_own=is_chosen)
    except InputError as error:
        causes = (
            ": ".join(filter(None, (inert(str(file)), f.where, f.message))) for f in error.findings
        )
        raise UsageError("\n".join(causes)) from None


def overlooked_settings(project: Project, named: Iterable[str | Path]) -> list[str]:
    """Notes on settings that lie around these paths, and that the user may believe to apply."""
    if project.settings.is_chosen:
        return []
    passed = {project.settings.file, *_settings_file.candidates(project.here)}
    folders = _settings_file.folders_of(project.here, named)
    around = {file for folder in folders for file in _settings_file.candidates(folder)}
    return [
        f"the settings in {project.shown(file)} were not used; run from its folder to use them"
        for file in sorted(around - passed)
        if _has_settings(file)
    ]


def _has_settings(file: Path) -> bool:
    try:
        return _settings_file.may_hold_settings(file) and read_settings(file) is not None
    except InputError:
        return True


def read_settings(file: Path, *, may_be_own: bool = False) -> dict[str, Any] | None:
    """Read and validate our settings. Gives None for a shared file that lacks our table.

    With ``may_be_own``, a file of any name may have our keys at its top.
    """
    import tomli

    try:
        document: Any = tomli.loads(decode(file.read_bytes()))
    except (OSError, ValueError, RecursionError) as error:
        message = f"cannot be read as TOML: {excerpt(str(error), 200)}"
        raise InputError(UNREADABLE.finding(message, cure="Correct the settings.")) from None
    is_shared = not may_be_own or "tool" in document or file.name == _settings_file.SHARED_NAME
    if file.name != _settings_file.OWN_NAME and is_shared:
        tools = document.get("tool")
        if (document := tools.get("ipuart") if isinstance(tools, dict) else None) is None:
            return None
    elif "tool" in document:
        raise InputError(SCHEMA.finding("in this file, write the keys without [tool.ipuart]"))
    further = (SCHEMA.finding(cause, spell(path)) for path, cause in _further_faults(document))
    if findings := _schema_faults(document) or list(further):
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
    for kind in _formats.kinds():
        if kind.settings is not None:
            extended["properties"][kind.name] = kind.settings
            in_part = {key: value for key, value in kind.settings.items() if key != "required"}
            extended["$defs"]["override"]["properties"][kind.name] = in_part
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


def _further_faults(values: Mapping[str, Any]) -> Iterator[tuple[JsonPath, str]]:
    """Find the faults that the schema cannot know of, such as a name that no kind declares."""

    for path, what, name in _names(values):
        if what == "pattern":
            if cause := names.why_invalid(name):
                yield path, cause
        elif name not in _known(what):
            yield path, unknown_name(what, name, set(_known(what)))
    for key, position, entry in _entries(values):
        if key in _WITH_PATH_ALONE and not entry.keys() - {"path"}:
            yield (key, position), f"the entry {_WITH_PATH_ALONE[key]}, or remove it"
        if all(each.startswith("!") for each in patterns(entry)):
            yield (key, position, "path"), '`!` only takes matches back; put "*" first'
    for key in ("artifacts", "golden", "baseline"):
        if "\0" in values.get(key, ""):
            yield (key,), "a path cannot hold a NUL"
    layers: dict[JsonPath, Any] = {(): values}
    layers |= {("override", n): entry for n, entry in enumerate(values.get("override", ()))}
    for place, layer in layers.items():
        for kind in _formats.kinds():
            if kind.settings_faults and kind.name in layer:
                for key, cause in kind.settings_faults(merged([values, layer], kind.name)):
                    yield (*place, kind.name, key), cause


def _entries(values: Mapping[str, Any]) -> Iterator[tuple[str, int, Mapping[str, Any]]]:
    for key in (*ENTRY_LISTS, "reader"):
        yield from ((key, position, entry) for position, entry in enumerate(values.get(key, ())))


def _names(values: Mapping[str, Any]) -> Iterator[tuple[JsonPath, str, str]]:
    for key, what in (("exclude", "pattern"), ("brief", "pattern"), ("severity", "rule")):
        yield from (((key,), what, name) for name in values.get(key, ()))
    fields = {
        "path": "pattern",
        "rule": "rule",
        "changes": "change",
        **dict.fromkeys((*BOUNDS, "within"), "fact"),
        "severity": "rule",
    }
    for key, position, entry in _entries(values):
        for name, what in fields.items():
            stated = entry.get(name, ())
            for value in [stated] if isinstance(stated, str) else stated:
                yield (key, position, name), what, value


def _known(what: str) -> Iterable[str]:
    if what == "rule":
        return (rule.name for rule in _formats.rules())
    if what == "fact":
        return (fact for kind in _formats.kinds() for fact in kind.declared_facts)
    return _formats.change_names()
