"""A reader that learns to record more, and the goldens of its other revisions."""

import json
import shutil
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import pytest

from generators import tflite
from pytest_ipuart import _formats, alloc_from_buffers, partition_from_session
from pytest_ipuart._store import golden_format, older
from pytest_ipuart.extend import Artifact, Form, Kind

from ..partition.sessions import stand_in
from ..support import artifact, configure, form, stored, write

LATER = older.Revision("toy", ("toy",), added=("cells.colour", "banks"))


@dataclass(frozen=True, repr=False)
class Toy(Artifact):
    kind = "toy"
    content: dict

    def measure(self):
        learned = {"depth": self.content["depth"]} if has_learned() else {}
        return {"width": self.content["width"], **learned}


def has_learned():
    return LATER in older.REVISIONS.values()


def canonical(toy):
    cell = {"id": 0, "size": toy.content["size"]}
    if "gap" in toy.content:
        cell["gap"] = toy.content["gap"]
    if not has_learned():
        return Form(toy.facts, {"cells": [cell]})
    cell["colour"] = toy.content["colour"]
    return Form(toy.facts, {"cells": [cell], "banks": [{"bank": toy.content["bank"]}]})


KIND = Kind(
    name="toy",
    fixture="ipu_toy",
    facts=("width", "depth"),
    rules=(),
    recognise=lambda source: source.has_json_key("colour"),
    read=lambda source, options: Toy(json.loads(source.text)),
    check=lambda toy, expectations: (),
    canonical=canonical,
)


def build(**changed):
    write("build/toy.json", {"width": 1, "size": 1, "depth": 1, "colour": 1, "bank": 1} | changed)


@pytest.fixture(params=["full", "brief"])
def upgraded(request, monkeypatch, ipuart):
    """Record a golden, and then raise the reader's revision. Gives whether the golden is brief."""
    monkeypatch.setattr(_formats, "added_kinds", lambda: (KIND,))
    brief = ["*"] if request.param == "brief" else []
    configure(f'artifacts = "build"\nbrief = {brief}')
    build()
    assert ipuart("accept").status == 0
    shutil.rmtree(".ipuart_cache", ignore_errors=True)  # a real upgrade changes the cache's key
    monkeypatch.setitem(older.REVISIONS, max(older.REVISIONS) + 1, LATER)
    return bool(brief)


def statuses(ipuart, *sides):
    return {ipuart("diff", *order).status for order in (sides, sides[::-1])}


@pytest.mark.usefixtures("upgraded")
@pytest.mark.parametrize("field", ["depth", "colour", "bank"])
def test_what_an_older_golden_lacks_is_compared_only_after_an_update(ipuart, field):
    build(**{field: 2})
    assert statuses(ipuart, "golden", "build") == {0}
    assert ipuart("accept").status == 0
    assert json.loads(stored()["toy.json.golden"])["reader"] == f"toy/{max(older.REVISIONS)}"
    build()
    assert statuses(ipuart, "golden", "build") == {1}
    assert older.NOTE not in ipuart("diff", "golden", "build").out


@pytest.mark.usefixtures("upgraded")
@pytest.mark.parametrize("field", ["width", "size", "gap"])
def test_an_older_golden_guards_all_that_it_records_and_that_a_field_had_no_value(ipuart, field):
    build(**{field: 2})
    assert statuses(ipuart, "golden", "build") == {1}
    (found,) = ipuart("diff", "golden", "build", "--format", "json").json["artifacts"]
    assert found["facts"] == ({"width": [1, 2]} if field == "width" else {})
    assert found["problem"] == older.NOTE


def test_goldens_of_two_revisions_compare_unless_the_later_is_only_a_digest(ipuart, upgraded):
    ipuart("accept", "--golden", "today")
    assert statuses(ipuart, "golden", "today") == {1 if upgraded else 0}


@pytest.mark.usefixtures("upgraded")
def test_a_revision_leaves_other_readers_as_they_are():
    assert json.loads(form("id,lower,upper,size\nx,0,1,8\n"))["reader"].startswith("table/")
    assert older.today("alloc", "toy").revision < older.today("toy", "toy").revision
    assert older.today("toy", "other").revision < older.today("toy", "toy").revision


@pytest.mark.parametrize("section", ["requests", "unheard_of"])
def test_a_golden_of_a_newer_revision_fails_and_is_never_overwritten(ipuart, section):
    write("build/a.csv", "id,lower,upper,size,offset\nx,0,1,8,0\n")
    ipuart("accept", "build")
    golden = json.loads(Path("golden/a.csv.golden").read_bytes()) | {"reader": "table/99"}
    golden["sections"].setdefault(section, [])
    write("golden/a.csv.golden", golden)
    before = stored()
    for command in (("diff", "golden", "build"), ("accept", "build")):
        ran = ipuart(*command)
        assert (ran.status, "revision 99" in ran.out, "corrupt" in ran.out) == (1, True, False)
    assert stored() == before


@pytest.mark.parametrize("reader", [None, 2, "table", "table/0", "table/x", "/2"])
def test_a_golden_with_no_sound_reader_is_corrupt(ipuart, reader):
    write("build/a.csv", "id,lower,upper,size,offset\nx,0,1,8,0\n")
    ipuart("accept", "build")
    before = stored()
    golden = json.loads(before["a.csv.golden"]) | {"reader": reader}
    write("golden/a.csv.golden", {key: each for key, each in golden.items() if each is not None})
    assert ipuart("diff", "golden", "build").status == 1
    ipuart("accept", "build")
    assert stored() == before


def test_the_reader_is_no_part_of_the_meaning(ipuart):
    contents = [tflite.compiled(), tflite.c_array(tflite.compiled())]
    model, array = (golden_format.members_in(form(content))[0] for content in contents)
    assert (model.reader.name, array.reader.name) == ("tflite", "tflite-c")
    assert (model, model.brief().digest) == (array, array.brief().digest)
    assert golden_format.members_in(golden_format.dump([model, array])) == [model]
    assert artifact(contents[0]) == artifact(contents[1])
    assert statuses(ipuart, write("a.tflite", contents[0]), write("a.cc", contents[1])) == {0}


def test_an_artifact_with_no_file_has_a_reader():
    buffers = alloc_from_buffers([("x", 0, 1, 8, 0)])
    session = partition_from_session(stand_in([("CPUExecutionProvider", [("Det", "d")])]))
    readers = [golden_format.parse(form(each).decode())[0].reader for each in (buffers, session)]
    assert [reader.name for reader in readers] == ["buffers", "ort-session"]


def test_a_digest_spells_a_large_float_as_format_1_did():
    member = golden_format.Member("toy", Form({"x": 1e16}, {}), older.today("toy", "toy"))
    assert member.brief().digest == sha256(b'["toy",{"x":1e+16},{}]').hexdigest()
