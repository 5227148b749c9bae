"""The log of the Vitis AI execution provider, however it was saved."""

from ....._core.format import Format, Options
from ....._core.source import Source
from ...model import Partition
from ..document import to_partition
from . import compilations, lines

# Every partition log has one of these, and looking for them is far cheaper than reading lines.
_CLUES = (
    "AI EP",
    "xir::",
    "[UNILOG]",
    "with op num",
    "placed on [",
    "vitis",
    "vaip",
    "this subgraph",
    "No. of Operators",
    ":onnxruntime",
)


def recognise(source: Source) -> bool:
    whole_lines, _, _ = source.head.rpartition("\n")
    return _is_log(whole_lines) or _is_log(source.text)


def read(source: Source, options: Options) -> Partition:
    return to_partition(compilations.read(source.text))


FORMAT = Format(recognise=recognise, read=read)


def _is_log(text: str) -> bool:
    text = lines.clean(text)
    has_clue = any(clue in text for clue in _CLUES)
    return has_clue and any(map(compilations.is_evidence, lines.messages(text)))
