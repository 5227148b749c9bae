"""Bytes to text, however the file was saved, and what shows that it is no usable text."""

import codecs
import re

from .findings import UNREADABLE, Finding

# Latin-1 takes any bytes, so the result never depends on which guessing library is installed.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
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
