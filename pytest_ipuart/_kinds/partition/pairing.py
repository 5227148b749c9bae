"""Which compilation of one form is which of another."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from ..._core.form import Form
from ..._core.groups import match
from ..._core.wording import excerpt
from .canonical import Recorded, recorded


class Numbered(NamedTuple):
    number: int
    run: Recorded

    @property
    def title(self) -> str:
        graph = self.run.head.get("graph")
        return f"compilation {self.number}" + (f" ({excerpt(graph, 40)})" if graph else "")


def pair_up(
    old: Form, new: Form
) -> tuple[list[tuple[Numbered, Numbered]], list[Numbered], list[Numbered]]:
    before, after = (
        [Numbered(number, run) for number, run in enumerate(recorded(form), 1)]
        for form in (old, new)
    )
    keys: list[Callable[[Numbered], Hashable]] = [
        lambda each: repr(each.run),
        lambda each: (model_of(each.run), each.run.head.get("graph"), each.run.figures["target"]),
        lambda each: model_of(each.run),
        lambda each: None,
    ]
    if len(before) == len(after):  # otherwise a position says nothing
        keys.insert(0, lambda each: (each.number, repr(each.run)))
    pairs, removed, added = match(before, after, keys)
    return sorted(pairs, key=lambda pair: pair[0].number), removed, added


def model_of(run: Recorded) -> str:
    return repr([run.head.get(key) for key in ("inputs", "outputs")])
