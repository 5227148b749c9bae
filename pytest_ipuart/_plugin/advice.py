"""The last line of a run: what to do next."""

import pytest

from .._core.findings import UsageError
from .._project.settings_reader import find_settings
from .._render.baseline import on_errors
from .._render.commands import offer, typed
from .._run.jobs import why_wrong_folder
from .._run.opening import open_project
from .options import ignored
from .results import Results


def next_step(config: pytest.Config, results: Results) -> str:
    outcome, command = results.outcome, _same_command(config)
    statuses = {comparison.status for comparison in outcome.comparisons}
    if why := why_wrong_folder(done.subject.job for done in results.done.values()):
        return why
    if outcome.has_errors or any(each.correctness.new_errors for each in outcome.comparisons):
        report = "" if config.option.ipu_report else " --ipu-report=report.html"
        fix = on_errors(outcome, _build_as_typed(config, results))
        advice = f"{fix}; for every detail: {command} --lf -v{report}"
        ours = _own_commands(config, results)
        return f"{advice}; for the drift: {ours}" if ours else advice
    if any(each.is_stale for each in outcome.comparisons):
        update = f"{command} --snapshot-update" + (" --ipu-prune" if "orphan" in statuses else "")
        return _own_commands(config, results, update) or f"if all is intended: {update}"
    if "refused" in statuses:
        return f"see to the goldens named above, then: {command} --lf"
    if any(each.was_accepted for each in outcome.comparisons):
        return "review the goldens, and commit them"
    return ""


def _own_commands(config: pytest.Config, results: Results, update: str = "") -> str:
    """Offer ``ipuart``'s commands, unless they would find other settings than pytest did."""
    project = results.survey.project
    try:
        settings = project.settings if project.config else find_settings(project.here)
    except UsageError:
        return ""
    if settings.file != project.settings.file:
        return ""
    is_default = open_project(settings, project.here).golden == project.golden
    return offer(
        results.outcome.comparisons,
        _build_as_typed(config, results),
        golden=None if is_default else project.shown(project.golden),
        config=project.config,
        has_shown_all=results.has_compared_all,
        update=update,
    )


def _build_as_typed(config: pytest.Config, results: Results) -> list[str]:
    survey = results.survey
    return [survey.project.shown(survey.folder)] if config.option.ipu_artifacts else []


def _same_command(config: pytest.Config) -> str:
    """Repeat this run's selection, so that nobody accepts drift that it did not show."""
    option = config.option
    paths = {
        "--ipu-config": option.ipu_config,
        "--ipu-artifacts": option.ipu_artifacts,
        "--ipu-golden": option.ipu_golden,
    }
    words = ["pytest", *(f"{flag}={value}" for flag, value in paths.items() if value)]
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
    return typed(words)
