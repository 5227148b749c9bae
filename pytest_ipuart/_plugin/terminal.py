"""The end of a pytest run: a few failures in full, a line for each other, and one summary."""

import os
import shlex
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from .._core.wording import count, inert
from .._pipeline.patterns import identity
from .._pipeline.results import Results
from .._render.colour import colour_of
from .._render.drift import weight
from .._render.findings import SEE_ALL
from .._render.summary import summary_lines

_IN_FULL = 5


class Summary:
    def __init__(self, config: pytest.Config, results: Results, *, has_items: bool) -> None:
        self._config, self._results, self._has_items = config, results, has_items
        self._is_verbose = getattr(config.option, "verbose", 0) > 0
        self._all_failures: list[pytest.TestReport] = []
        self._shortened = 0

    @pytest.hookimpl(
        wrapper=True, tryfirst=True, optionalhook=True, specname="pytest_terminal_summary"
    )
    def pytest_around_summary(self, terminalreporter: Any) -> Generator[None, None, None]:
        """Outermost: before pytest prints the failures, and after it has listed them."""
        self._all_failures = terminalreporter.stats.get("failed", [])
        ours = self._worst_first([report for report in self._all_failures if _is_ours(report)])
        theirs = [report for report in self._all_failures if not _is_ours(report)]
        in_full = len(ours) if self._is_verbose else _IN_FULL
        self._shortened = len(ours[in_full:])
        if ours:
            self._all_failures = theirs + ours
            terminalreporter.stats["failed"] = theirs + ours[:in_full]
        yield
        if not self._config.option.collectonly:
            terminalreporter.write_sep("-", "ipuart")
            for line in self._lines():
                terminalreporter.write_line(
                    line, **dict.fromkeys(filter(None, [colour_of(line)]), True)
                )

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        """Between the two: the short summary lists every failure, by its first line."""
        if self._all_failures:
            terminalreporter.stats["failed"] = self._all_failures
        for report in filter(_is_ours, self._all_failures):
            report.longrepr = str(report.longrepr).partition("\n")[0]

    def _worst_first(self, reports: list[pytest.TestReport]) -> list[pytest.TestReport]:
        """Errors, then the largest drift. The order must not depend on which worker was faster."""
        weights = {review.name: weight(review.difference) for review in self._results.reviews}

        def rank(report: pytest.TestReport) -> tuple[bool, tuple[bool, float, int]]:
            path, _, item = report.nodeid.rpartition("::")
            parts = identity(path).split("/")
            known = (weights.get("/".join(parts[start:])) for start in range(len(parts)))
            if not item.startswith("golden"):
                return True, (False, 0, 0)
            return False, next(filter(None, known), (False, 0, 0))

        return sorted(sorted(reports, key=lambda report: report.nodeid), key=rank, reverse=True)

    def _lines(self) -> Iterator[str]:
        if not self._has_items:
            yield "only the tests named were run, and no ::check or ::golden item"
            return
        yield from summary_lines(self._results, with_warnings=True, verbose=self._is_verbose)
        if self._shortened:
            yield f"{count(self._shortened, 'more failure')} in a line each ({SEE_ALL} in full)"
        if advice := self._next_step():
            yield inert(f"next: {advice}")

    def _next_step(self) -> str:
        results, option = self._results, self._config.option
        stated = {"--ipu-artifacts": option.ipu_artifacts, "--ipu-golden": option.ipu_golden}
        command = " ".join(
            ["pytest", *(_quoted(f"{flag}={value}") for flag, value in stated.items() if value)]
        )
        # The same selection, so that nobody accepts drift that this run did not show.
        filters = [("-k", option.keyword), ("-m", option.markexpr)]
        filters += [
            (f"--{flag.replace('_', '-')}", value)
            for flag in ("deselect", "ignore", "ignore_glob")
            for value in getattr(option, flag) or ()
        ]
        selection = [*option.file_or_dir, *(word for pair in filters if pair[1] for word in pair)]
        command = " ".join([command, *map(_quoted, selection)])
        statuses = {review.status for review in results.reviews}
        report = "" if option.ipu_report else " --ipu-report=report.html"
        if results.has_errors:
            return f"mend or waive the errors; for every detail: {command} --lf -v{report}"
        if statuses & {"drifted", "missing", "orphan"}:
            prune = " --ipu-prune" * ("orphan" in statuses)
            return f"if the changes are intended: {command} --snapshot-update{prune}"
        if "refused" in statuses:
            return f"see to the goldens named above, then: {command} --lf"
        return (
            "review the goldens, and commit them"
            if statuses & {"created", "updated", "pruned"}
            else ""
        )


def _is_ours(report: pytest.TestReport) -> bool:
    item = report.nodeid.rpartition("::")[2].partition("@")[0]
    return item in ("check", "golden", "expect") and isinstance(report.longrepr, str)


def _quoted(argument: str) -> str:
    if os.name == "nt":
        return f'"{argument}"' if " " in argument else argument
    return shlex.quote(argument)
