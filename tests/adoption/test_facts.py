import csv
import io
import sys
from pathlib import Path

import pytest

from generators import alloc, builds, partition, runtime

from ..samples import SAMPLES
from ..support import artifact, configure, form, says, write

NOT_IN_GOLDENS = ("verdict", "cpu_time_share")


@pytest.fixture
def build():
    builds.example(Path("build"))
    configure('artifacts = "build"\nbrief = ["*.xml"]')


@pytest.mark.usefixtures("build")
def test_goldens_alone_give_the_rows_of_their_artifacts(ipuart):
    rows = ipuart("facts", "--format", "json").json["artifacts"]
    checked = ipuart("check", "--format", "json").json["artifacts"]
    assert [row["facts"] for row in rows] == [each["facts"] for each in checked]
    assert rows[-1].keys() == {"name", "kind", "facts"}
    assert (rows[-1]["name"], rows[-1]["kind"]) == ("tiles/tile-3.json", "alloc")

    ipuart("accept")
    for row in rows:
        row["facts"] = {k: v for k, v in row["facts"].items() if k not in NOT_IN_GOLDENS}
    for where in (["golden"], ["--golden", "golden"]):
        assert ipuart("facts", *where, "--format", "json").json["artifacts"] == rows
    one = ipuart("facts", "golden/tiles/tile-3.json.golden", "--format", "json")
    assert one.json["artifacts"] == rows[-1:]


@pytest.mark.usefixtures("build")
def test_csv_has_plain_numbers_and_empty_cells_for_what_is_unknown(ipuart):
    rows = {r["name"]: r for r in csv.DictReader(io.StringIO(ipuart("facts", "--format=csv").out))}
    assert len(rows) == 8
    table, log = rows["buffers.32768.csv"], rows["classifier.log"]
    assert (table["capacity_bytes"], table["tile"], table["offload"]) == ("32768", "", "")
    assert (float(log["offload"]), log["truncated"]) == (393 / 398, "false")
    assert log["cpu_by_type"] == '{"fix2float": 1, "softmax": 1}'


def test_text_from_an_artifact_stays_text(ipuart):
    log = partition.render(partition.classifier()).replace("AMD_AIE2", "@AMD_AIE2")
    write("build/=1+1.log", log)
    write("build/over.50.csv", SAMPLES["table"])
    first, second = csv.DictReader(io.StringIO(ipuart("facts", "build", "--format=csv").out))
    assert (first["name"], first["target"][:2], second["headroom_bytes"]) == (
        "'=1+1.log",
        "'@",
        "-14",
    )


def test_several_dumps_of_a_tile_keep_their_own_names_in_natural_order(ipuart):
    paths = [builds.write_tile(Path("build"), alloc.tile(*t)) for t in ((10, 8), (9, 8), (9, 9))]
    rows = ipuart("facts", "build", "--format", "json").json["artifacts"]
    assert ({row["name"] for row in rows[:2]}, rows[2]["name"]) == (
        {path.name for path in paths[1:]},
        "tile-10.json",
    )
    ipuart("accept", "build")
    assert len(ipuart("facts", "golden", "--format", "json").json["artifacts"]) == 3


def test_two_builds_are_told_apart_by_their_folders(ipuart):
    for folder in ("old", "new"):
        write(f"{folder}/a.csv", SAMPLES["table"])
    rows = ipuart("facts", "old", "new", "--format", "json").json["artifacts"]
    assert [row["name"] for row in rows] == ["new/a.csv", "old/a.csv"]


def test_with_nothing_built_it_points_to_the_goldens(ipuart):
    write("golden/a.csv.golden", form(SAMPLES["table"]))
    ran = ipuart("facts")
    assert (ran.status, "ipuart facts golden" in ran.err) == (2, True)


def test_a_broken_rule_keeps_its_row_and_an_unreadable_file_fails(ipuart):
    write("build/over.50.csv", SAMPLES["table"])
    assert ipuart("facts", "build").status == 0
    write("build/cut.json", SAMPLES["dump"][:-50])
    ran = ipuart("facts", "build", "--format", "json")
    assert (ran.status, len(ran.json["artifacts"]), "build/cut.json" in ran.err) == (1, 1, True)


def test_nothing_to_list_is_a_wrong_call(ipuart):
    write("build/notes.txt", "words")
    assert [ipuart("facts", *p).status for p in (["build"], ["build/notes.txt"], [])] == [2] * 3


def test_only_a_terminal_gets_a_cut_table(ipuart, monkeypatch):
    for number in range(50):
        write(f"build/{number}.csv", SAMPLES["table"])
    assert len(ipuart("facts", "build").out.splitlines()) == 51
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert says(ipuart("facts", "build").out.splitlines()[-1], "10 more ... -v")
    assert len(ipuart("facts", "build", "-v").out.splitlines()) == 51


def test_facts_need_no_sound_baseline(ipuart):
    write("ipuart-baseline.json", "{")
    assert ipuart("facts", write("t.csv", SAMPLES["table"])).status == 0


@pytest.mark.parametrize(
    "runs",
    [
        [partition.render(partition.classifier(cpu=n)) for n in (5, 8, 6)],
        [runtime.detector(batch_is_dynamic=each) for each in (False, True, False)],
    ],
    ids=["Vitis AI", "sessions"],
)
def test_each_compilation_has_a_row_in_the_build_and_in_its_golden(ipuart, runs):
    write("build/app.log", "".join(runs))
    ipuart("accept", "build")
    rows, recorded = (
        ipuart("facts", where, "--format", "json").json["artifacts"]
        for where in ("build", "golden")
    )
    assert [row["part"] for row in rows] == [f"compilation {n} of 3" for n in (1, 2, 3)]
    for row, text in zip(rows, runs, strict=True):
        assert row["facts"] == {**artifact(text).facts, "compilations": 3}
        del row["facts"]["cpu_time_share"]
    assert recorded == rows
    table = list(csv.DictReader(io.StringIO(ipuart("facts", "build", "--format=csv").out)))
    assert [(line["part"], int(line["cpu_ops"])) for line in table] == [
        (row["part"], row["facts"]["cpu_ops"]) for row in rows
    ]
