import csv
from pathlib import Path

import pytest

from pytest_ipuart import ArtifactError, Buffer, alloc_from_buffers, assert_alloc_legal

from ..support import artifact, configure, errors, findings, form, refusal, warnings_of, write

CLEAN = "id,lower,upper,size,offset\nx,0,3,1024,0\ny,3,6,64,16\n"


@pytest.mark.parametrize(
    "text",
    [
        "buffer_id,begin,end,size,offset,hint\nq,3,5,64,16,7\np,0,2,1024,0,7\n",
        "Offset;Size;Buffer;Start;Upper\r\n0x0;0x400;x;0;3\r\n;;;;\r\n16;64;y;3;6\r\n",
        'Plan\n\nID\tLOWER\tUPPER\tSIZE\tOFFSET\n"a\tb"\t0\t3\t1 024\t0\n\ny\t3\t6\t64.0\t16',
        '"id","lower","upper","size","offset",\nx, 0, 3,"1,024", 0,\n# a note\ny,3,6,64,16,\n',
        "id,lower,upper,size,offset,gaps\nx,0,5,1024,0,3-4 4-9\ny,3,6,64,16,4-5@0:64\n",
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("1024", "1.024E+03"),
        CLEAN + "Total,3,9,1088,16\n",
        CLEAN.replace("id,", "name,"),
        "Name,Start,End,Size,Offset\nx,0,2,1024,0\ny,3,5,64,16\n",
        "name,id,lower,upper,size,offset\nsame,x,0,3,1024,0\nsame,y,3,6,64,16\n",
        'id,lower,upper,size,offset,note\nx,0,3,1024,0,"two\nlines"\ny,3,6,64,16,a 5" disk\n',
        pytest.param("# an option\n" * 21 + CLEAN, id="a block of comments"),
        pytest.param("// an option, of the compiler\n" * 50_000 + CLEAN, id="1.5 MB of comments"),
        "# id, lower, upper, size\n" + CLEAN,
        "# " + CLEAN,
    ],
)
def test_spellings_read_the_same(text):
    assert form(text) == form(CLEAN)


def test_end_is_the_last_step_and_upper_is_past_it():
    assert errors(CLEAN) == []
    assert errors(CLEAN.replace("upper", "end")) == ["alloc.overlap"]


@pytest.mark.parametrize(
    ("gap", "broken"),
    [("2-4", []), ("2-3", ["alloc.overlap"]), ("2-4@0:16", []), ("2-4@0:17", ["alloc.overlap"])],
)
def test_gaps_and_windows_free_memory(gap, broken):
    assert errors(f"id,lower,upper,size,offset,gaps\nx,0,9,64,0,{gap}\ny,2,4,48,16,\n") == broken


def test_capacity_is_the_setting_then_the_name_then_unlimited():
    assert artifact(CLEAN).facts["capacity_bytes"] is None
    assert errors(artifact(CLEAN, "t.1024.csv")) == []
    assert errors(artifact(CLEAN, "t.1023.csv")) == ["alloc.range"]
    configure("alloc = { capacity = 2048 }")
    assert artifact(CLEAN, "t.1023.csv").facts["headroom_bytes"] == 1024


def test_findings_name_the_buffer_and_its_line():
    (finding,) = findings("Title\nid,lower,upper,size,offset,alignment\n\nweights,0,1,8,4,3\n")
    assert (finding.rule, finding.where, finding.line) == ("alloc.alignment", "buffer weights", 4)


def test_a_blank_offset_in_a_placement_is_missing():
    assert errors(CLEAN + "z,0,1,8,\n") == ["alloc.missing"]


def test_a_misspelt_offset_column_is_not_passed_over_in_silence():
    assert warnings_of(CLEAN.replace("offset", "address")) == ["input.salvaged"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "z,0,1,1.5,0\n", "'1.5' is not an integer"),
        (CLEAN + "z,0,1,1.000,0\n", "ambiguous"),
        (CLEAN + "z,0,1,1.05E+06,0\n", "may have been rounded"),
        (CLEAN + "z,0,1,-1,0\n", "below the minimum"),
        (CLEAN + f"z,0,1,{2**64},0\n", "overflows"),
        (CLEAN + "z,0,,8,0", "'upper' is missing"),
        (CLEAN + "z,0,7,3", "the row has 4 cells"),
        (CLEAN + "z,5,1,8,0\n", "before its first"),
        (CLEAN + "z,0,1,8,0,9\n", "6 cells"),
        ("\n\n\nid,lower,start,upper,size\n", "2 columns give 'lower'"),
        ("id,lower,upper,size,gaps\n\n\nz,0,9,8,1-3@0:9\n", "outside the 8 bytes"),
        ("id,lower,upper,size,gaps\n\n\nz,0,9,8,1-3 2-4\n", "two gaps cover step 2"),
    ],
)
def test_bad_rows_name_their_line_and_cause(text, cause):
    finding = refusal(text)
    assert (finding.line, cause in finding.message) == (4, True)


