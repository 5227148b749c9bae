"""Evaluating the files that are ours: settings, the baseline and goldens."""

from .. import _settings_file
from .._core import jsontext
from .._core.findings import UNREADABLE, InputError
from .._project.build import File
from .._project.names import GOLDEN_SUFFIX, name_within
from .._project.project import Project
from .._project.settings_reader import read_settings
from .._store import baseline_format, golden_folder, golden_format
from .evaluate import members_of
from .evaluation import Evaluation, unreadable
from .recognise import A_BASELINE, A_GOLDEN, has_text_suffix, identify, source_for

_EMPTY_GOLDEN = UNREADABLE.finding(
    "the golden is empty or cut short",
    cure="Restore it from git, or write it anew with --snapshot-update.",
)
_POINTER_IN_GIT = UNREADABLE.finding("git holds only a git-lfs pointer; check the revision out")


def evaluate_own(project: Project, file: File, skipped: Evaluation) -> Evaluation:
    """Validate a file that is no artifact, if it is one of ours."""
    try:
        if file.path.name in _settings_file.NAMES and _settings_file.may_hold_settings(file.path):
            return skipped if read_settings(file.path) is None else Evaluation("settings")
        if skipped.why_skipped == A_BASELINE and (source := source_for(file)):
            baseline_format.parse(source.text)
            return Evaluation("settings")
    except InputError as error:
        return unreadable("settings", *error.findings)
    if skipped.why_skipped == A_GOLDEN:
        return evaluate_golden(file)
    return unreadable("golden", _EMPTY_GOLDEN) if _is_damaged_golden(project, file) else skipped


def evaluate_golden(file: File) -> Evaluation:
    """Validate a file that should be a golden, and list its members' facts."""
    text = ""
    try:
        source = source_for(file)
        if source and source.is_lfs_pointer:
            return unreadable("golden", _POINTER_IN_GIT)
        if not (source and golden_format.is_golden(source.head)):
            return Evaluation("other", why_skipped="it is no golden")
        text = source.text
        golden = Evaluation("golden", form=text.encode())
        members = members_of(golden)
    except InputError as error:
        return unreadable("golden", *jsontext.with_lines(error.findings, lambda: text))
    return golden.but(measured=tuple(part for each in members for part in each.measured))


def stored_golden(file: File) -> Evaluation:
    """Take a golden's bytes as they are. Most equal the new form, and so need no parsing."""
    try:
        content = file.contents[0] if file.contents else golden_folder.read(file.path)
    except OSError as error:
        return unreadable("golden", UNREADABLE.finding(golden_folder.why_inaccessible(error)))
    return Evaluation("other") if content is None else Evaluation("golden", form=content)


def is_surely_golden(stored: Evaluation) -> bool:
    """Whether what ``stored_golden`` gave is ours. Other tools name their files .golden too."""
    return golden_format.is_golden(stored.form[:2000].decode("latin-1"))


def holds_something(project: Project, file: File) -> bool:
    """Whether a file is an artifact or a golden, sound or broken."""
    found = identify(project, file)
    is_golden = found.why_skipped == A_GOLDEN or _is_damaged_golden(project, file)
    return found.role == "artifact" or found.is_spare or is_golden


def _is_damaged_golden(project: Project, file: File) -> bool:
    """Other tools have empty goldens too, so one counts as ours only if its place or name fits."""
    artifact_name = file.path.name.removesuffix(GOLDEN_SUFFIX)
    if artifact_name == file.path.name:
        return False
    is_at_home = name_within(project.golden, file.path) or "__snapshots__" in file.path.parts
    is_of_artifact = "." in artifact_name and has_text_suffix(artifact_name)
    return bool(is_at_home or is_of_artifact) and golden_format.may_be_golden_file(file.path)
