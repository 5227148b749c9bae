"""The settings, and which of them apply to a name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import _formats, _settings_file
from .._core.format import Options
from .._core.wording import excerpt, listing
from . import names

ENTRY_LISTS = ("expect", "waive", "tolerate", "override")
BOUNDS = ("min", "max", "min_total", "max_total")
"""The tables of an `expect` entry that set limits on facts."""


@dataclass(frozen=True)
class Settings:
    file: Path | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    is_chosen: bool = False
    """Whether the user named the file, which a command that we offer must then do too."""

    def folder(self, key: str) -> Path | None:
        """The folder or file that a setting names, counted from the settings file."""
        if self.file is None or key not in self.values:
            return None
        return self.file.parent / str(self.values[key]).replace("\\", "/")

    def options(self, name: str) -> Mapping[str, Options]:
        """Each kind's own table, by the kind's name."""
        layers = self._layers(name)
        return {kind.name: merged(layers, kind.name) for kind in _formats.kinds()}

    def severities(self, name: str) -> Options:
        return merged(self._layers(name), "severity")

    def _layers(self, name: str) -> list[Options]:
        return [self.values, *self.entries("override", [name]).values()]

    def reader_for(self, name: str) -> str | None:
        """The `call` of the last reader whose path matches. Our own files go to none."""
        fitting = [each["call"] for each in self.values.get("reader", ()) if applies(each, name)]
        is_ours = name.endswith((names.GOLDEN_SUFFIX, *_settings_file.NAMES, names.BASELINE))
        return fitting[-1] if fitting and not is_ours else None

    def names_of(self, name: str) -> tuple[str, ...]:
        """A name, and then its file's if it could be one of several documents from a reader."""
        file = names.file_of_document(name)
        return (name, file) if file and self.reader_for(file) else (name,)

    def unread_file_of(self, name: str) -> list[str]:
        """The file, if any, that this document could come from, but which now has no reader."""
        file = names.file_of_document(name)
        return [file] if file and not self.reader_for(file) else []

    def is_excluded(self, name: str) -> bool:
        if "exclude" not in self.values:
            return False
        # In git, `!*/` only lets the patterns after it reach into folders, as ours always do.
        stated = [pattern for pattern in self.values["exclude"] if pattern != "!*/"]
        _, *file = its_names = self.names_of(name)
        return names.matches(stated, *its_names) or names.matches(stated, *file)

    def is_golden_excluded(self, lasting_name: str) -> bool:
        return "exclude" in self.values and self.is_excluded(names.example(lasting_name))

    def is_brief(self, name: str) -> bool:
        return names.matches(self.values.get("brief", ()), *self.names_of(name))

    def entries(self, key: str, for_names: Sequence[str]) -> dict[int, Options]:
        """Of a list such as `expect`, the entries for all of the names, by their positions."""
        return {
            position: entry
            for position, entry in enumerate(self.values.get(key, ()))
            if all(applies(entry, *self.names_of(name)) for name in for_names)
        }

    def name_that_would_match(self, name: str) -> str | None:
        """Find a shorter form of a name, as a build's subfolder gives, that more patterns fit."""
        listed = (e for key in (*ENTRY_LISTS, "reader") for e in self.values.get(key, ()))
        stated = [*self.values.get("exclude", ()), *(p for e in listed for p in patterns(e))]
        unfit = [pattern for pattern in stated if not names.fits(pattern, *self.names_of(name))]
        while name := name.partition("/")[2]:
            if any(names.fits(pattern, *self.names_of(name)) for pattern in unfit):
                return name
        return None

    def expectations(self, name: str) -> list[Options]:
        return list(self.entries("expect", [name]).values())

    def tolerances(self, for_names: Sequence[str]) -> list[Options]:
        return list(self.entries("tolerate", for_names).values())


def merged(layers: Sequence[Options], table: str) -> Options:
    """Merge one table of each layer, key by key. A later layer wins."""
    return {key: value for layer in layers for key, value in layer.get(table, {}).items()}


def patterns(entry: Options) -> Sequence[str]:
    stated = entry.get("path", "*")
    return [stated] if isinstance(stated, str) else stated


def applies(entry: Options, *its_names: str) -> bool:
    return "path" not in entry or names.matches(patterns(entry), *its_names)


def quoted_path(entry: Options) -> str:
    quoted = listing([f"'{excerpt(pattern)}'" for pattern in patterns(entry)])
    return f"[{quoted}]" if isinstance(entry.get("path"), list) else quoted
