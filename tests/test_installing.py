"""The package as others get it: a wheel, a pre-commit hook, and a base for a fifth kind."""

import json
import os
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from .samples import OFF_THE_CHIP, SAMPLES
from .support import ROOT, configure, form, write


def python(*arguments, status=0):
    command = [sys.executable, "-m", *map(str, arguments)]
    ran = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", check=False
    )
    assert ran.returncode == status, ran.stdout + ran.stderr
    return ran.stdout + ran.stderr


def test_the_wheel_from_the_sdist_holds_schemas_assets_and_the_typing_marker():
    python("build", "--no-isolation", "--outdir", "dist", ROOT)
    with zipfile.ZipFile(next(Path("dist").glob("*.whl"))) as wheel:
        names = set(wheel.namelist())
    wanted = [
        "py.typed",
        "_report/assets/page.html",
        *(f"schemas/{f.name}" for f in (ROOT / "schemas").iterdir()),
    ]
    assert {f"pytest_ipuart/{name}" for name in wanted} <= names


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


@pytest.mark.skipif(
    not os.environ.get("IPUART_TEST_INSTALLS"),
    reason="installs from the package index; set IPUART_TEST_INSTALLS=1",
)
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
