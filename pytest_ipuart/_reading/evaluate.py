"""From a file's bytes to plain data about it.

An evaluation depends on the file and the task, and on nothing else: no working directory, global
or neighbouring file. Nothing reads the file again after it.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from .. import _formats
from .._collector import collector_paused
from .._core import jsontext
from .._core.artifact import Artifact
from .._core.findings import InputError, without_marks
from .._core.form import Form, labels_of
from .._core.text import decode
from .._store import golden_format
from .._store.golden_format import Member
from .evaluation import Evaluation, Task, Wanted
from .own_files import evaluate_own
from .recognise import File, Loaded, PassedOver, Unreadable, load


def evaluate_file(file: File, task: Task) -> Evaluation | PassedOver:
    return evaluate_found(file, lambda: load(file, task.options), task)


def evaluate_found(
    file: File, load_it: Callable[[], Loaded | Unreadable | PassedOver], task: Task
) -> Evaluation | PassedOver:
    with collector_paused():
        loaded = load_it()
        if not isinstance(loaded, PassedOver):
            evaluation = evaluate_loaded(loaded, task)
            del loaded  # freed now, its records never reach the collector
            return evaluation._replace(findings=without_marks(evaluation.findings))
        is_asked_for = Wanted.OWN_FILES in task.wanted
        return evaluate_own(file, loaded, task.wanted) if is_asked_for else loaded


def evaluate_loaded(loaded: Loaded | Unreadable, task: Task) -> Evaluation:
    if isinstance(loaded, Unreadable):
        evaluation = Evaluation(loaded.kind, is_readable=False, findings=loaded.findings)
    else:
        evaluation = evaluate(loaded.artifact, loaded.text, task)
    return evaluation._replace(absent_facts=loaded.absent_facts)


@collector_paused()
def evaluate(artifact: Artifact, text: str, task: Task) -> Evaluation:
    """``text`` is what the artifact was read from."""
    kind = _formats.kind_named(artifact.kind)
    assert kind is not None
    evaluation = Evaluation(kind.name)
    if Wanted.FINDINGS in task.wanted:
        findings = jsontext.with_lines(kind.check(artifact, task.expectations), lambda: text)
        is_proved = kind.is_proved(artifact, findings) if kind.is_proved else None
        evaluation = evaluation._replace(findings=findings, is_proved=is_proved)
    if task.wanted & (Wanted.FACTS | Wanted.FINDINGS):
        evaluation = evaluation._replace(facts=artifact.facts, parts=artifact._parts)
    if task.needs_meaning:
        evaluation = evaluation._replace(meaning=_digest(artifact))
    if Wanted.FOOTPRINT in task.wanted and kind.footprint:
        footprint = kind.footprint(artifact, partial(jsontext.lines_of, text))
        evaluation = evaluation._replace(footprint=footprint)
    if Wanted.CANONICAL in task.wanted:
        try:
            member = golden_format.member_of(artifact, kind.canonical(artifact))
        except InputError as error:
            evaluation = evaluation._replace(why_no_canonical=error.findings)
        else:
            evaluation = evaluation._replace(
                canonical=golden_format.dump([member]),
                labels=labels_of(member.form),
                measured=member.measured,
            )
    if Wanted.FIGURES in task.wanted:
        golden = _drawable(task.golden, evaluation)
        figures = kind.figures(artifact, evaluation.findings, golden) if kind.figures else ()
        evaluation = evaluation._replace(figures=json.dumps(list(figures), separators=(",", ":")))
    return evaluation if artifact._is_repeatable else evaluation._replace(is_repeatable=False)


def _digest(artifact: Artifact) -> str:
    from hashlib import sha256

    meaning = artifact._meaning
    content = meaning if isinstance(meaning, bytes) else ascii(meaning).encode()
    return sha256(content).hexdigest()[:16]


def _drawable(golden: bytes | None, evaluation: Evaluation) -> Form | None:
    """The golden's form, if it is whole, of this kind, and surely this file's own."""
    members: list[Member] = []
    if golden and golden == evaluation.canonical:
        members = golden_format.members_in(golden)
    elif golden:
        with suppress(InputError):  # the comparison reports it
            members = golden_format.parse(decode(golden))
    if len(members) > 1 and evaluation.canonical:
        members = [member for member in evaluation.members if member in members]
    if len(members) == 1 and not members[0].digest and members[0].kind == evaluation.kind:
        return members[0].form
    return None
