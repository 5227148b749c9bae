"""Bytes to text, however the file was saved, and what shows that it is no usable text."""

import codecs
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress

from .findings import UNREADABLE, Finding

# Latin-1 takes any bytes, so the result never depends on which guessing library is installed.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_PIECE_BYTES = 2**17
# ONNX Runtime on Windows writes wide lines, with no mark, among narrow ones. A longer run of
# NULs is a hole that a crash left, and stays for the reader to refuse.
_PADDING = re.compile("\0(?<!\0\0)\0{0,2}(?!\0)")
_MERGE_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |\r?$)", re.MULTILINE)
_NOT_CONTROLS = bytes([*b"\a\b\t\n\v\f\r\x1b", *range(32, 127), *range(128, 256)])


def decode(data: bytes) -> str:
    if data in (b"", codecs.BOM_UTF8):
        return ""  # the library would log a warning
    from bs4 import UnicodeDammit  # slow to load, and a run that is all cached decodes nothing

    text = UnicodeDammit(data, user_encodings=_ENCODINGS).unicode_markup or ""
    return _PADDING.sub("", text) if "\0" in text else text


def decode_in_pieces(data: bytes) -> Iterator[str]:
    """As ``decode``, but NULs stay. One wide character makes a whole text up to 4 times larger."""
    from bs4.dammit import EncodingDetector

    start = data[:_PIECE_BYTES]
    detector = EncodingDetector(start, user_encodings=_ENCODINGS)
    offsets = range(len(start) - len(detector.markup), len(data), _PIECE_BYTES)  # past any mark

    def pieces(encoding: str) -> Iterator[str]:
        return codecs.iterdecode((data[at : at + _PIECE_BYTES] for at in offsets), encoding)

    for encoding in detector.encodings:
        with suppress(UnicodeDecodeError):
            deque(pieces(encoding), maxlen=0)
            break
    return pieces(encoding)


def is_binary(head: str) -> bool:
    """Judge a file by how it starts, once decoded."""
    before, hole, _ = head.partition("\0")
    # A crash leaves zeros where text should be, and such a file must not pass as binary.
    if hole and len(before) < 512 and not before.lstrip().startswith(('{"', "{\n", "<")):
        return True
    return len(before.encode().translate(None, _NOT_CONTROLS)) > 2 + len(before) // 50


def merge_markers(text: str) -> Finding | None:
    if not (found := _MERGE_MARKER.search(text)):
        return None
    line, cure = text.count("\n", 0, found.start()) + 1, "Finish the merge, or write the file anew."
    return UNREADABLE.finding("the file holds git merge markers", line=line, cure=cure)
