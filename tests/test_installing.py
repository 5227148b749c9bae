"""The package as others get it: a wheel, a pre-commit hook, and a base for a fifth kind."""

import json
import os
import struct
import subprocess
import sys
import tarfile
import venv
import zipfile
from importlib.metadata import version
from pathlib import Path

import pytest

from . import manual
from .samples import OFF_THE_CHIP, SAMPLES
from .support import ROOT, configure, form, git, report_data, write

needs_the_index = pytest.mark.skipif(
    not os.environ.get("IPUART_TEST_INSTALLS"),
    reason="installs from the package index; set IPUART_TEST_INSTALLS=1",
)


def python(*arguments, status=0):
    command = [sys.executable, "-m", *map(str, arguments)]
    ran = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    assert ran.returncode == status, ran.stdout + ran.stderr
    return ran.stdout + ran.stderr


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    python("build", "--no-isolation", "--outdir", folder, ROOT)
    return {"sdist": next(folder.glob("*.tar.gz")), "wheel": next(folder.glob("*.whl"))}


def sources(*folders):
    """The checkout's files that git does not ignore, also those that are not yet committed."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs a checkout")
    listed = git("-C", ROOT, "ls-files", "-z", "-co", "--exclude-standard", *folders).split("\0")
    return {name for name in listed if (ROOT / name).is_file()}


def test_the_sdist_holds_the_sources_and_nothing_else(built):
    with tarfile.open(built["sdist"]) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert names == {*sources(), "PKG-INFO"}


def test_the_wheel_holds_the_package_its_schemas_and_nothing_else(built):
    with zipfile.ZipFile(built["wheel"]) as wheel:
        names = set(wheel.namelist())
    metadata = {name for name in names if ".dist-info/" in name}
    schemas = {f"pytest_ipuart/{name}" for name in sources("schemas")}
    assert names - metadata == sources("pytest_ipuart") | schemas
    assert {"py.typed", "page.html", "LICENSE"} <= {Path(name).name for name in names}


def test_the_command_pytest_and_the_report_give_the_installed_version(ipuart, pytester):
    installed = version("pytest-ipuart")
    assert python("pytest_ipuart", "--version").split() == ["ipuart", installed]
    write("build/calls.json", SAMPLES["patch"])
    result = pytester.runpytest("--ipu-artifacts=build", "--ipu-report=of-pytest.html")
    result.stdout.fnmatch_lines([f"ipuart {installed}: *"])
    ipuart("report", "build", "-o", "of-command.html")
    for page in ("of-pytest.html", "of-command.html"):
        assert report_data(page, with_run=True)["run"]["version"] == installed


@needs_the_index
@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_the_readmes_first_example_works_after_an_install(
    source, built, monkeypatch, tmp_path_factory
):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setattr(manual, "IS_WRITING", False)
    folder = tmp_path_factory.mktemp("venv")
    venv.create(folder)
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    wanted = (
        built.get(source) or f"git+{ROOT.as_uri()}@{git('-C', ROOT, 'rev-parse', 'HEAD').strip()}"
    )
    python("pip", "--python", folder, "install", "--no-compile", wanted)

    def output(command):
        ran = manual.run(command, programs)
        assert ran.returncode == 0, ran.stdout
        return ran.stdout

    imported = output('python -c "import pytest_ipuart; print(pytest_ipuart.__file__)"')
    assert Path(imported.strip()).resolve().is_relative_to(folder.resolve())
    assert all(any(programs.glob(f"{name}*")) for name in ("ipuart", "pytest"))
    manual.follow(ROOT / "README.md", programs)
    assert "2 passed" in output("pytest --ipu-report=report.html")
    assert report_data("report.html", with_run=True)["run"]["version"] == version("pytest-ipuart")


def test_a_package_adds_a_fifth_kind(monkeypatch):
    python(
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        "site",
        ROOT / "examples/ipuart-dma",
    )
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()), prepend=os.pathsep)
    write("tests/test_own.py", "def test_own(ipu_dma): assert ipu_dma.facts['transfers'] == 2")
    assert "1 skipped" in python("pytest", "tests")
    configure('artifacts = "build"\nexpect = [{ max = { dma_bytes = 5000 } }]')
    write("build/dma", {"dma_transfers": {"weights": 4096, "bias": 64}})
    assert "3 passed" in python("pytest", "--snapshot-update")
    write("build/dma", {"dma_transfers": {"bias": 65, "weights": 8192}})
    out = python("pytest", "--ipu-report=report.html", status=1)
    assert all(words in out for words in ("dma.burst", "dma_bytes is 8,257", "64 -> 65"))
    assert "Bytes by transfer" in Path("report.html").read_text(encoding="utf-8")
    assert "dma.burst" in python("pytest_ipuart", "rules")
    write("build/dma", b"DMA\0" + struct.pack("<12sI12sI", b"weights", 2048, b"scale", 64))
    drift = json.loads(
        python("pytest_ipuart", "diff", "golden", "build", "--format=json", status=1)
    )
    assert [group["effect"] for group in drift["groups"]] == ["suspect", "worse", "better"]
    write("build/dma", {"dma_transfers": {"bias": 0}})
    assert "input.schema: dma_transfers.bias" in python("pytest_ipuart", "check", "build", status=1)


@needs_the_index
def test_the_hooks_under_the_real_pre_commit(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.mktemp("pre-commit")))
    head = subprocess.run(
        ["git", "-C", ROOT, "rev-parse", "HEAD"], capture_output=True, text=True, check=True
    )
    hooks = "[{id: ipuart-schema}, {id: ipuart-check}]"
    write(
        ".pre-commit-config.yaml",
        f"repos: [{{repo: '{ROOT}', rev: '{head.stdout.strip()}', hooks: {hooks}}}]",
    )
    write("calls.json", OFF_THE_CHIP.encode("utf-16"))
    write("golden/calls.json.golden", form(SAMPLES["patch"]))
    write("package.json", {"name": "other"})
    for arguments in (["init"], ["add", "."]):
        subprocess.run(["git", *arguments], capture_output=True, check=True)
    assert "Passed" in python("pre_commit", "run", "ipuart-schema", "--all-files")
    assert "patch.tile" in python("pre_commit", "run", "ipuart-check", "--all-files", status=1)
    write("golden/calls.json.golden", form(SAMPLES["patch"])[:-9])
    assert "cut short" in python("pre_commit", "run", "ipuart-schema", "--all-files", status=1)
    configure('reader = [{ path = "*.map", call = "maps:read" }]')
    write("maps.py", "def read(data, name): return {'ipuart': 'alloc', 'bufers': []}")
    for file in (write("net.map", b"\0\1"), write("net.json", {"ipuart": "alloc", "bufers": []})):
        assert "bufers" in python("pre_commit", "run", "ipuart-schema", "--files", file, status=1)
