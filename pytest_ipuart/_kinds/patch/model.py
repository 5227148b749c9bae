"""The patch-table artifact."""

from dataclasses import dataclass, field
from typing import ClassVar

from ..._core.artifact import Artifact
from ..._core.facts import Fact, Facts
from .geometry import Geometry
from .records import Call, words_by

FACTS = (
    Fact("calls", "call", worse="higher", adds_up=True),
    Fact("words", "word", worse="higher", adds_up=True),
    Fact("tiles", "tile"),
    Fact("phases", "phase"),
    Fact("max_words", "word", worse="higher"),
    Fact("busiest_tile", is_label=True),
    Fact("busiest_tile_words", "word", worse="higher"),
)


@dataclass(frozen=True, repr=False)
class Patches(Artifact):
    """The patch calls of one program, in the file's order."""

    kind: ClassVar[str] = "patch"
    calls: tuple[Call, ...]
    _geometry: Geometry = field(default=Geometry(), compare=False)

    def measure(self) -> Facts:
        by_tile = words_by(self.calls, lambda call: call.tile)
        return {
            "calls": len(self.calls),
            "words": by_tile.total(),
            "tiles": len(by_tile),
            "phases": len({call.phase for call in self.calls}),
            "max_words": max((call.words for call in self.calls), default=0),
            "busiest_tile": min(by_tile, key=lambda tile: (-by_tile[tile], tile), default=None),
            "busiest_tile_words": max(by_tile.values(), default=0),
        }
