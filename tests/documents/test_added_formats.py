"""A package adds a format to a built-in kind, by turning its files into documents."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from pytest_ipuart import _formats
from pytest_ipuart.extend import Format

from ..support import write


def read(source, options):
    buffers = json.loads(source.text)["buffers"]
    keys = ("name", "offset", "size")
    listed = [dict(zip(keys, each, strict=True), first=0, last=1) for each in buffers]
    return {"ipuart": "alloc", "buffers": listed}


FORMAT = Format(name="npu", kind="alloc", recognise=lambda s: s.has_json_key("npu"), read=read)


@pytest.fixture
def install(monkeypatch):
    def as_entry_point(found):
        group, loaded = _formats.FORMATS_GROUP, lambda: found
        entry = SimpleNamespace(group=group, name="npu", value="npu:F", module="json", load=loaded)
        monkeypatch.setattr(_formats, "added_entries", lambda: [entry])
        _formats._formats_with.cache_clear()

    yield as_entry_point
    _formats._formats_with.cache_clear()


def plan(*buffers):
    return write("build/plan.json", json.dumps({"npu": 1, "buffers": buffers}, indent=1))


@pytest.mark.parametrize(
    ("second", "rules"),
    [(["b", 8, 8], []), (["b", 7, 8], ["alloc.overlap"]), (["b", 8, -1], ["input.schema"])],
)
def test_its_files_get_the_kinds_rules_and_no_line_of_another_text(ipuart, install, second, rules):
    install(FORMAT)
    (found,) = ipuart("check", plan(["a", 0, 8], second), "--format=json").json["artifacts"]
    assert found["kind"] == "alloc"
    assert [(f["rule"], f["line"]) for f in found["findings"]] == [(r, None) for r in rules]


def test_its_files_get_goldens_and_drift(ipuart, install):
    install(FORMAT)
    plan(["a", 0, 8])
    assert ipuart("accept", "build").status == 0
    plan(["a", 0, 16])
    (group,) = ipuart("diff", "golden", "build", "--format=json").json["groups"]
    assert (group["change"], group["effect"]) == ("alloc.resized", "worse")


def test_a_document_of_another_kind_is_refused(ipuart, install):
    install(replace(FORMAT, kind="patch"))
    (found,) = ipuart("check", plan(["a", 0, 8]), "--format=json").json["artifacts"]
    assert [each["rule"] for each in found["findings"]] == ["input.schema"]


@pytest.mark.parametrize(
    "wrong",
    [replace(FORMAT, kind="aloc"), replace(FORMAT, name=""), replace(FORMAT, name="table"), read],
)
def test_a_wrong_entry_point_is_named(ipuart, install, wrong):
    install(wrong)
    ran = ipuart("check", plan(["a", 0, 8]))
    assert (ran.status, "npu:F" in ran.err) == (2, True)


def test_an_exception_fails_only_its_file(ipuart, install):
    install(FORMAT)
    plan(["a", 0, 8])
    write("build/cut.json", '{"npu": 1, "buffers": [')
    found = ipuart("check", "build", "--format=json").json["artifacts"]
    assert [[f["rule"] for f in each["findings"]] for each in found] == [["input.unreadable"], []]
