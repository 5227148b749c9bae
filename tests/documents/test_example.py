"""The toy compiler in examples/ passes, and each bug that can be planted in it is caught."""

import shutil
import subprocess
import sys

import pytest

from ..support import ROOT


@pytest.mark.parametrize(
    ("bug", "caught"),
    [
        (None, {}),
        ("partitioner", {"partition": "expect.failed"}),
        ("allocator", {"alloc": "alloc.overlap"}),
        ("linker", {"patch": "patch.bounds"}),
        ("ring", {"collective": "collective.incomplete"}),
    ],
)
def test_each_bug_fails_its_own_check(ipuart, monkeypatch, bug, caught):
    shutil.copytree(ROOT / "examples" / "my-compiler", ".", dirs_exist_ok=True)
    for module in ("glue", "toycc"):  # other tests may have imported other copies
        monkeypatch.setitem(sys.modules, module, None)
        monkeypatch.delitem(sys.modules, module)
    subprocess.run([sys.executable, "toycc.py", "build", *(["--bug", bug] * bool(bug))], check=True)
    found = ipuart("check", "build", "--format=json").json["artifacts"]
    assert {each["kind"]: f["rule"] for each in found for f in each["findings"]} == caught
    assert ipuart("diff", "golden", "build").status == bool(bug)
