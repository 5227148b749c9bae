"""The settings, and which of them apply to a name."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .. import _kinds
from .._core.format import Options
from . import names


@dataclass(frozen=True)
class Settings:
    file: Path | None = None
    values: Mapping[str, Any] = field(default_factory=dict)

    def folder(self, key: str) -> Path | None:
        if self.file is None or key not in self.values:
            return None
        return self.file.parent / str(self.values[key]).replace("\\", "/")

    def options(self) -> Mapping[str, Options]:
        """Each kind's own table, by the kind's name."""
        return {kind.name: self.values.get(kind.name, {}) for kind in _kinds.kinds()}

    def is_excluded(self, name: str) -> bool:
        return names.matches(self.values.get("exclude", ()), name)

    def is_golden_excluded(self, lasting_name: str) -> bool:
        return self.is_excluded(names.example(lasting_name))

    def is_brief(self, name: str) -> bool:
        return names.matches(self.values.get("brief", ()), name)

    def entries(self, key: str, for_names: Sequence[str]) -> dict[int, Options]:
        """The `expect`, `waive` or `tolerate` entries for any of the names, by their positions."""
        return {
            position: entry
            for position, entry in enumerate(self.values.get(key, ()))
            if "path" not in entry or any(names.matches([entry["path"]], n) for n in for_names)
        }

    def expectations(self, name: str) -> list[Options]:
        return list(self.entries("expect", [name]).values())

    def tolerances(self, for_names: Sequence[str]) -> list[Options]:
        return list(self.entries("tolerate", for_names).values())
