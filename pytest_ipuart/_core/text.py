"""Bytes to text, however the file was saved."""

import codecs

# The UTF-32 marks come first, as one of them starts with a UTF-16 mark.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_NOT_CONTROLS = bytes([0, *b"\a\b\t\n\v\f\r\x1b", *range(32, 127), *range(128, 256)])
_ZEROS = b"\0\0\0"


def is_binary(head: bytes) -> bool:
    """Judge a file by its first bytes. Single NULs are allowed: wide characters have them."""
    for mark, encoding in _MARKS:
        if head.startswith(mark):
            head = head.decode(encoding, "ignore").encode()
    before, zeros, _ = head.partition(_ZEROS)
    # A crash leaves zeros where text should be, and such a file must not pass as binary.
    if zeros and len(before) < 512 and not before.lstrip().startswith((b'{"', b"{\n", b"<")):
        return True
    return len(before.translate(None, _NOT_CONTROLS)) > 2 + len(before) // 50


def is_plain(head: bytes) -> bool:
    """Whether a program that reads single bytes sees the same text as we do."""
    return b"\0" not in head and not head.startswith(codecs.BOM_UTF8)


def decode(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return _wide(data, encoding).lstrip("\ufeff")
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\0" not in data:
        return _narrow(data)
    if data[0:3:2] == b"\0\0":
        return _wide(data, "utf-16-be")
    return _mixed(data)


def _wide(data: bytes, encoding: str) -> str:
    # Not final, so that half a character at the end of a cut file is dropped.
    return codecs.getincrementaldecoder(encoding)("replace").decode(data)


def _narrow(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        if b"\n" in data:
            # Programs that share one log need not share an encoding.
            return "\n".join(map(_narrow, data.split(b"\n")))
        return data.decode("cp1252", "replace")


def _mixed(data: bytes) -> str:
    """UTF-16LE with no mark, perhaps between narrow lines, as ONNX Runtime logs on Windows."""
    pieces = data.split(b"\n")
    lines = []
    for index, piece in enumerate(pieces):
        line = piece.removeprefix(b"\0") if index else piece
        is_last = index == len(pieces) - 1
        ends_wide = is_last or (pieces[index + 1].startswith(b"\0") and len(line) % 2 == 0)
        starts_wide = line[1:2] == b"\0" and line[0] != 0
        lines.append(_wide(line, "utf-16-le") if starts_wide and ends_wide else _narrow(line))
    return "\n".join(lines)