def test_buffers_from_python_are_judged_like_a_table():
    buffers = [Buffer("x", 0, 2, 1024, 0), ("y", 3, 5, 64, 16)]
    assert form(alloc_from_buffers(buffers)) == form(CLEAN)
    assert_alloc_legal(alloc_from_buffers(buffers, capacity=1024))
    with pytest.raises(AssertionError, match="buffer x and buffer z share"):
        assert_alloc_legal(alloc_from_buffers([*buffers, Buffer("z", 2, 2, 8, 0)]))
    with pytest.raises(ArtifactError, match="buffer x, size"):
        alloc_from_buffers([Buffer("x", 0, 1, -8)])


def test_a_table_too_crowded_for_first_fit_still_gets_a_verdict():
    crowd = alloc_from_buffers([(f"b{n}", 0, 9, 8) for n in range(2000)], capacity=16_000)
    assert crowd.facts["verdict"] == "fits"


def test_a_placement_keeps_a_row_of_totals(ipuart):
    write("plan.64.csv", "id,lower,upper,size\nx,0,2,8\ny,1,3,8\nTotal,,,16\n")
    assert ipuart("fit", "plan.64.csv", "-o", "placed.64.csv").status == 0
    assert Path("placed.64.csv").read_text(encoding="utf-8").endswith("\nTotal,,,16,\n")
    (checked,) = ipuart("check", "placed.64.csv", "--format", "json").json["artifacts"]
    assert (checked["facts"]["verdict"], checked["facts"]["requests"]) == ("placed", 2)
    assert [finding["rule"] for finding in checked["findings"]] == ["input.salvaged"]


NOTED = "id,lower,upper,size,offset,note\n"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('a,0,9,8,0,"weights\nb,0,9,8,0,x\n', "is never closed"),
        ('a,0,9,8,0,"weights', "is never closed"),
        ('a,0,9,8,0,"weights\nb,0,9,8,0,x\nc,0,9,8,8,5"\n', "takes in the rows up to line 4"),
        ('# a,"remark\nb,0,9,8,0,x"\n', "takes in the rows up to line 3"),
        ('a,0,9,8,0,"weights\n' + "b,0,9,8,0,x\n" * 20_000, "is never closed"),
    ],
    ids=["open", "last row", "closed by another", "in a comment", "past the cell limit"],
)
def test_no_row_is_lost_inside_a_quote(rows, cause):
    finding = refusal(NOTED + rows)
    assert (finding.rule, finding.line, cause in finding.message) == ("input.unreadable", 2, True)


def test_an_offset_column_with_no_values_fails_until_fit_fills_it_in(ipuart):
    write("plan.csv", "id,lower,upper,size,offset\na,0,9,512,\nb,0,9,512, \n")
    ran = ipuart("check", "plan.csv")
    assert (ran.status, "alloc.missing: header: the column 'offset' has" in ran.out) == (1, True)
    assert ipuart("fit", "plan.csv", "-o", "placed.csv").status == 0
    assert ipuart("check", "placed.csv").status == 0


@pytest.mark.parametrize("header", ["id,lower,upper,size", "name,start,end,size,offset"])
@pytest.mark.parametrize("rest", ["", "\n", "\n\n# none\n,,,\n"])
def test_a_header_with_no_rows_fails(header, rest):
    assert errors(header + rest) == ["input.schema"]
    assert errors(f"{header}\na,0,1,8" + ",0" * header.endswith("offset")) == []


@pytest.mark.parametrize("cell", ["=1+1", "@SUM(A1)", "+cmd|x", "-2+3", " =A1"])
@pytest.mark.parametrize("placed", ["", ",offset"])
def test_cells_that_we_write_stay_text_in_a_spreadsheet(ipuart, cell, placed):
    row = f'"{cell}",0,9,8,"{cell}",-1.5' + ",0" * bool(placed)
    write("plan.csv", f'id,lower,upper,size,"{cell}",gain{placed}\n{row}\n')
    assert ipuart("fit", "plan.csv", "-o", "placed.csv").status == 0
    with open("placed.csv", encoding="utf-8", newline="") as file:
        header, written = csv.reader(file)
    assert header[4][0] in "'_"
    assert written == [f"'{cell}", "0", "9", "8", f"'{cell}", "-1.5", "0"]
