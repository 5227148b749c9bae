import csv
from pathlib import Path

import pytest

from generators import alloc
from pytest_ipuart import (
    ArtifactError,
    ArtifactWarning,
    Buffer,
    alloc_from_buffers,
    assert_alloc_legal,
    load,
)

from ..support import artifact, configure, errors, findings, form, refusal, says, write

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


ROWS = "\nx,0,2,1024,0\ny,3,5,64,16\n"
OVERLAPPING = ROWS.replace("y,3", "y,2")


@pytest.mark.parametrize(
    "header",
    [
        "name,start,end,size,address",
        "id,begin,end,size,Addr",
        "tensor,first,last,bytes,address",
        "Buffer Name,First Use,Last Use,Size (bytes),Start Address",
        "tensorId,firstStep,lastStep,nbytes,byteOffset",
        "id,t_start,t_end,size,dram_address",
        "name,first_op,last_op,size,l1_addr",
        "value,def,last_use,length,sram_offset",
        "kernel,live_start,live_end,size_in_bytes,base_addr",
        "# var,start_time,end_time,buffer_size,mem.offset",
    ],
)
def test_other_headings_are_read(header):
    assert (form(header + ROWS), findings(header + ROWS)) == (form(CLEAN), [])
    assert errors(header + OVERLAPPING) == ["alloc.overlap"]


def test_a_problem_may_have_other_headings_too():
    problem = artifact("tensor,first,last,bytes,align\nx,0,2,1024,16\n")
    request = problem.requests[0]
    assert (request.first, request.last, request.size, request.alignment) == (0, 2, 1024, 16)
    assert problem.facts["verdict"] == "fits"


def test_a_plain_address_wins_over_that_in_another_memory():
    both = "name,start,end,size,dram_addr,address\nx,0,2,1024,9,0\ny,3,5,64,9,16\n"
    assert form(both) == form(CLEAN)


def test_minimallocs_own_heading_wins_over_another():
    both = "name,id,address,first,lower,upper,bytes,size,offset\n"
    assert form(both + "n,x,9,9,0,3,9,1024,0\nn,y,9,9,3,6,9,64,16\n") == form(CLEAN)


@pytest.mark.parametrize(
    ("header", "named"),
    [
        ("id,start,stop,size,offset", "'stop'"),
        ("tensor,birth,death,bytes,address", "'death'"),
        ("name,alloc_step,free_step,size,addr", "'free_step'"),
        ("id,first,until_op_no,size,offset", "'until_op_no'"),
        ("id,live_from,live_to,size,offset", "'live_to'"),
        ("id,from,to,size,address", "'from'"),
        ("id,producer_id,consumer_id,size,offset", "'consumer_id'"),
        ("id,t_min,t_max,size,offset", "'t_max'"),
        ("wert,von,bis,size,offset", "'bis'"),
        ("id,start,end,size_kb,offset", "'size_kb'"),
        ("id,start,end,size_bytes,buffer_size,offset", "'buffer_size'"),
    ],
)
def test_a_placement_whose_headings_are_unclear_fails_and_names_them(ipuart, header, named):
    write("build/sound.csv", CLEAN)
    write("build/plan.csv", header + ROWS)
    ran = ipuart("check", "build")
    assert (ran.status, "plan.csv:1: error input.schema" in ran.out) == (1, True)
    assert named in ran.out


def test_a_placement_with_whole_lifetimes_in_one_column_fails():
    assert refusal("id,lifetime,size,offset\nx,0-2,64,0\ny,1-3,64,0\n").rule == "input.schema"


def test_unknown_steps_fail_also_when_memory_is_reused_only_far_down():
    rows = "".join(f"b{n},0,9,64,{64 * n}\n" for n in range(300))
    assert refusal(f"id,t0,t1,size,offset\n{rows}late,0,9,64,0\n").rule == "input.schema"


@pytest.mark.parametrize("steps", ["id,lower,upper", "name,start,end", "tensor,first,last"])
@pytest.mark.parametrize(
    ("heading", "one", "other", "fails"),
    [
        ("ofset", "0", "1024", True),
        ("place", "0", "0", True),
        ("place", "0", "257", True),
        ("place", "0", "", True),
        ("where", "sram+0x0", "sram+0x400", True),
        ("where", "0000h", "0400h", True),
        ("offset_in_elements", "0", "256", True),
        ("slot_id", "0", "1024", True),
        ("elements", "256", "1024", False),
        ("alloc_cost", "0", "3400", False),
        ("num_tiles", "4", "8", False),
        ("op_id", "1001", "1002", False),
        ("hash", "0xdeadbeef", "0xcafe1234", False),
        ("layer", "0", "255", False),
        ("priority", "10", "20", False),
        ("dtype", "f32", "bf16", False),
        ("shape", "10x32", "32x8", False),
        ("note", "", "", False),
    ],
)
def test_a_column_that_may_hold_addresses_is_not_ignored(ipuart, steps, heading, one, other, fails):
    table = f"{steps},size,{heading}\nx,0,2,1024,{one}\ny,1,5,1024,{other}\n"
    ran = ipuart("check", write("plan.csv", table), write("sound.csv", CLEAN))
    assert (ran.status, "error alloc.missing" in ran.out) == (int(fails), fails)
    assert heading in ran.out or not steps.startswith("id")


