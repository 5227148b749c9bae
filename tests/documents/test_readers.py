"""A function of the project turns its compiler's own files into documents."""

import json
import sys
from pathlib import Path

import pytest

from pytest_ipuart import ArtifactError, from_dict, load, loads

from ..support import configure, git, says, stored, write

READER = """
import struct

def read(data, name):
    buffers = [
        {"name": f"b{n}", "size": size, "offset": offset, "first": 0, "last": 1}
        for n, (offset, size) in enumerate(struct.iter_unpack("<II", data))
    ]
    return {"ipuart": "alloc", "buffers": buffers}

def both(data, name):
    operator = {"name": name, "type": "Conv", "device": "npu"}
    return [read(data, name), {"ipuart": "partition", "operators": [operator]}]
"""
LEGAL, OVERLAPPING = bytes([0, 0, 0, 0, 8, 0, 0, 0]), bytes([0, 0, 0, 0, 8, 0, 0, 0] * 3)
LARGER, BROKEN = bytes([0, 0, 0, 0, 16, 0, 0, 0]), b"\0\1\2"
PLAN = {
    "ipuart": "alloc",
    "buffers": [{"name": "b0", "size": 8, "offset": 0, "first": 0, "last": 1}],
}
each_reader = pytest.mark.parametrize("function", ["read", "both"])


def project(function="read", more="", code=READER):
    sys.modules.pop("tools.maps", None)  # as in a new process
    write("tools/maps.py", code)
    configure(f'{more}\n[[reader]]\npath = "*.map"\ncall = "tools.maps:{function}"\n')
    write("build/net.map", LEGAL)


def rules_by_path(ran):
    return {a["path"]: [f["rule"] for f in a["findings"]] for a in ran.json["artifacts"]}


def checked(ipuart, *paths):
    return rules_by_path(ipuart("check", *(paths or ["build"]), "--format=json"))


def test_one_document_has_the_files_name(ipuart):
    project()
    write("build/bad.map", OVERLAPPING[:16])
    ran = ipuart("check", "build", "--format=json")
    assert rules_by_path(ran) == {"build/bad.map": ["alloc.overlap"], "build/net.map": []}
    assert ran.json["artifacts"][0]["findings"][0]["line"] is None
    assert (load("build/net.map").path, loads(LEGAL, name="x.map").path) == (
        Path("build/net.map").absolute(),
        None,
    )


def test_several_are_named_by_their_kinds(ipuart):
    project("both")
    assert checked(ipuart) == {"build/net.map.alloc": [], "build/net.map.partition": []}
    assert checked(ipuart, "build/net.map") == checked(ipuart)
    assert checked(ipuart, "build/net.map.alloc") == {"build/net.map.alloc": []}
    artifact = load("build/net.map.partition")
    assert (artifact.kind, artifact.path) == ("partition", Path("build/net.map").absolute())
    assert loads(LEGAL, name="x.map.alloc") == load("build/net.map.alloc")
    for path in ("build/net.map", "build/net.map.patch"):
        with pytest.raises(ArtifactError, match=r"net\.map\.alloc"):
            load(path)
        assert ipuart("show", path).status == 2


def test_a_file_that_matches_is_not_recognised_by_its_content(ipuart):
    project()
    write("build/net.map", "id,lower,upper,size,offset\na,0,9,8,0\n")
    assert checked(ipuart) == {"build/net.map": ["input.unreadable"]}
    document = {"ipuart": "patch", "sections": [{"name": "t", "address": 0, "size": 4}]}
    assert from_dict(document | {"patches": []}, name="net.map").kind == "patch"


def test_the_last_entry_that_matches_wins(ipuart):
    project(more='[[reader]]\npath = "*"\ncall = "tools.maps:both"')
    write("build/net.bin", LEGAL)
    assert [*checked(ipuart)] == ["build/net.bin.alloc", "build/net.bin.partition", "build/net.map"]
    assert (ipuart("accept", "build").status, ipuart("diff", "golden", "build").status) == (0, 0)
    assert ipuart("check", "ipuart.toml", "golden").status == 0


