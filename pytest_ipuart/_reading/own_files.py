"""Validating the files that are ours: settings, the baseline and goldens."""

from collections.abc import Callable

from .. import _settings_file
from .._core import jsontext
from .._core.findings import UNREADABLE, InputError
from .._core.source import Source, open_source, source_of
from .._project.settings_reader import read_settings
from .._store import baseline_format, golden_format
from .evaluation import Evaluation, Wanted
from .recognise import BASELINE, File, PassedOver


def evaluate_own(file: File, passed: PassedOver, wanted: Wanted) -> Evaluation | PassedOver:
    """For a file that is no artifact."""
    if file.path.name in _settings_file.NAMES:
        return _settings(file) or passed
    if passed == BASELINE:
        return _baseline(file)
    return _golden(lambda: open_source(file.path), wanted) or passed


def _settings(file: File) -> Evaluation | None:
    try:
        if not _settings_file.may_hold_settings(file.path) or read_settings(file.path) is None:
            return None
    except InputError as error:
        return Evaluation(None, "settings", is_readable=False, findings=error.findings)
    return Evaluation(None, "settings")


def _baseline(file: File) -> Evaluation:
    try:
        source = open_source(file.path)
        baseline_format.parse(source.text if source else "")
    except InputError as error:
        return Evaluation(None, "settings", is_readable=False, findings=error.findings)
    return Evaluation(None, "settings")


def evaluate_committed(content: bytes, name: str) -> Evaluation | None:
    """For a golden as git holds it. None if it is no golden."""
    found = _golden(lambda: source_of(content, name), Wanted.CANONICAL)
    if found is None and source_of(content, name).is_lfs_pointer:
        pointer = UNREADABLE.finding("git holds only a git-lfs pointer; check the revision out")
        return Evaluation(None, "golden", is_readable=False, findings=(pointer,))
    return found


def _golden(open_it: Callable[[], Source | None], wanted: Wanted) -> Evaluation | None:
    """None if it is no golden."""
    text = ""
    try:
        source = open_it()
        if source is None or not golden_format.is_golden(source.head):
            return None
        text = source.text
        golden_format.validate(text)
    except InputError as error:
        findings = jsontext.with_lines(error.findings, lambda: text)
        return Evaluation(None, "golden", is_readable=False, findings=findings)
    canonical = text.encode() if wanted & (Wanted.CANONICAL | Wanted.FACTS) else b""
    return Evaluation(None, "golden", canonical=canonical)
