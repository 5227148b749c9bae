"""What a package needs to add a format or a kind of artifact. CONTRIBUTING.md shows how."""

from ._core.artifact import Artifact
from ._core.changes import Change
from ._core.facts import Fact
from ._core.figures import bars, heatmap, table
from ._core.findings import Finding, InputError, Rule
from ._core.form import Form
from ._core.format import Format
from ._core.kind import Kind
from ._core.source import Source

__all__ = [
    "Artifact",
    "Change",
    "Fact",
    "Finding",
    "Form",
    "Format",
    "InputError",
    "Kind",
    "Rule",
    "Source",
    "bars",
    "heatmap",
    "table",
]
