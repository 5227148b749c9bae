"""The end of a pytest run: the worst few failures in full, and one summary."""

from collections.abc import Generator, Iterator, Sequence
from itertools import accumulate
from typing import Any

import pytest

from .._collector import collector_paused
from .._core.wording import count, inert
from .._drift.ranking import riskiest_first
from .._render import tone
from .._render.findings import SEE_ALL
from .._render.summary import summary_lines
from . import internals
from .advice import next_step
from .options import is_verbose
from .results import Done, Results

_IN_FULL, _LINES_IN_FULL = 5, 28
_ERRORS_LISTED, _DRIFTS_LISTED = 40, 8
_LIST_DEFAULT = "fE"


class Summary:
    def __init__(self, config: pytest.Config, results: Results, *, has_items: bool) -> None:
        self._config, self._results, self._has_items = config, results, has_items

    @pytest.hookimpl(wrapper=True, tryfirst=True, optionalhook=True)
    def pytest_terminal_summary(self, terminalreporter: Any) -> Generator[None]:
        """Order and shorten the failures before pytest prints them, and then add our summary."""
        with collector_paused():
            failures = _worst_first([d for d in self._results.done.values() if d.report.failed])
        in_full = len(failures) if is_verbose(self._config) else _number_in_full(failures)
        is_list_asked_for = self._config.getoption("reportchars", _LIST_DEFAULT) != _LIST_DEFAULT
        unlisted = [] if is_list_asked_for else _too_many_to_list(failures, in_full)
        internals.print_in_full_only(terminalreporter, [d.report for d in failures], in_full)
        with internals.unlisted(terminalreporter, [done.report for done in unlisted]):
            yield
        if not self._config.option.collectonly:
            terminalreporter.write_sep("-", "ipuart")
            with collector_paused():
                lines = list(self._lines(len(failures[in_full:]), are_listed=not unlisted))
            for line in lines:
                markup = {line.colour: True} if isinstance(line, tone.Toned) else {}
                terminalreporter.write_line(line, **markup)

    def _lines(self, shortened: int, *, are_listed: bool) -> Iterator[str]:
        if not self._has_items:
            yield "only the tests named were run, and no ::check or ::golden item"
            yield from (inert(note) for note in self._results.first_notes)
            return
        verbose = is_verbose(self._config)
        yield from summary_lines(self._results.outcome, with_warnings=True, verbose=verbose)
        if shortened:
            how = "in a line each" if are_listed else "not shown in full; -ra lists them"
            yield f"{count(shortened, 'more failure')} {how} ({SEE_ALL} in full)"
        if advice := next_step(self._config, self._results):
            yield tone.advice(inert(f"next: {advice}"))


def _worst_first(failures: list[Done]) -> list[Done]:
    """Sort errors before the riskiest drift, in an order that no worker's speed can change."""
    failures = sorted(failures, key=lambda done: done.subject.node_id)
    errors = [done for done in failures if not done.result.comparison]
    drifts = {done.result.job.name: done for done in failures if done.result.comparison}
    ranked = riskiest_first([done.result.comparison for done in failures if done.result.comparison])
    return errors + [drifts[comparison.name] for comparison in ranked]


def _number_in_full(failures: Sequence[Done]) -> int:
    """Show all of a few failures, and of more, those that leave room for the summary."""
    if len(failures) <= _IN_FULL:
        return len(failures)
    heights = (2 + str(done.report.longrepr).count("\n") for done in failures[:_IN_FULL])
    return max(1, sum(lines <= _LINES_IN_FULL for lines in accumulate(heights)))


def _too_many_to_list(failures: Sequence[Done], in_full: int) -> list[Done]:
    """Choose what pytest's short summary leaves out. The groups speak for many drifts."""
    rest = failures[in_full:]
    errors = [done for done in rest if not done.result.comparison]
    drifts = [done for done in rest if done.result.comparison]
    return errors[_ERRORS_LISTED:] + (drifts if len(drifts) > _DRIFTS_LISTED else [])