@pytest.mark.parametrize(
    "statement", [f"raise {error}('lost')" for error in ("KeyError", "SystemExit", "BaseException")]
)
def test_an_exception_fails_its_file_with_its_cause_and_place(ipuart, statement):
    code = f"{READER}\ndef fussy(data, name):\n    if 'bad' in name: {statement}\n"
    project("fussy", code=f"{code}    print('noise')\n    return read(data, name)\n")
    write("build/bad.map", LEGAL)
    ran = ipuart("check", "build", "--format=json")
    assert rules_by_path(ran) == {"build/bad.map": ["input.unreadable"], "build/net.map": []}
    told = f"{statement[6:9]} ... lost ... tools/maps.py:{code.count(chr(10))}".split(" ... ")
    assert all(each in ran.json["artifacts"][0]["findings"][0]["message"] for each in told)
    assert (ran.status, ran.err) == (1, "noise\n")


@pytest.mark.parametrize(
    "returned",
    [
        "None",
        "[]",
        "'alloc'",
        "{}",
        "[d, d]",
        "[d, None]",
        "[[d]]",
        "iter([d])",
        "d | {'ipuart': 'aloc'}",
        "d | {'buffers': {1}}",
        "d | {'bufers': []}",
    ],
)
def test_anything_else_that_it_returns_is_refused(ipuart, returned):
    project("odd", code=f"{READER}\ndef odd(*a):\n    d = read(*a)\n    return {returned}\n")
    ran = ipuart("check", "build", "--format=json")
    assert (ran.status, rules_by_path(ran)) == (1, {"build/net.map": ["input.schema"]})
    assert ran.json["artifacts"][0]["findings"][0]["line"] is None


@pytest.mark.parametrize(
    ("call", "told"),
    [
        ("tools.map:read", "tools.map"),
        ("tools.maps:raed", "raed ... 'read'"),
        ("tools.maps:struct", "struct"),
        ("tools/maps.py:read", "tools/maps.py:read"),
        ("tools.maps", "tools.maps"),
        ("broken:read", "ZeroDivisionError ... broken.py:2"),
        ("json:read", "rename json.py"),
    ],
)
def test_a_call_that_cannot_be_imported_is_a_wrong_setting(ipuart, call, told):
    project()
    write("broken.py", "\n1 / 0\n")
    write("json.py", READER)
    configure(f'[[reader]]\npath = "*.nothing"\ncall = "{call}"')
    ran = ipuart("check", "build")
    assert (ran.status, says(ran.err, told), "Traceback" in ran.err) == (2, True, False)


def test_a_path_that_matches_nothing_is_noted(ipuart):
    project("both", more='[[reader]]\npath = "*.elf"\ncall = "tools.maps:read"')
    ran = ipuart("check", "build", "--format=json")
    assert (ran.status, ["*.elf" in note for note in ran.json["notes"]]) == (0, [True])
    Path("build/net.map").rename("build/net.bin")
    ran = ipuart("check", "build")
    assert (ran.status, "*.map" in ran.err) == (2, True)


def test_no_cached_result_outlives_an_edit_to_it(ipuart):
    project()
    assert ipuart("accept", "build").status == 0
    project(code=READER.replace('"last": 1', '"last": 2'))
    assert ipuart("diff", "golden", "build").status == 1
    assert (str(Path.cwd()) in sys.path, Path("tools/__pycache__").exists()) == (False, False)


@pytest.mark.parametrize("pattern", ["*.map", "net.map.alloc"])
def test_a_pattern_matches_a_document_by_its_own_name_or_its_files(ipuart, pattern):
    project("both", f'expect = [{{ path = "{pattern}", max = {{ peak_bytes = 7 }} }}]')
    assert checked(ipuart)["build/net.map.alloc"] == ["expect.failed"]
    project("both", f'exclude = ["{pattern}"]')
    write("build/a.csv", "id,lower,upper,size,offset\na,0,9,8,0\n")
    assert "build/net.map.alloc" not in checked(ipuart)
    assert ("build/net.map.partition" in checked(ipuart)) == (pattern != "*.map")