def test_start_and_end_beside_other_steps_may_be_addresses():
    table = "name,first,last,start,end,size\nx,0,2,0,64,64\ny,1,3,32,96,64\n"
    assert errors(table) == ["alloc.missing"]


@pytest.mark.parametrize("cell", ["-", "None", "ff00", "sram:0x10:0"])
def test_an_address_that_is_no_number_is_refused(cell):
    finding = refusal(f"tensor,first,last,bytes,address\nx,0,2,64,{cell}\n")
    assert (finding.rule, finding.where, finding.line) == ("input.schema", "column address", 2)


def test_an_address_that_may_be_hex_is_refused():
    table = "id,start,end,size,address\nx,0,2,512,00000000\ny,0,2,512,{}\n"
    assert (refusal(table.format("00000200")).line, findings(table.format("0x0200"))) == (3, [])


def test_fit_keeps_other_headings_readable(ipuart):
    write("plan.csv", "Tensor,First Use,lastUse,Bytes,Address\nx,0,2,64,\ny,2,3,64,\n")
    assert ipuart("fit", "plan.csv", "-o", "placed.csv").status == 0
    placed = load("placed.csv")
    assert (findings(placed), placed.facts["peak_bytes"]) == ([], 128)


@pytest.mark.parametrize(
    ("rows", "requests"),
    [
        ("a,0,2,8,0\nb,1,3,8,8\nTotal,,,16,", 2),
        ("a,0,2,8,0\nb,1,3,8,8\nsum,,,16,", 2),
        ("a,0,2,8,0\nb,1,3,8,8\nTotal,1,5,16,8", 2),
        ("a,0,2,8,0\nb,1,3,8,8\nTotal,1,5,16,", 2),
        ("a,0,2,8,0\nTotal,,,8,", 1),
        ("a,0,2,8,0\nb,1,3,8,8\nsum,1,5,16,8", 3),
        ("a,0,2,8,0\nb,1,3,8,8\ntotal,2,4,16,8", 3),
        ("a,0,2,8,0\nb,1,3,8,8\ntotal,1,5,16,0", 3),
        ("a,0,2,8,0\ntotal,0,2,8,0", 2),
    ],
)
@pytest.mark.parametrize("ending", ["upper", "end"])
def test_a_last_row_with_steps_of_its_own_is_a_buffer(rows, requests, ending):
    table = artifact(f"id,lower,{ending},size,offset\n{rows}\n")
    is_buffer = requests == rows.count("\n") + 1
    assert table.facts["requests"] == requests
    assert errors(table) == (["alloc.overlap"] if is_buffer else [])


@pytest.mark.parametrize(
    "number",
    ["1999", "2025", "202506", "20250611", "20220928", "20250624", "250611", "11062025",
     "06302025", "202506111430", "20250611143059", "1749652259", "1749652259123", "2025.06.11",
     "2025-10.24", "20250611.1430", "20250611.143059", "0", "3", "17", "v1.2", "0128"],
)  # fmt: skip
def test_a_date_or_a_counter_in_a_name_is_no_capacity(number):
    table = artifact(CLEAN, f"plan.{number}.csv")
    assert (table.facts["capacity_bytes"], findings(table)) == (None, [])


@pytest.mark.parametrize(
    "number", [64, 1000, 1969, 2048, 2100, 131072, 200000, 200704, 262144, 2**31, 1_600_000_000,
               3 * 2**29, 1500 * 2**20]
)  # fmt: skip
@pytest.mark.parametrize("stem", ["plan", "resnet50", "tile.3", "20250611.plan"])
def test_any_other_number_in_a_name_is_the_capacity(stem, number):
    assert artifact(CLEAN, f"{stem}.{number}.csv").facts["capacity_bytes"] == number


@pytest.mark.parametrize(("size", "capacity"), [(47, 12), (48, None)])
def test_a_tiny_capacity_needs_tiny_buffers(size, capacity):
    table = artifact(f"id,lower,upper,size\nx,0,1,{size}\n", "toy.12.csv")
    assert table.facts["capacity_bytes"] == capacity


@pytest.mark.parametrize(("ending", "least"), [("upper", 6), ("end", 5), ("last", 5)])
@pytest.mark.parametrize("place", ["", ",offset"])
def test_a_lifetime_has_at_least_one_step(ending, least, place):
    table = f"id,lower,{ending},size{place}\nx,5,{{}},{{}}" + ",0" * bool(place)
    assert findings(table.format(least, 8)) == findings(table.format(least - 1, 0)) == []
    for end, size in [(least - 1, 8), (least - 2, 0)]:
        finding = refusal(table.format(end, size))
        assert (finding.rule, finding.where, finding.line) == ("input.schema", "buffer x", 2)


