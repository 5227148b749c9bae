"""The end of a pytest run: a few failures in full, a line for each other, and one summary."""

import os
import shlex
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import pytest

from .._core.wording import count, inert
from .._engine.outcome import Comparison
from .._render import tone
from .._render.drift import weight
from .._render.findings import SEE_ALL
from .._render.summary import summary_lines
from .._render.tone import Toned
from . import internals
from .options import ignored, is_verbose
from .results import Done, Results

_IN_FULL = 5


class Notes:
    """All that a run with no artifacts folder has to say."""

    def __init__(self, notes: Sequence[str]) -> None:
        self._notes = notes

    @pytest.hookimpl(optionalhook=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for note in self._notes:
            terminalreporter.write_line(inert(f"ipuart: {note}"), yellow=True)


class Summary:
    def __init__(self, config: pytest.Config, results: Results, *, has_items: bool) -> None:
        self._config, self._results, self._has_items = config, results, has_items

    @pytest.hookimpl(wrapper=True, tryfirst=True, optionalhook=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None]:
        """Outermost: before pytest prints the failures, and after it has listed them."""
        failures = _worst_first([d for d in self._results.done.values() if d.report.failed])
        in_full = len(failures) if is_verbose(self._config) else _IN_FULL
        internals.print_in_full_only(terminalreporter, [d.report for d in failures], in_full)
        yield
        if not self._config.option.collectonly:
            terminalreporter.write_sep("-", "ipuart")
            for line in self._lines(shortened=len(failures[in_full:])):
                markup = {line.colour: True} if isinstance(line, Toned) else {}
                terminalreporter.write_line(line, **markup)

    def _lines(self, shortened: int) -> Iterator[str]:
        if not self._has_items:
            yield "only the tests named were run, and no ::check or ::golden item"
            yield from (inert(note) for note in self._results.first_notes)
            return
        verbose = is_verbose(self._config)
        yield from summary_lines(self._results.outcome, with_warnings=True, verbose=verbose)
        if shortened:
            yield f"{count(shortened, 'more failure')} in a line each ({SEE_ALL} in full)"
        if advice := self._next_step():
            yield Toned(inert(f"next: {advice}"), tone.ADVICE)

    def _next_step(self) -> str:
        outcome, command = self._results.outcome, _same_command(self._config)
        statuses = {comparison.status for comparison in outcome.comparisons}
        for done in self._results.done.values():
            if done.job.orphan and done.job.orphan.is_of_another_folder:
                return done.job.orphan.doubt
        if outcome.has_errors:
            report = "" if self._config.option.ipu_report else " --ipu-report=report.html"
            return f"mend or waive the errors; for every detail: {command} --lf -v{report}"
        if statuses & {"drifted", "missing", "orphan"}:
            prune = " --ipu-prune" if "orphan" in statuses else ""
            return f"if the changes are intended: {command} --snapshot-update{prune}"
        if "refused" in statuses:
            return f"see to the goldens named above, then: {command} --lf"
        if statuses & {"created", "updated", "pruned"}:
            return "review the goldens, and commit them"
        return ""


def _worst_first(failures: list[Done]) -> list[Done]:
    """Errors, then the largest drift. The order must not depend on which worker was faster."""
    failures = sorted(failures, key=lambda done: done.job.node_id)
    errors = [done for done in failures if not isinstance(done.result, Comparison)]
    drifts = [
        (weight(d.result.difference), d) for d in failures if isinstance(d.result, Comparison)
    ]
    drifts.sort(key=lambda pair: pair[0], reverse=True)
    return errors + [done for _, done in drifts]


def _same_command(config: pytest.Config) -> str:
    """With the same selection, so that nobody accepts drift that this run did not show."""
    option = config.option
    folders = {"--ipu-artifacts": option.ipu_artifacts, "--ipu-golden": option.ipu_golden}
    words = ["pytest", *(f"{flag}={value}" for flag, value in folders.items() if value)]
    words += option.file_or_dir
    for flag, values in {
        "-k": [option.keyword],
        "-m": [option.markexpr],
        "--deselect": option.deselect,
        "-c": [option.inifilename],
        "--rootdir": [option.rootdir],
    }.items():
        words += [word for value in values or () if value for word in (flag, value)]
    words += [word for each in ignored(config) if each.is_typed for word in (each.flag, each.value)]
    return " ".join(map(_quoted, words))


def _quoted(argument: str) -> str:
    if os.name == "nt":
        return f'"{argument}"' if " " in argument else argument
    return shlex.quote(argument)
