"""A file as pieces, so that it can be cut down to those that show a fault."""

from collections.abc import Callable, Collection, Hashable, Sequence, Set
from typing import Generic, NamedTuple, TypeVar

P = TypeVar("P", bound=Hashable)


class Division(NamedTuple, Generic[P]):
    """A format makes one for a finding. It is not trusted: each file that it spells is checked."""

    pieces: Sequence[P]
    """In the order in which to try dropping them."""
    spell: Callable[[Set[P]], str]
    """A file of the same format, with just these."""
    size_fact: str
    """The fact that says how large such a file is."""
    needed: Collection[P] = ()
    """Those at fault, which stay."""
    guesses: Sequence[Collection[P]] = ()
    """What may be enough besides those, the smallest first. They only save time."""
    spreading: Collection[str] = ()
    """The rules that any smaller file breaks in more places."""
    remark: str = ""
    """What a reader of the smaller file must know of how it was made."""


class IndivisibleError(Exception):
    """Why no part of a file can show this finding."""
