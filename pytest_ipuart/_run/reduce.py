"""A small file with the same fault as a large one, and no other that the large one lacks."""

import re
import time
from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

from .. import _formats
from .._core.artifact import Artifact
from .._core.division import IndivisibleError
from .._core.findings import (
    EXPECT_FAILED,
    Finding,
    InputError,
    UsageError,
    identities_of,
    worth_showing,
)
from .._core.identity import Identity, pair_up
from .._core.secrecy import masked
from .._core.shrinking import shrink
from .._core.wording import listing
from .._project.build import file_in_memory
from .._project.project import Project
from .._project.settings import Settings
from .._reading.evaluate import evaluate
from .._reading.evaluation import Depth, Evaluation, unreadable
from .._reading.recognise import Recognised, recognise
from .run import Run

# A mask must not run on into the next cell of a table.
_CELL = re.compile(r"[^,;\t\r\n]{8,}")


class Reduction(NamedTuple):
    text: str
    finding: Finding
    """The fault, as the smaller file has it."""
    sizes: tuple[int, int]
    """How large the file is, before and after."""
    noun: tuple[str, ...]
    """What the sizes count, as ``count`` takes it."""
    remark: str
    is_minimal: bool
    """False if the time ran out, so that it may get smaller still."""
    needs_surroundings: bool
    """Whether the fault shows only with the settings, or with the files beside the original."""


class Reducer:
    def __init__(self, project: Project, found: Recognised, artifact: Artifact) -> None:
        if found.format.divide is None:
            others = ", ".join({each.name: None for each in _formats.formats() if each.divide})
            raise UsageError(f"cannot reduce the format {found.format.name}, but only {others}")
        self._divide, self._found, self._artifact = found.format.divide, found, artifact
        self._run, self._file = Run(project), found.file
        self._evaluation = self._evaluate(found, artifact, project.settings)
        across = self._run.neighbours.findings(self._file, self._evaluation)
        self._original = _trial(self._evaluation, across)

    def reduce(self, rule: str | None, new_name: str, seconds: float) -> Reduction:
        """Find the smaller file. It is checked under ``new_name``, as a name can set a capacity."""
        deadline, refusals = time.monotonic() + seconds, {}
        for target in self._targets(rule):
            if target.rule not in refusals:
                try:
                    return self._reduce(target, new_name, deadline)
                except IndivisibleError as why:
                    refusals[target.rule] = f"cannot reduce {target.rule}: {why}"
        raise UsageError("\n".join(refusals.values()))

    def _reduce(self, target: Finding, new_name: str, deadline: float) -> Reduction:
        division = self._divide(self._found.source, self._artifact, target)
        likeness = _Likeness(target, self._original.findings, division.spreading)
        needed = set(division.needed)

        def trial_of(pieces: Collection[Hashable]) -> Evaluation:
            return self._try(division.spell(needed.union(pieces)), self._file.name)

        def holds(pieces: Collection[Hashable]) -> bool:
            return likeness.same_fault(trial_of(pieces)) is not None

        optional = [piece for piece in division.pieces if piece not in needed]
        guesses = map(set, [(), *division.guesses, optional])
        starts = ([piece for piece in optional if piece in guess] for guess in guesses)
        if (start := next(filter(holds, starts), None)) is None:
            raise IndivisibleError("the fault lies in how the file is written, and a copy fixes it")
        kept, is_minimal = shrink(start, holds, lambda: time.monotonic() > deadline)

        text, remark = division.spell(needed.union(kept)), division.remark
        before, after = (t.facts[division.size_fact] for t in (self._original, trial_of(kept)))
        if after > before:
            text, remark, after = self._found.source.text, "", before
        text = _CELL.sub(lambda cell: masked(cell[0]), text)
        if (finding := likeness.same_fault(self._try(text, new_name))) is None:
            raise UsageError(_advice_on_name(self._file.path.name, new_name))
        alone = self._try(text, new_name, is_alone=True).findings
        unit = _formats.fact_of(self._artifact.kind, division.size_fact).unit
        return Reduction(
            text=text,
            finding=finding,
            sizes=(before, after),
            noun=division.noun or (unit,),
            remark=remark,
            is_minimal=is_minimal,
            needs_surroundings=all(each.rule != target.rule for each in alone),
        )

    def _targets(self, rule: str | None) -> list[Finding]:
        """List the findings to try: first those that fail the run, then the known or waived."""
        findings = self._original.findings
        errors = self._run.check(self._file, self._evaluation).errors
        failing = {_place(each) for each in errors}
        if rule:
            wanted = [each for each in findings if each.rule == rule]
        else:
            wanted = [f for f in findings if f.severity == "error" or _place(f) in failing]
        if wanted:
            return sorted(wanted, key=lambda each: _place(each) not in failing)
        if rule in (None, EXPECT_FAILED.name) and EXPECT_FAILED.name in {e.rule for e in errors}:
            raise UsageError(f"cannot reduce {EXPECT_FAILED.name}: it is about the whole file")
        broken = listing(sorted({each.rule for each in findings}), 12)
        lack = f"it does not break {rule}" if rule else "it has no error to reduce"
        raise UsageError(f"{lack}; its findings are of {broken}" if broken else lack)

    def _evaluate(self, found: Recognised, artifact: Artifact, settings: Settings) -> Evaluation:
        return evaluate(artifact, found.text, Depth.CHECK, settings.expectations(self._file.name))

    def _try(self, text: str, name: str, *, is_alone: bool = False) -> Evaluation:
        """Check a text with the original's settings and neighbours, or alone with neither."""
        settings = Settings() if is_alone else self._run.project.settings
        try:
            found = recognise(file_in_memory(text, name))
            artifact = found.read(settings.options(self._file.name))
        except InputError as error:
            return unreadable("artifact", *error.findings)
        evaluation = self._evaluate(found, artifact, settings)
        across = [] if is_alone else self._run.neighbours.findings(self._file, evaluation)
        return _trial(evaluation, across)