def test_a_backward_lifetime_from_python_is_refused():
    assert findings(alloc_from_buffers([Buffer("x", 5, 5, 8, 0)])) == []
    with pytest.raises(ArtifactError, match="buffer x"):
        alloc_from_buffers([Buffer("x", 5, 4, 8, 0)])


@pytest.mark.parametrize("buffers", [[], [("x", 0, 1, 8)], [Buffer("x", 0, 1, 8, None)] * 2])
def test_buffers_with_no_offsets_are_no_legal_placement(buffers):
    problem = alloc_from_buffers(buffers, capacity=16)
    assert (findings(problem), problem.facts["verdict"]) == ([], "fits")
    with pytest.raises(AssertionError, match="offset"):
        assert_alloc_legal(problem)


def test_nor_is_a_table_with_no_offsets():
    with pytest.raises(AssertionError, match=r"plan\.csv.*offset"):
        assert_alloc_legal(artifact("id,lower,upper,size\nx,0,1,8\n", "plan.csv"))


def test_a_dump_in_the_format_that_has_no_addresses_is_said_to_be_unchecked():
    with pytest.warns(ArtifactWarning, match="version"):
        assert_alloc_legal(artifact(alloc.problem([alloc.request(1, 1, 2, 64)])))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "z,0,1,1.5,0\n", "'1.5' ... integer"),
        (CLEAN + "z,0,1,1.000,0\n", "ambiguous"),
        (CLEAN + "z,0,1,1.05E+06,0\n", "rounded"),
        (CLEAN + "z,0,1,-1,0\n", "below the minimum"),
        (CLEAN + f"z,0,1,{2**64},0\n", "overflows"),
        (CLEAN + "z,0,,8,0", "'upper' is missing"),
        (CLEAN + "z,0,7,3", "4 cells"),
        (CLEAN + "z,5,1,8,0\n", "before its first"),
        (CLEAN + "z,0,1,8,0,9\n", "6 cells"),
        ("\n\n\nid,lower,start,upper,size\n", "2 columns give 'lower'"),
        ("id,lower,upper,size,gaps\n\n\nz,0,9,8,1-3@0:9\n", "outside the 8 bytes"),
        ("id,lower,upper,size,gaps\n\n\nz,0,9,8,1-3 2-4\n", "gaps ... step 2"),
    ],
)
def test_bad_rows_name_their_line_and_cause(text, cause):
    finding = refusal(text)
    assert (finding.line, says(finding.message, cause)) == (4, True)


def test_buffers_from_python_are_judged_like_a_table():
    buffers = [Buffer("x", 0, 2, 1024, 0), ("y", 3, 5, 64, 16)]
    assert alloc_from_buffers(buffers) == artifact(CLEAN)
    assert_alloc_legal(alloc_from_buffers(buffers, capacity=1024))
    with pytest.raises(AssertionError, match=r"alloc\.overlap.*buffer x.*buffer z"):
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
        ('a,0,9,8,0,"weights\nb,0,9,8,0,x\nc,0,9,8,8,5"\n', "line 4"),
        ('# a,"remark\nb,0,9,8,0,x"\n', "line 3"),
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
    assert (ran.status, says(ran.out, "alloc.missing ... 'offset'")) == (1, True)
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


@pytest.mark.parametrize(
    ("heading", "cell", "meant"),
    [
        ("alignement", "64", "alignment"),
        ("Algin (bytes)", "64", "alignment"),
        ("buffer_aligment", "64", "alignment"),
        ("memroy", "sram", "memory"),
        ("memory_spce", "1", "memory"),
        ("gap", "1-2", "gaps"),
        ("gasp", "1-2@0:4", "gaps"),
        *((each, "64", None) for each in ("aligned", "assignment", "gap", "gops", "offsets")),
        *((each, "no", None) for each in ("alien", "memo")),
        ("alignement", "", None),
    ],
)
def test_a_misspelt_heading_fails_and_an_extra_column_does_not(heading, cell, meant):
    found = findings(f"id,lower,upper,size,offset,{heading}\nx,0,3,64,260,{cell}\n")
    assert [(each.rule, each.line) for each in found] == ([("input.schema", 1)] if meant else [])
    assert all(f"'{meant}'" in each.message for each in found)


def test_a_misspelt_heading_is_an_extra_column_beside_the_right_one():
    assert findings("id,lower,upper,size,offset,alignment,alignments\nx,0,3,64,256,64,2\n") == []


@pytest.mark.parametrize("heading", ["ofset", "adress"])
@pytest.mark.parametrize("cells", [(0, 0), (0, 1), (0, 4096)])
def test_a_misspelt_offset_fails_whatever_its_values(heading, cells):
    text = "id,lower,upper,size,{}\nx,0,3,1024,{}\ny,0,3,1024,{}\n".format(heading, *cells)
    assert errors(text) == ["alloc.missing"]
