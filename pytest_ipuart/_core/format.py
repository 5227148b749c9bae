"""One way in which a producer writes a kind of artifact."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from .artifact import Artifact
from .division import Division
from .findings import Finding
from .source import Source

Options = Mapping[str, Any]
A = TypeVar("A", bound=Artifact)


class Naming(NamedTuple):
    """For a producer that puts something arbitrary, such as a hash, into its files' names.

    Goldens and broken files have names too, so these go by a file's name alone, without its
    folder. The first two give back any other producer's name as it is.
    """

    lasting: Callable[[str], str]
    """The name without its arbitrary part."""
    example: Callable[[str], str]
    """What a file with this lasting name could be called."""
    is_telling: Callable[[str], bool]
    """Whether a file of this name is an artifact, however broken its content."""


@dataclass(frozen=True, kw_only=True)
class Format(Generic[A]):
    """How to tell this format from any other file, and how to turn it into the kind's model."""

    name: str
    kind: str
    """The name of the kind whose model it reads."""
    recognise: Callable[[Source], bool]
    """Whether a file is of this format. One that is cut short must be, so that it fails."""
    read: Callable[[Source, Options], A]
    resembles: Callable[[Source], str | None] | None = None
    """For a file that no format recognises: why it is nearly, and not quite, of this one."""
    dismisses: Callable[[Source], str | None] | None = None
    """For a file that no format recognises: why it is none of this one, as a user may think."""
    write: Callable[[Source, A], str] | None = None
    """The source again, changed to hold this artifact."""
    divide: Callable[[Source, A, Finding], Division[Any]] | None = None
    is_binary: bool = False
    """Only a binary format is asked about files that are no text."""
    companions: Callable[[str], Iterable[str]] | None = None
    """From a file's name, those of the files beside it that would belong to the same artifact."""
    belongs_to: Callable[[str], Iterable[str]] | None = None
    """The other way: from a companion's name, those that the main file could have."""
    naming: Naming | None = None
    is_by_product: Callable[[str], bool] | None = None
    """Whether the producer leaves a file or folder of this name, though it is no artifact."""
    facts: Collection[str] | None = None
    """Those of its kind's facts that its files can have, if not all."""
