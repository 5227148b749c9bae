"""From options and settings to the plugin objects of a run, or to a usage error."""

from contextlib import ExitStack
from pathlib import Path
from types import ModuleType

import pytest

from .. import _formats
from .._api.context import Context, as_default
from .._core.findings import UsageError
from .._project.names import name_within
from .._project.project import Project
from .._project.settings_reader import chosen_settings, find_settings, overlooked_settings
from .._run import jobs
from .._run.opening import open_project
from .._run.outcome import Result
from .._run.run import Run
from .fixtures import PROVIDER, SESSION, artifact_fixture
from .internals import REMARKS
from .items import ArtifactSession
from .options import is_verbose, processes, update_mode
from .provider import FixtureProvider
from .results import Courier, Results
from .selection import take_selection
from .subjects import subjects_of
from .supply import Supply
from .survey import Survey
from .terminal import Summary


def start(config: pytest.Config) -> None:
    try:
        _start(config)
    except UsageError as error:
        if config.option.ipu_report and not config.option.collectonly:
            from .reporting import withdraw_report

            withdraw_report(config, config.option.ipu_report, str(error))
        raise pytest.UsageError(f"ipuart: {error}") from None


def _start(config: pytest.Config) -> None:
    here, option = config.invocation_params.dir, config.option
    if option.ipu_config is None:
        settings = find_settings(here, config.inipath)
    else:
        settings = chosen_settings(here / option.ipu_config)
    if option.ipu_artifacts == "":
        raise UsageError("--ipu-artifacts= names no folder")
    folder = Path(option.ipu_artifacts) if option.ipu_artifacts else settings.folder("artifacts")
    golden = Path(option.ipu_golden) if option.ipu_golden else None
    # Without an ini file, rootdir follows the working directory; the settings file stays put.
    is_by_settings = settings.is_chosen or not config.inipath
    home = settings.file.parent if settings.file and is_by_settings else config.rootpath
    is_cached = bool(folder) and not option.ipu_no_cache
    project = open_project(
        settings, here, golden=golden, home=home, is_cached=is_cached, processes=processes(config)
    )
    project = project.for_folder(folder) if folder else project
    cleanup = ExitStack()
    config.add_cleanup(cleanup.close)
    cleanup.enter_context(as_default(Context(project, is_verbose(config))))
    if option.ipu_prune and update_mode(config) != "update":
        raise UsageError(
            "--ipu-prune deletes goldens only as part of an update: add --snapshot-update"
        )
    if folder is None:
        if option.ipu_report:
            raise UsageError("--ipu-report needs an artifacts folder: add --ipu-artifacts=DIR")
        notes = overlooked_settings(project, option.file_or_dir)
        config.stash[REMARKS] = [f"ipuart: {note}" for note in notes]
        return
    if option.ipu_report:
        from .._report.page import require_page

        require_page(here / option.ipu_report)
    notes = _spaced_option_notes(config, project, folder)
    run = Run(project, may_update=update_mode(config) != "compare")
    run.baseline.require_readable()
    survey = Survey(project, folder)
    notes += overlooked_settings(project, [survey.folder, *option.file_or_dir])
    _register(config, run, survey, notes)


def _register(config: pytest.Config, run: Run, survey: Survey, notes: list[str]) -> None:
    register = config.pluginmanager.register
    skipped = [
        Result(job, [run.check(file, survey.skipped[file]) for file in job.new])
        for job in jobs.each_file(survey.skipped)
    ]
    subjects = list(subjects_of(survey, skipped, config.rootpath))
    if update_mode(config) != "compare":
        jobs.require_right_folder(subject.job for subject in subjects)
    selected = take_selection(config, survey, subjects)
    register(supply := Supply(config, run, survey))
    register(
        ArtifactSession(survey, selected.subjects if selected else (), supply.result_of), SESSION
    )
    register(FixtureProvider(survey, Context(run.project, is_verbose(config), run)), PROVIDER)
    is_gathering = not hasattr(config, "workerinput")
    register(courier := Courier(is_gathering=is_gathering))
    if config.option.ipu_report:
        from .reporting import Reporter, Witness

        register(Witness(run.project.root))
    if is_gathering:
        notes += selected.notes if selected else []
        results = Results(survey, courier, run.baseline, subjects, skipped, notes)
        register(results)
        if config.option.ipu_report and not config.option.collectonly:
            register(Reporter(results))
        register(Summary(config, results, has_items=selected is not None))
    fixtures = ModuleType("ipuart_added_fixtures")
    for kind in _formats.added_kinds():
        setattr(fixtures, kind.fixture, artifact_fixture(kind.fixture))
    register(fixtures)


def _spaced_option_notes(config: pytest.Config, project: Project, folder: Path) -> list[str]:
    """While it chooses rootdir, pytest takes a value after a space for a test path."""
    if "--ipu-artifacts" not in config.invocation_params.args:
        return []
    advice = f"write --ipu-artifacts={config.option.ipu_artifacts}, with an equals sign"
    is_outside = name_within(project.here, project.locate(folder)) is None
    if name_within(config.rootpath, project.here) is None or (is_outside and not config.inipath):
        raise UsageError(
            f"{advice}: after a space, pytest took the folder for a test path when it chose rootdir"
        )
    return [f"{advice}: after a space, pytest may take the folder for a test path and move rootdir"]