def test_a_document_takes_no_other_files_name(ipuart):
    project("both")
    write("build/net.map.alloc", "something else")
    assert checked(ipuart) == {"build/net.map": ["input.unreadable"]}


@each_reader
def test_goldens_and_drift(ipuart, function):
    project(function)
    name = "net.map" if function == "read" else "net.map.alloc"
    assert ipuart("accept", "build").status == 0
    assert stored()[f"{name}.golden"].startswith(ipuart("show", f"build/{name}").out[:200].encode())
    git("init")
    git("add", "golden")
    git("commit", "--message=first")
    write("old/net.map", LEGAL)
    write("build/net.map", LARGER)
    for sides in (
        ["golden", "build"],
        ["old", "build"],
        ["old/net.map", "build/net.map"],
        [f"golden/{name}.golden", f"build/{name}"],
        [write("plan.json", PLAN), f"build/{name}"],
        ["--rev=HEAD", "build"],
        ["--rev=HEAD", "build/net.map"],
    ):
        ran = ipuart("diff", *sides, "--format=json")
        assert [group["change"] for group in ran.json["groups"]] == ["alloc.resized"], sides
    for arguments in (
        ["build"],
        ["build/net.map"],
        ["build", "--golden=old"],
        ["build/net.map", "--golden=old"],
    ):
        assert ipuart("report", *arguments, "-o", "report.html").status == 1
    rows = ipuart("facts", "build", "--format=json").json["artifacts"]
    assert (rows[0]["name"], rows[0]["facts"]["peak_bytes"]) == (name, 16)
    assert ipuart("log", "peak_bytes", "*.map", "--format=json").json["commits"]
    assert ipuart("accept", "build/net.map").status == ipuart("diff", "golden", "build").status == 0


@each_reader
def test_a_reader_that_fails_loses_no_golden_and_no_known_error(ipuart, function):
    project(function)
    write("build/net.map", OVERLAPPING)
    write("build/other.map", LEGAL)
    assert ipuart("baseline", "build").status == ipuart("accept", "build").status == 0
    goldens, known = stored(), Path("ipuart-baseline.json").read_bytes()
    write("build/net.map", BROKEN)
    assert ipuart("accept", "build", "--prune").status == ipuart("baseline", "build").status == 1
    assert (stored(), Path("ipuart-baseline.json").read_bytes()) == (goldens, known)
    ran = ipuart("diff", "golden", "build", "--format=json")
    assert [c["change"] for a in ran.json["artifacts"] for c in a["changes"]] == [
        "input.unreadable"
    ]
    Path("build/net.map").unlink()
    assert ipuart("accept", "build", "--prune").status == 0
    assert [name for name in stored() if "net" in name] == []


def test_a_fault_is_reduced_to_a_document(ipuart):
    project("both")
    write("build/net.map", OVERLAPPING)
    assert ipuart("reduce", "build/net.map.alloc", "-o", "small.json").status == 0
    assert len(json.loads(Path("small.json").read_bytes())["buffers"]) == 2
    for output in ("build/net.map", "small.map"):
        assert ipuart("reduce", "build/net.map.alloc", "-o", output).status == 2
    assert Path("build/net.map").read_bytes() == OVERLAPPING


def test_in_a_hook_and_with_several_processes(ipuart):
    project("both")
    write("build/bad.map", OVERLAPPING[:16])
    assert ipuart("check", "--skip-others", "--schema-only", "build/bad.map").status == 0
    assert ipuart("check", "--skip-others", "build/bad.map").status == 1
    assert checked(ipuart, "build", "--jobs=2", "--no-cache") == checked(ipuart)


@pytest.mark.parametrize("workers", ["0", "2"])
def test_under_pytest(pytester, workers):
    project("both", 'artifacts = "build"')
    write(
        "test_own.py",
        "import pytest\n"
        "@pytest.mark.ipu_artifact('net.map')\n"
        "def test_peak(ipu_alloc): assert ipu_alloc.facts['peak_bytes'] == 8",
    )
    pytester.runpytest("-n", workers, "--snapshot-update").assert_outcomes(passed=5)
    write("build/net.map", LARGER)
    write("build/bad.map", BROKEN)
    pytester.runpytest("-n", workers).assert_outcomes(passed=3, failed=4)
    pytester.runpytest("build/net.map").assert_outcomes(passed=3, failed=1)
    pytester.runpytest("build/net.map.alloc::check").assert_outcomes(passed=1)


