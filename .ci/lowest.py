"""Print the lowest versions that pyproject.toml accepts, as constraints for pip."""

import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]
for requirement in (*project["dependencies"], *project["optional-dependencies"]["solve"]):
    print(requirement.replace(">=", "=="))
