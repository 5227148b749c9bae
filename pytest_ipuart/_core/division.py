"""A file as pieces, so that it can be cut down to those that show a fault."""

from collections.abc import Callable, Collection, Hashable, Sequence, Set
from typing import Generic, NamedTuple, TypeVar

P = TypeVar("P", bound=Hashable)


class Division(NamedTuple, Generic[P]):
    """A file's pieces, for reducing one finding. Each file spelled from them is checked again."""

    pieces: Sequence[P]
    """All the file's pieces, in the order in which to try dropping them."""
    spell: Callable[[Set[P]], str]
    """Writes a file of the same format that has only the given pieces."""
    size_fact: str
    """The name of the fact that says how large such a file is."""
    needed: Collection[P] = ()
    """The pieces at fault, which are never dropped."""
    guesses: Sequence[Collection[P]] = ()
    """Sets of pieces that may be enough beside `needed`, smallest first. They only save time."""
    spreading: Collection[str] = ()
    """The rules that any smaller file breaks in more places."""
    remark: str = ""
    """What a reader of the smaller file must know of how it was made."""
    noun: tuple[str, ...] = ()
    """The singular and the plural of what `size_fact` counts, if its own unit would not fit."""


class IndivisibleError(Exception):
    """Raised, with the reason, when no part of a file can show the finding."""