@pytest.mark.parametrize("mistake", ['path = "*.mpa"', 'path = "*.map"\n#'])
def test_a_file_that_is_no_longer_read_keeps_its_goldens_and_known_errors(ipuart, mistake):
    project("both")
    write("build/net.map", OVERLAPPING)
    write("build/plan.json", PLAN)
    assert ipuart("baseline", "build").status == ipuart("accept", "build").status == 0
    goldens, known = stored(), Path("ipuart-baseline.json").read_bytes()
    reader = f'[[reader]]\ncall = "tools.maps:both"\n{mistake}'
    configure(f'exclude = ["*.map", "!*.alloc"]\n{reader}' if "#" in mistake else reader)
    ipuart("accept", "build", "--prune")
    ipuart("baseline", "build", "--tighten")
    assert (stored(), Path("ipuart-baseline.json").read_bytes()) == (goldens, known)


def test_a_document_that_is_gone_is_missed_when_its_file_is_named(ipuart, pytester):
    project("both", 'artifacts = "build"')
    assert ipuart("accept").status == 0
    git("init")
    git("add", "golden")
    git("commit", "--message=first")
    code = f"{READER}\ndef one(*a):\n    return [read(*a)]\n"
    project("one", 'artifacts = "build"', code)
    pytester.runpytest("build/net.map").assert_outcomes(passed=2, failed=1)
    for path, status in (("build/net.map", 1), ("build/net.map.alloc", 0)):
        assert ipuart("diff", "--rev=HEAD", path).status == ipuart("accept", path).status == status
    assert ipuart("accept", "build/net.map", "--prune").status == 0
    assert [*stored()] == ["net.map.alloc.golden"]


def test_a_pattern_with_a_folder(ipuart):
    project()
    configure('[[reader]]\npath = "sub/*.map"\ncall = "tools.maps:read"')
    for folder in ("build", "other"):
        write(f"{folder}/sub/net.map", LEGAL)
    assert ipuart("check", "--skip-others", "build/sub/net.map").status == 1
    assert ipuart("accept", "build").status == 0
    assert checked(ipuart, "--skip-others", "build/sub/net.map") == {"build/sub/net.map": []}
    both = ["build/sub/net.map", "other/sub/net.map"]
    assert ipuart("diff", *both).status == ipuart("diff", *reversed(both)).status == 0


def test_an_annotation_names_the_file_on_disk(ipuart):
    project("both")
    write("build/net.map", OVERLAPPING)
    assert "file=build/net.map," in ipuart("check", "build", "--format=github").out


@pytest.mark.parametrize("where", ["", '[[override]]\npath = "*.json"\n'])
def test_a_capacity_that_every_document_overrides_fails(ipuart, pytester, where):
    configure(f'artifacts = "build"\n{where}alloc = {{ capacity = 8 }}')
    write("build/a.json", PLAN | {"memories": [{"name": "sram", "capacity": 64}]})
    for _ in ("cold", "cached"):
        pytester.runpytest("-k", "not golden").assert_outcomes(passed=1, failed=1, deselected=1)
        assert ipuart("check").status == 1
    assert ipuart("check", "build/a.json").status == 0
    write("build/0.json", PLAN | {"memories": [{"name": "sram"}, {"name": "l2", "capacity": 1}]})
    assert ipuart("check").status == 0


def test_two_projects_in_one_process_each_get_their_own_reader(monkeypatch):
    for last in (1, 2):
        monkeypatch.chdir(write(f"p{last}/hardware.py", f"LAST = {last}").parent)
        project(code="import hardware" + READER.replace('"last": 1', '"last": hardware.LAST'))
        assert load("build/net.map").requests[0].last == last


def test_files_whose_documents_are_all_excluded_are_not_compared(ipuart):
    project("both", 'exclude = ["*.alloc", "*.partition"]')
    assert ipuart("diff", write("old/net.map", LEGAL), "build/net.map").status == 2
