"""Telling a folder's artifacts from its other files, which pytest must know to collect."""

from functools import cache
from pathlib import Path

from .. import _formats
from .._core.findings import UsageError
from .._project import build, names
from .._project.build import File
from .._project.project import Project
from .._reading.cache import Cache
from .._reading.evaluation import Evaluation
from .._reading.recognise import identify, must_be_artifact
from .._run.run import require_artifacts


class Survey:
    """A build whose files are recognised, and not yet read."""

    def __init__(self, project: Project, folder: Path) -> None:
        self.project, self.build = project, build.of_folder(project, folder)
        (self.folder,), files = self.build.folders, self.build.files
        if any(file.path == self.folder for file in files):
            shown = project.shown(self.folder)
            raise UsageError(
                f"the artifacts folder {shown} cannot be listed; correct its permissions"
            )
        self._cache = Cache(project.cache) if project.cache else None
        self.identify = cache(self._identify)
        # A file whose name shows it to be an artifact is opened only if a test asks for its kind.
        found = {file: self.identify(file) for file in files if not names.is_telling(file.name)}
        for unit in build.units(found).values():
            if all(found[f].is_spare for f in unit) and must_be_artifact(project, unit[0]):
                files = [*(file for file in files if file not in unit), *build.asked_for(unit)]
                self.identify.cache_clear()
                found |= {file: self.identify(file) for file in build.asked_for(unit)}
        self.skipped = {file: each for file, each in found.items() if each.role == "other"}
        self.artifacts = [file for file in files if file not in self.skipped]
        if not self.artifacts:
            require_artifacts(project, self.folder, found)
        # The items of an artifact that needs its neighbours come last, as its result does.
        late = {kind.name for kind in _formats.kinds() if kind.across}
        self.artifacts.sort(key=lambda file: file in found and found[file].kind in late)

    def _identify(self, file: File) -> Evaluation:
        kept = self._cache.identity_of(file, self.project.settings) if self._cache else None
        return kept or identify(self.project, file)
