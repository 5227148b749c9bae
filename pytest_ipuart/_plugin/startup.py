"""From options and settings to a session, or to a usage error."""

from pathlib import Path
from types import ModuleType

import pytest

from .. import _kinds
from .._core.findings import UsageError
from .._pipeline import project as projects
from .._pipeline.build import survey
from .._pipeline.project import absolute, name_within, open_project
from .._pipeline.settings import find_settings
from .hooks import SESSION, artifact_fixture
from .selection import take_selection
from .session import ArtifactSession
from .snapshot import update_mode


def start(config: pytest.Config) -> None:
    try:
        _start(config)
    except UsageError as error:
        raise pytest.UsageError(f"ipuart: {error}") from None


def _start(config: pytest.Config) -> None:
    here, option = config.invocation_params.dir, config.option
    settings = find_settings(here)
    if option.ipu_artifacts == "":
        raise UsageError("--ipu-artifacts= names no folder")
    folder = here / option.ipu_artifacts if option.ipu_artifacts else settings.folder("artifacts")
    golden = here / option.ipu_golden if option.ipu_golden else None
    # Without an ini file, rootdir follows the working directory; the settings file stays put.
    home = config.rootpath if config.inipath or not settings.file else settings.file.parent
    verbose = getattr(option, "verbose", 0) > 0
    project = open_project(settings, folder, home=home, golden=golden, verbose=verbose)
    projects.sessions.append(project)
    config.add_cleanup(projects.sessions.pop)  # type: ignore[arg-type]
    if folder is None:
        if option.ipu_prune or option.ipu_report:
            raise UsageError(
                "--ipu-prune and --ipu-report need an artifacts folder: add --ipu-artifacts=DIR"
            )
        return
    if option.ipu_prune and update_mode(config) != "update":
        raise UsageError(
            "--ipu-prune deletes goldens only as part of an update: add --snapshot-update"
        )

    notes = _spaced_option_notes(config, absolute(folder))
    build = survey(folder, project)
    config.pluginmanager.register(
        ArtifactSession(config, build, take_selection(config, build), notes), SESSION
    )
    fixtures = ModuleType("ipuart_added_fixtures")
    for kind in _kinds.kinds():
        if kind not in _kinds.BUILT_IN:
            setattr(fixtures, kind.fixture, artifact_fixture(kind.fixture))
    config.pluginmanager.register(fixtures)


def _spaced_option_notes(config: pytest.Config, folder: Path) -> list[str]:
    """While it chooses rootdir, pytest takes a value after a space for a test path."""
    if "--ipu-artifacts" not in config.invocation_params.args:
        return []
    advice = f"write --ipu-artifacts={config.option.ipu_artifacts}, with an equals sign"
    if name_within(config.rootpath, config.invocation_params.dir) is None or (
        name_within(config.invocation_params.dir, folder) is None and config.inipath is None
    ):
        raise UsageError(
            f"{advice}: after a space, pytest took the folder for a test path when it chose rootdir"
        )
    return [f"{advice}: after a space, pytest may take the folder for a test path and move rootdir"]
