"""Logs whose messages another program has passed on, with a stamp of its own."""

import re
from collections.abc import Iterable, Iterator

from .cleaning import Pages
from .stamps import LONGEST_PREFIX, RECORD, without_any

_LEVELS = {"TRACE": "V", "DEBUG": "V"}
_CHROMIUM = re.compile(r"\[ORT\] \[(?P<level>[A-Z]++): [^,\]]{0,80}+,")
_BROKEN_CHROMIUM = re.compile(_CHROMIUM.pattern.removesuffix(",") + r"\Z")
# The Rust binding: `WARN ort::logging: `, perhaps with spans between, or in brackets.
_RUST = re.compile(
    r"\b(?P<level>TRACE|DEBUG|INFO|WARN|ERROR) ++"
    r'(?:[\w:]{1,80}?(?:\{[^\n{}]{0,80}?(?:location="(?P<place>[^"\n\]]{0,200}+)")?\})?: ){0,4}?'
    r"ort::[\w:]{1,60}[:\]](?!\S)"
)
# Messages that no other program would print, so that whatever stands before one is a prefix.
_UNMISTAKABLE = (
    "Vitis AI EP Load ONNX Model Success",
    "xir::Op{name = ",
    "All nodes placed on [",
    "Node(s) placed on [",
    "Some nodes were not assigned to the preferred",
    "Number of partitions supported by QNN EP",
    "QNN SetupBackend failed",
    "CoreMLExecutionProvider::GetCapability",
    "NnapiExecutionProvider::GetCapability",
    "CUDA kernel not found in registries",
    "Failed to create CUDAExecutionProvider",
    "Failed to create OpenVINOExecutionProvider",
    "Failed to create TensorrtExecutionProvider",
)
_PREFIX = re.compile(r"""[^"'`]*(?:[:\]|>]| -) *+""")
_MOST_TRIES = 20
_LONGEST_MESSAGE = 2000


def as_logged(pages: Pages) -> Iterator[str]:
    """Swap the stamps of known relays for ONNX Runtime's, and take off any other relay's."""
    restamped = map(_restamped, _with_whole_stamps(pages))
    if not (prefix := _unknown_prefix(map(_restamped, _with_whole_stamps(pages)))):
        return restamped
    # Its words and numbers differ from line to line. VAIML's lines need their level.
    shape = re.sub(r"(?:\\ )++", " ++", re.sub(r"\w++", r"\\w++", re.escape(prefix.strip())))
    stamp = re.compile(rf"(?m)^ *+{shape}(?! *+\[(?:VAI|aiecompiler))")
    return (stamp.sub("", page) for page in restamped)


def _with_whole_stamps(pages: Pages) -> Iterator[str]:
    """Join a page to the next if it ends within a stamp of Chromium's that a console has broken."""
    held = ""
    for page in pages:
        held += page
        if not _BROKEN_CHROMIUM.search(held[-LONGEST_PREFIX:]):
            yield held
            held = ""
    yield held


def _restamped(text: str) -> str:
    if "[ORT] [" in text:
        text = _CHROMIUM.sub(lambda found: _stamp(found, ","), text)
    if " ort::" in text:
        text = _RUST.sub(lambda found: _stamp(found, f", {found['place'] or ''}]"), text)
    return text


def _stamp(found: re.Match[str], ending: str) -> str:
    """Make a runtime's stamp as long as the relay's, so that a console's width still shows."""
    level = _LEVELS.get(found["level"], found["level"][0])
    return f"[{level}:onnxruntime:".ljust(len(found[0]) - len(ending)) + ending


def _unknown_prefix(pages: Iterable[str]) -> str | None:
    for reaches in _before_each_unmistakable(pages):
        for reach in reaches:
            if RECORD.search(reach) or "[UNILOG]" in reach:
                break  # a logger's own stamps are there, and need no help
            _, _, before = reach.rpartition("\n")
            if (
                len(before) <= LONGEST_PREFIX
                and _PREFIX.fullmatch(before)
                and without_any("", before)
            ):
                return before
    return None


def _before_each_unmistakable(pages: Iterable[str]) -> Iterable[list[str]]:
    """For each of those messages, list the text that leads up to it in its first few places."""
    found: dict[str, list[str]] = {message: [] for message in _UNMISTAKABLE}
    earlier = ""
    for page in pages:
        text = earlier + page
        for message, reaches in found.items():
            at = len(earlier) - 1
            while len(reaches) < _MOST_TRIES and (at := text.find(message, at + 1)) >= 0:
                reaches.append(text[max(at - _LONGEST_MESSAGE, 0) : at])
        earlier = text[-_LONGEST_MESSAGE:]
    return found.values()
