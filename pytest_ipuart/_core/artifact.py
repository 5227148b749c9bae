"""What every loaded artifact has."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import ClassVar

from boltons.dictutils import FrozenDict

from .facts import Facts, Part


@dataclass(frozen=True)
class Origin:
    """Where an artifact comes from. One that was made in memory has no path."""

    name: str
    path: Path | None


@dataclass(frozen=True, repr=False)
class Artifact:
    """A loaded file. Each kind adds its own records."""

    kind: ClassVar[str]
    _origin: Origin = field(default=Origin("<memory>", None), kw_only=True, compare=False)

    @property
    def name(self) -> str:
        """The path within the artifacts folder, with forward slashes."""
        return self._origin.name

    @property
    def path(self) -> Path | None:
        return self._origin.path

    @cached_property
    def facts(self) -> Facts:
        """Named figures; None where the file cannot tell."""
        return FrozenDict(self.measure())

    def measure(self) -> Facts:
        """Compute the facts. Each kind defines this; callers read ``facts``."""
        raise NotImplementedError

    @cached_property
    def _parts(self) -> Sequence[Part]:
        return [Part(self.facts)]

    def __repr__(self) -> str:
        return f"<{self.kind} artifact {self.name!r}>"
