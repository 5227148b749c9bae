"""From a file's bytes to its ``Evaluation``.

An evaluation depends on the file and the settings for its name, and on nothing else: no working
directory, global or neighbouring file. That is why any process can make it, and a cache keep it.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from .. import _formats
from .._collector import collector_paused
from .._core import jsontext
from .._core.artifact import Artifact
from .._core.facts import beyond_bounds
from .._core.figures import Figure
from .._core.findings import EXPECT_FAILED, Finding, InputError, without_marks
from .._core.form import Form
from .._core.format import Options
from .._core.kind import Kind
from .._core.text import decode
from .._project.build import File
from .._project.settings import Settings
from .._store import golden_format, older
from .._store.golden_format import Member
from .evaluation import Beside, Depth, Evaluation, unreadable
from .recognise import Skipped, recognise


@collector_paused()
def evaluate_file(
    file: File, settings: Settings, depth: Depth, drawn_beside: Beside = None
) -> Evaluation:
    try:
        found = recognise(file)
    except Skipped as why:
        return why.evaluation
    except InputError as error:
        return unreadable("artifact", *error.findings)
    try:
        artifact = found.read(settings.options(file.name))
    except InputError as error:
        broken = unreadable("artifact", *error.findings)
        return broken.but(kind=found.format.kind, format=found.format.name)
    expectations = settings.expectations(file.name)
    evaluation = evaluate(artifact, found.text, depth, expectations, drawn_beside)
    return evaluation.but(findings=without_marks(evaluation.findings), overrides=found.overrides)


@collector_paused()
def evaluate(
    artifact: Artifact,
    text: str,
    depth: Depth,
    expectations: Sequence[Options] = (),
    drawn_beside: Beside = None,
) -> Evaluation:
    """``text`` is what the artifact was read from, in which findings have their lines, if any."""
    kind = _kind_of(artifact)
    evaluation = with_form(artifact) if depth >= Depth.COMPARE else _identified(artifact)
    if kind.footprint:
        footprint = kind.footprint(artifact, partial(jsontext.lines_of, text))
        evaluation = evaluation.but(footprint=footprint)
    if depth == Depth.READ:
        return evaluation
    own = jsontext.with_lines(kind.check(artifact, expectations), lambda: text)
    own = _numbered(own) if depth == Depth.DRAW else own
    parts = tuple(artifact._parts)
    missed = (each for part in parts for e in expectations for each in beyond_bounds(part, e))
    findings = _without_repeated_expectations([*own, *missed])
    if not text:
        findings = tuple(each._replace(line=None) for each in findings)
    if depth == Depth.DRAW and kind.figures:
        figures = _figures(partial(kind.figures, artifact, own), drawn_beside, evaluation)
        evaluation = evaluation.but(figures=json.dumps(figures, separators=(",", ":")))
    may_hide_a_fault = (kind.across and evaluation.footprint) or any(f.hides_more for f in findings)
    return evaluation.but(
        findings=findings,
        facts=artifact.facts,
        parts=parts,
        is_proved=kind.is_proved(artifact, own) if kind.is_proved else None,
        meaning=_digest(artifact) if may_hide_a_fault else "",
        is_repeatable=artifact._is_repeatable,
    )


@collector_paused()
def with_form(artifact: Artifact) -> Evaluation:
    """Evaluate the canonical form alone, and check nothing."""
    try:
        form = _kind_of(artifact).canonical(artifact)
    except InputError as error:
        return _identified(artifact).but(form_errors=error.findings)
    member = golden_format.member_of(artifact, replace(form, names={}))
    return _identified(artifact).but(
        form=golden_format.dump([member]),
        names=form.names,
        labels=form.labels,
        measured=tuple(member.measured),
    )


def members_of(evaluation: Evaluation) -> list[Member]:
    """Parse its form. Raises InputError for a golden that is corrupt."""
    if evaluation.role == "golden":
        return golden_format.parse(decode(evaluation.form))
    return [
        replace(member, form=replace(member.form, names=evaluation.names, labels=evaluation.labels))
        for member in golden_format.members_in(evaluation.form)
    ]


def _kind_of(artifact: Artifact) -> Kind[Any]:
    kind = _formats.kind_named(artifact.kind)
    assert kind is not None
    return kind


def _identified(artifact: Artifact) -> Evaluation:
    return Evaluation(kind=artifact.kind, format=artifact._reader)


def _numbered(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    ordinals = defaultdict[str, Iterator[int]](partial(count, 1))
    return tuple(each._replace(ordinal=next(ordinals[each.rule])) for each in findings)


def _without_repeated_expectations(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """A limit that is stated twice, as in the settings and in an assertion, is missed once."""
    distinct: dict[object, Finding] = {}
    for position, finding in enumerate(findings):
        is_expectation = finding.rule == EXPECT_FAILED.name
        key = finding._replace(marks=(), ordinal=0) if is_expectation else position
        distinct.setdefault(key, finding)
    return tuple(distinct.values())


def _digest(artifact: Artifact) -> str:
    from hashlib import sha256

    kind = _kind_of(artifact)
    try:
        form = older.as_baselines_know_it(kind.name, artifact._reader, kind.canonical(artifact))
        content = kind.meaning_of(form)
    except InputError:
        content = ascii(artifact._meaning).encode()
    return sha256(content).hexdigest()[:16]


def _figures(
    draw: Callable[[Form | None], Iterable[Figure]], old: Beside, new: Evaluation
) -> list[Figure]:
    """Draw beside the old side's form, if that is one whole form of this kind.

    The comparison reports a golden that is corrupt, or whose records contradict each other.
    """
    if old and old.form:
        with suppress(InputError, LookupError, TypeError, ValueError):
            # A form that equals the new one needs no validation.
            side = (new if old.form == new.form else old).but(names=old.names, labels={})
            (member,) = members_of(side)
            if member.kind == new.kind and not member.digest:
                return list(draw(member.form))
    return list(draw(None))
