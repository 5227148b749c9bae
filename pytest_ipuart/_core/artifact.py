"""What every loaded artifact has."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, NoReturn

Facts = Mapping[str, Any]


class FrozenDict(dict[str, Any]):
    """Read-only, yet a dict to ``json``, ``pickle`` and pytest's comparisons."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("an artifact is immutable")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenDict, (dict(self),)


class Origin(NamedTuple):
    name: str = "<memory>"
    path: Path | None = None
    project: Any = None
    """What it was loaded under, so that helpers judge it by the same settings."""


@dataclass(frozen=True, repr=False)
class Artifact:
    """A loaded file. Each kind adds its own records."""

    kind: ClassVar[str]
    _origin: Origin = field(default=Origin(), kw_only=True, compare=False)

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

    def _parts(self) -> Sequence["Part"]:
        return [Part(self.facts)]

    def __repr__(self) -> str:
        return f"<{self.kind} artifact {self.name!r}>"


class Part(NamedTuple):
    """A piece of an artifact that must meet limits on its own, such as one compilation."""

    facts: Facts
    where: str = ""
    line: int | None = None
    why_unknown: str = "the file does not tell"
    background: str = ""
