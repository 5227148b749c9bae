"""Artifact names, and the patterns that match them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any

_CONTENT_HASH = re.compile(r"(?:\A|(?<=/))(tile-\d+)-[0-9a-fA-F]{16}(?=(?:\.[^/]*)?\Z)")


def identity(name: str) -> str:
    """The name without a content hash. Artifacts with one identity share a golden."""
    return _CONTENT_HASH.sub(r"\1", name)


def with_some_hash(name: str) -> str:
    """What a dump with this identity could be called."""
    return re.sub(r"(?:\A|(?<=/))tile-\d+(?=(?:\.[^/]*)?\Z)", rf"\g<0>-{'0' * 16}", name)


def composed(text: str) -> str:
    """macOS may spell an accent in a file name apart from its letter."""
    return unicodedata.normalize("NFC", text)


def matches(patterns: Iterable[str], name: str) -> bool:
    """As in .gitignore. A name with a content hash also matches as it would without."""
    if not (listed := tuple(patterns)):
        return False
    spec = compile_patterns(listed)
    return bool(spec.match_file(name) or spec.match_file(identity(name)))


@cache
def compile_patterns(patterns: tuple[str, ...]) -> Any:
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(composed(pattern).removeprefix("./") for pattern in patterns)