class _Likeness:
    """Whether a smaller file stands for the original."""

    def __init__(
        self, target: Finding, original: Sequence[Finding], spreading: Collection[str]
    ) -> None:
        self._fault = identities_of(target)[:1]  # the one that its message is about
        self._rules = {finding.rule for finding in original}
        self._spreading = spreading
        self._faults = self._errors_in(original)

    def same_fault(self, trial: Evaluation) -> Finding | None:
        """Find the fault in a trial. Gives None too if dropping pieces has made another."""
        faults = self._errors_in(trial.findings)
        if any(finding.rule not in self._rules for finding in trial.findings):
            return None
        if len(pair_up(self._faults, faults)) < len(faults):
            return None
        return next(filter(self._tells_it, trial.findings), None)

    def _tells_it(self, finding: Finding) -> bool:
        """Among faults that dropping has made, it must be the one that the message is about."""
        faults = identities_of(finding)
        return bool(pair_up(self._fault, faults[:1] if finding.rule in self._spreading else faults))

    def _errors_in(self, findings: Sequence[Finding]) -> list[Identity]:
        errors = (f for f in findings if f.severity == "error" and f.rule not in self._spreading)
        return [fault for error in errors for fault in identities_of(error)]


def _trial(evaluation: Evaluation, across: Sequence[Finding]) -> Evaluation:
    """Keep what the rules alone say, as a part of a file cannot meet expectations of the whole."""
    findings = worth_showing([*evaluation.findings, *across])
    return evaluation.but(findings=tuple(f for f in findings if f.rule != EXPECT_FAILED.name))


def _place(finding: Finding) -> Hashable:
    return finding.rule, finding.where, finding.line, finding.marks


def _advice_on_name(old: str, new: str) -> str:
    stem, ending = new.partition(".")[0], ".".join(old.removesuffix(".gz").split(".")[1:][-2:])
    return (
        f"a file called {new} would have other faults, as a table's name gives its capacity; "
        f"call it {stem}.{ending}"
    )
