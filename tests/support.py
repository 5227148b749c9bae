"""Short ways to make artifacts and to look at results."""

import json
import re
import shutil
import subprocess
import zlib
from base64 import b64decode
from pathlib import Path

import pytest

from generators import builds, collective, plans
from pytest_ipuart import ArtifactError, check, diff, loads
from pytest_ipuart._project.names import FOLDER_RECORD
from pytest_ipuart._reading.evaluate import members_of, with_form
from pytest_ipuart._store import golden_format

ROOT = Path(__file__).parent.parent


def artifact(content, name="<text>"):
    if isinstance(content, dict) and "blocks" in content:
        content = plans.to_json(content)
    elif isinstance(content, dict):
        content = collective.to_xml(content) if "ngpus" in content else json.dumps(content)
    return loads(content, name=name) if isinstance(content, str | bytes) else content


def findings(content, severity=None):
    return [each for each in check(artifact(content)) if severity in (None, each.severity)]


def errors(content):
    return sorted({finding.rule for finding in findings(content, "error")})


def of_the_plan(content):
    """The findings on a model whose NPU operators have no stream, so that the plan alone counts."""
    return [finding for finding in findings(content) if finding.rule != "npu.malformed"]


def warnings_of(content):
    return sorted({finding.rule for finding in findings(content, "warning")})


def says(text, wanted):
    """Whether one line has the parts of `wanted`, in order and as whole words or numbers.

    Parts are separated by " ... ", which stands for the wording that is free to change.
    """
    parts = []
    for part in wanted.split(" ... "):
        before = r"(?<!\w)(?<!\d[,.])" if part[0].isalnum() else ""
        after = r"(?!\w|[,.]\d)" if part[-1].isalnum() else ""
        parts.append(before + re.escape(part) + after)
    return bool(re.search(".*".join(parts), text))


def is_no_drift(ran, artifacts):
    """Whether `ipuart diff` passed, and said only that it compared so many artifacts."""
    is_one_line = len(ran.out.splitlines()) == 1
    return (
        (ran.status, ran.err) == (0, "")
        and is_one_line
        and says(ran.out, f"no drift ... {artifacts}")
    )


def structure(content):
    return "\n".join(f.message for f in findings(content) if f.rule == "collective.structure")


def refusal(content):
    """The first finding on input that cannot be loaded."""
    with pytest.raises(ArtifactError) as caught:
        artifact(content)
    return caught.value.findings[0]


def form(content):
    evaluation = with_form(artifact(content))
    assert evaluation.form
    return evaluation.form


def golden_of(content):
    """The form with its names, as an update writes it."""
    return golden_format.dump(members_of(with_form(artifact(content))))


def forms_of(content):
    """Return the canonical form as a build gives it, and as its golden does."""
    evaluation = with_form(artifact(content))
    return members_of(evaluation)[0].form, golden_format.parse(golden_of(content).decode())[0].form


def changes(old, new):
    return {change.change: change.message for change in diff(artifact(old), artifact(new))}


def write(name, content):
    return builds.write(Path(name), content)


def configure(text):
    write("ipuart.toml", text)


def waive(*rules):
    configure("".join(f'[[waive]]\nrule = "{rule}"\nreason = "known"\n' for rule in rules))


def git(*arguments, check=True):
    if not shutil.which("git"):
        pytest.skip("needs git")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    command = ["git", *identity, "-c", "core.autocrlf=false", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=check).stdout


def stored(folder="golden"):
    """Each file's content, by its name, but for the record of the artifacts' folder."""
    files = (
        path for path in Path(folder).rglob("*") if path.is_file() and path.name != FOLDER_RECORD
    )
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def unpacked(value):
    return json.loads(zlib.decompress(b64decode(value))) if isinstance(value, str) else value


def flat(figures):
    return [f for each in figures for f in unpacked(each.get("figures", [each]))]


def report_data(path, *, with_run=False):
    """What the page's script is given to draw, unpacked. No two runs are alike."""
    page = Path(path).read_text(encoding="utf-8")
    data = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', page)[1])
    for each in data["artifacts"]:
        each.update(unpacked(each.pop("content")), figures=flat(each["figures"]))
    return data if with_run else data | {"run": None}
