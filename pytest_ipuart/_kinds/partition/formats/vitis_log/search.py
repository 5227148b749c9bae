"""Whether a text is a partition log. Reading lines is slow, so few of them are read."""

import re
from collections.abc import Iterator

from . import compilations, lines

# Every partition log has one of these.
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
# Every message that is evidence of one has one of these. Each starts with plain text, which a
# search finds fast; joined into one pattern, they would not.
_ANCHORS = (
    r"AI EP",
    r"\[Vitis",
    r"xir::Op\{",
    r"\[UNILOG\]",
    r"Graph (?:name: |Input Node|Output Node)",
    r"placed on \[",
    r"this subgraph",
    r"No\. of ",
    r"Total device subgraph",
    r"supported CNN",
    r"\[F:onnxruntime",
    r"F\d{4,8} \d\d:",
)
_READ_WHOLE = 2**16
_CONTEXT = 2**13
_MARGIN = 2**11
"""Room for the rest of a message whose anchor lies at either end of an excerpt."""


def is_log(text: str) -> bool:
    text = lines.clean(text)
    if not any(clue in text for clue in _CLUES):
        return False
    # A console may have wrapped a message inside its anchor, which matters in a short log.
    excerpts = [text] if len(text) <= _READ_WHOLE else _around_anchors(text)
    return any(any(map(compilations.is_evidence, lines.messages(each))) for each in excerpts)


def has_provider_lines(text: str) -> bool:
    return "AI EP" in text and any(
        message.text.startswith(("[Vitis AI EP]", "[VITIS AI EP]"))
        for message in lines.messages(text[:_READ_WHOLE])
    )


def _around_anchors(text: str) -> Iterator[str]:
    for anchor in map(re.compile, _ANCHORS):
        position = 0
        while found := anchor.search(text, position):
            position = found.start() + _CONTEXT
            yield text[max(found.start() - _MARGIN, 0) : position + _MARGIN]
