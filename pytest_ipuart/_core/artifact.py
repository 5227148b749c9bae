"""What every loaded artifact has."""

from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from boltons.dictutils import FrozenDict

from .facts import Facts, Part
from .findings import InputError
from .wording import inert

# A model cannot import its kind, which imports the model, so each kind enters itself here.
_MEANINGS: dict[str, Callable[[Any], bytes]] = {}


def define_meaning(kind: str, meaning: Callable[[Any], bytes]) -> None:
    _MEANINGS[kind] = meaning


@dataclass(frozen=True)
class Origin:
    """Where an artifact comes from. One that was made in memory has no path."""

    name: str
    path: Path | None
    is_name_in_doubt: bool = field(default=False, kw_only=True, compare=False)
    """Whether it was named on its own, with nothing to tell the folder of its build."""
    made_from: Path | None = field(default=None, kw_only=True, compare=False)
    """The file that a reader made it of. If that gave several, `path` only serves to name one."""


@dataclass(frozen=True, repr=False)
class Artifact:
    """A loaded file. Each kind adds its own records. Two are equal if they mean the same."""

    kind: ClassVar[str]
    _origin: Origin = field(default=Origin("<memory>", None), kw_only=True, compare=False)
    _reader: str = field(default="", kw_only=True, compare=False)
    """The name of the format that read the artifact."""
    _context: Any = field(default=None, kw_only=True, compare=False, repr=False)
    """The settings under which the Python API loaded it, if it did."""

    @property
    def name(self) -> str:
        """The path within the artifacts folder, with forward slashes."""
        return self._origin.name

    @property
    def path(self) -> Path | None:
        return self._origin.made_from or self._origin.path

    @cached_property
    def facts(self) -> Facts:
        """The artifact's named figures. A figure is None where the file cannot tell."""
        return FrozenDict(self.measure())

    def measure(self) -> Facts:
        """Compute the facts. Each kind defines this; callers read ``facts``."""
        raise NotImplementedError

    @cached_property
    def _parts(self) -> Sequence[Part]:
        return [Part(self.facts)]

    @property
    def _is_repeatable(self) -> bool:
        """Whether all that was worked out about the artifact would come out the same again."""
        return True

    @cached_property
    def _meaning(self) -> Hashable:
        """What equality compares: the canonical form or, if there is none, the fields."""
        if meaning := _MEANINGS.get(self.kind):
            with suppress(InputError):
                return meaning(self)
        return repr([getattr(self, each.name) for each in fields(self) if each.compare])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Artifact):
            return NotImplemented
        return self.kind == other.kind and self._meaning == other._meaning

    def __hash__(self) -> int:
        return hash(self._meaning)

    def __init_subclass__(cls, **options: Any) -> None:
        """Copy `__eq__` and `__hash__` down, or @dataclass would compare by the fields."""
        super().__init_subclass__(**options)
        for name in ("__eq__", "__hash__"):
            if name not in vars(cls):
                setattr(cls, name, getattr(cls, name))

    def __repr__(self) -> str:
        return inert(f"<{self.kind} artifact {self.name!r}>")
