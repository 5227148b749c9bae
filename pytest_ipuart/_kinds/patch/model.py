"""The patch artifact."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from ..._core.artifact import Artifact
from ..._core.facts import Fact, Facts
from .geometry import Geometry, Layout
from .records import Call, Section, words_by

FACTS = (
    Fact("calls", "call", worse="higher", adds_up=True),
    Fact("words", "word", worse="higher", adds_up=True),
    Fact("tiles", "tile"),
    Fact("phases", "phase"),
    Fact("max_words", "word", worse="higher"),
    Fact("busiest_tile", is_label=True),
    Fact("busiest_tile_words", "word", worse="higher"),
)
DOCUMENT_FACTS = ("calls", "words", "max_words")


@dataclass(frozen=True, repr=False)
class Patches(Artifact):
    """The patch calls of one program, in the file's order."""

    kind: ClassVar[str] = "patch"
    calls: tuple[Call, ...]
    _geometry: Geometry = field(default=Geometry(), compare=False)
    _sections: tuple[Section, ...] = ()
    """A document's sections, which take the chip's place. A table has none."""

    @cached_property
    def _layout(self) -> Layout:
        chip = self._geometry
        return Layout(self._sections or [Section("", *chip.executable, chip.alignment)])

    def measure(self) -> Facts:
        by_tile = words_by(self.calls, lambda call: call.tile)
        facts = {
            "calls": len(self.calls),
            "words": by_tile.total(),
            "tiles": len(by_tile),
            "phases": len({call.phase for call in self.calls}),
            "max_words": max((call.words for call in self.calls), default=0),
            "busiest_tile": min(by_tile, key=lambda tile: (-by_tile[tile], tile), default=None),
            "busiest_tile_words": max(by_tile.values(), default=0),
        }
        return {name: facts[name] for name in DOCUMENT_FACTS} if self._sections else facts
