"""What a run found, for the summary and the report."""

from dataclasses import dataclass, field

from .judging import Checked
from .review import Review


@dataclass
class Results:
    checked: list[Checked] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    unattached: list[Checked] = field(default_factory=list)
    """Findings on settings and goldens, which are no artifacts."""
    notes: list[str] = field(default_factory=list)
    passed_over: int = 0

    @property
    def has_errors(self) -> bool:
        return any(checked.errors for checked in (*self.checked, *self.unattached))

    @property
    def has_failed(self) -> bool:
        return self.has_errors or any(review.has_failed for review in self.reviews)

    def tightest(self) -> list[Checked]:
        """Artifacts that have a headroom, the least first."""
        measured = [c for c in self.checked if c.facts.get("headroom_bytes") is not None]
        return sorted(measured, key=lambda checked: (checked.facts["headroom_bytes"], checked.name))
