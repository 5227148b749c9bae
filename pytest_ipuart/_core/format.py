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
    """How to read the names of a producer that puts something arbitrary, such as a hash, in them.

    Goldens and broken files have names too, so these go by a file's name alone, without its
    folder. The first two give back any other producer's name as it is.
    """

    lasting: Callable[[str], str]
    """Returns a file's name without its arbitrary part."""
    example: Callable[[str], str]
    """Returns a name that a file with this lasting name could have."""
    is_telling: Callable[[str], bool]
    """Whether a file of this name is an artifact, however broken its content."""
    are_attempts: bool = False
    """Whether files that share a lasting name are tries at one thing, so that they never add up."""
    respelled: Callable[[str], str] = str
    """Returns the lasting name that another version of the producer gives to the same file."""


@dataclass(frozen=True, kw_only=True)
class Format(Generic[A]):
    """How to tell this format from any other file, and how to turn it into the kind's model."""

    name: str = ""
    kind: str = ""
    """The name of the kind whose model it reads. A kind's own formats need neither name."""
    recognise: Callable[[Source], bool]
    """Whether a file is of this format. It must accept one that is cut short, so that it fails."""
    read: Callable[[Source, Options], A]
    is_binary: bool = False
    """Whether the format is binary. No other is asked about files that are not text."""

    # The rest is for the built-in formats, and is not public.
    has_lines: bool = True
    """Whether the places in a finding are places in the file's text."""
    resembles: Callable[[Source], str | None] | None = None
    """Says why a file that no format recognises is nearly of this one, or returns None."""
    dismisses: Callable[[Source], str | None] | None = None
    """Says why an unrecognised file is not of this format, though a user may think that it is."""
    spares: Callable[[Source], str | None] | None = None
    """Says why a file of this format is skipped unless it is asked for, or returns None."""
    write: Callable[[Source, A], str] | None = None
    """Returns the source's text, changed to hold the given artifact."""
    divide: Callable[[Source, A, Finding], Division[Any]] | None = None
    """Splits a file into pieces, so that `ipuart reduce` can drop those that a fault can spare."""
    companions: Callable[[str], Iterable[str]] | None = None
    """Given a main file's name, lists the names of files beside it that would belong with it."""
    belongs_to: Callable[[str], Iterable[str]] | None = None
    """Given a companion's name, lists the names that its main file could have."""
    naming: Naming | None = None
    is_by_product: Callable[[str], bool] | None = None
    """Whether the producer leaves a file or folder of this name, though it is no artifact."""
    ignores: Collection[str] = ()
    """The keys of the kind's settings and expectations that have no effect on this format."""
    overrides: Callable[[Source], tuple[str, ...]] | None = None
    """Gives the keys of the kind's settings for which a file states a value of its own."""
    expectations: Collection[str] = ()
    """The keys of an `expect` entry that apply to this format, besides those of its kind."""
    facts: Collection[str] | None = None
    """The facts that files of this format can have, or None for all of the kind's."""
    gives_way: bool = False
    """Whether fixtures give its files only to a test that matches no other format of the kind."""
