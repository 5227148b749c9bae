"""Which files are left alone, which get a warning, and which must be artifacts."""

import gzip
import json
import tracemalloc

import pytest

from pytest_ipuart._core import limits
from pytest_ipuart._formats.onnxruntime.log import lines

from ..samples import SAMPLES
from ..support import ROOT, configure, form, says, write

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
ORDINARY = {
    "timings.csv": "name,size,mean,lower,upper\nconv,512,0.82,0.79,0.86\n",
    "bounds.csv": "id,size,median,lower,upper\nfft,64,3.5,3.25,3.75\n",
    "jobs.csv": "id,start,end,size\nj7,2026-03-01 08:00,2026-03-01 08:30,77\n",
    "sections.csv": "name,start,end,size\n.text,0x0,0x80,128\n.data,0x80,0xa0,32\n",
    "elf.csv": "name,start,end,size,offset\n.text,0,128,128,4096\n.data,128,160,32,4224\n",
    "uploads.csv": "name,start,end,size\na.bin,1767000000,1767000060,77\n",
    "nanoseconds.csv": "benchmark,size,mean,lower,upper\nconv,512,820,790,860\n",
    "partitions.csv": "name,type,offset,size,flags\nnvs,1,0x9000,0x6000,0\napp,0,0x10000,0x800,1\n",
    "weights.csv": "tensor,offset,bytes,rows,cols\nwq,0,128,4,8\nwk,128,128,4,8\n",
    "symbols.csv": "name,address,size,section\nmain,0x80,32,.text\n_start,0x80,32,.text\n",
    "registers.csv": "field,offset,size,lsb,msb\nenable,0,4,0,0\nmode,0,4,1,3\n",
    "tied.csv": "layer,offset,size,in_channels,out_channels\nembed,0,64,4,16\nhead,0,64,4,16\n",
    "limits.csv": "name,address,size,min,max\nspeed,16,2,0,900\nspeed_low,16,1,0,255\n",
    "transfers.csv": "src,dst,offset,size\n0,1,0,1024\n1,2,0,1024\n",
    "regions.csv": "name,start,end,length,address\nrom,0,128,128,0\nram,128,160,32,128\n",
    "sessions.csv": "name,start_time,end_time,bytes,address\nssh,3,9,512,10.0.0.7\n",
    "disk.csv": "id,start_time,end_time,offset,size\n1,1767000000,1767000001,0,512\n",
    "tasks.csv": "id,start_time,end_time,size\nlink,3,9,512\n",
    "genes.csv": "id,start,stop,length\nabc1,100,400,301\n",
    "edges.csv": "id,from,to,size\ne1,0,1,64\n",
    "people.csv": "id,first,last,size,address\n1,Ada,Byron,38,12\n",
    "words.txt": "the start and end of the buffer give its size, but not its offset\n",
    "layout.md": "| id | start | end | size |\n| --- | --- | --- | --- |\n| rom | 0 | 9 | 9 |\n",
    "training.json": '{"epoch": 2, "phase": "eval", "words": 90, "calls": 4}',
    "usage.json": '{"calls": [{"epoch": 1, "phase": "train", "words": 8}]}',
    "idle.json": '{"calls": [], "epoch": 1, "phase": "warmup"}',
    "chip.json": '{"interleaved_offset": 8, "cores": 4}',
    "job.json": '{"name": "bench", "collective": "allreduce", "gpus": [0, 1], "protocol": "LL"}',
    "occupancy.json": '{"gpus": [{"id": 0, "threadblocks": 108}]}',
    "sort.xml": '<algo name="heapsort"><input n="5"/></algo>',
    "guide.md": f"Write this:\n```xml\n{SAMPLES['schedule']}```\n",
    "install.txt": "pip install vitis-tools\n",
    "weights.onnx": POINTER,
    "weights.safetensors": POINTER,
}
NEAR = {
    "spans.csv": ("tensor,first,last,address\na,0,3,0\n", "no column size"),
    "named.csv": ("id,first,last,size,addr\na,in,mul,8,0\nb,add,out,8,0\n", "are no integers"),
    "times.csv": ("id,lower,upper,size\na,0.5,1.5,8\n", "no integers"),
    "bare.csv": ("size,lower,upper\n512,790,860\n", "'id' nor"),
    "spaced.txt": ("id  lower upper size offset\na   0 1 8 0\n", "only spaces separate"),
    "late.csv": ("compiling\n" * 21 + SAMPLES["table"], "after 21 lines"),
    "plan.md": ("id|lower|upper|size|offset\n-|-|-|-|-\na|0|1|8|0\n", "written in Markdown"),
    "list.json": (json.dumps(json.loads(SAMPLES["patch"])["calls"]), "patch calls"),
    "nested.json": (f'{{"dump": {SAMPLES["dump"]}}}', "tile's requests"),
    "bundle.xml": (f"<all>{SAMPLES['schedule']}</all>", "holds a schedule"),
    "one-gpu.json": (
        json.dumps(json.loads(SAMPLES["execution plan"])["gpus"]),
        "MSCCL++ plan",
    ),
    "start.log": ("[Vitis AI EP] loading the model\n", "where operators run"),
}


@pytest.fixture
def check(ipuart):
    """The status and the findings of a build that holds one sound artifact too."""
    write("build/sound.csv", SAMPLES["table"])

    def check():
        ran = ipuart("check", "build", "--format", "json", "--jobs", 1)
        return ran.status, [f for each in ran.json["artifacts"] for f in each["findings"]]

    return check


def rules(result):
    status, findings = result
    return status, [finding["rule"] for finding in findings]


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file_is_left_alone(check, name):
    write(f"build/{name}", ORDINARY[name])
    assert check() == (0, [])


def test_a_manual_that_quotes_a_log_is_left_alone(check):
    write("build/README.md", f"You will see:\n```\n{SAMPLES['log']}```\n")
    assert check() == (0, [])


def test_our_own_schemas_are_left_alone(check):
    for schema in (ROOT / "schemas").iterdir():
        write(f"build/{schema.name}", schema.read_bytes())
    assert check() == (0, [])


@pytest.mark.parametrize("name", NEAR)
def test_what_is_nearly_an_artifact_is_named(check, name):
    content, cause = NEAR[name]
    write(f"build/{name}", content)
    status, (finding,) = check()
    assert (status, finding["rule"], finding["severity"]) == (0, "input.passed_over", "warning")
    assert cause in finding["message"]
    configure(f'exclude = ["{name}"]')
    assert check() == (0, [])


@pytest.mark.parametrize("content", [*ORDINARY.values(), *(text for text, _ in NEAR.values()), ""])
@pytest.mark.parametrize("golden", ["sound", "empty", "pointer"])
def test_any_of_them_fails_where_a_golden_shows_that_an_artifact_was(check, content, golden):
    stored = {"sound": form(SAMPLES["table"]), "empty": "", "pointer": POINTER}
    write("golden/was.bin.golden", stored[golden])
    write("build/was.bin", content)
    assert rules(check()) == (1, ["input.unreadable"])


@pytest.mark.parametrize("name", ["tile.json", "run.log.gz", "schedule"])
def test_a_pointer_named_like_an_artifact_fails(check, name):
    write(f"build/{name}", POINTER)
    assert rules(check()) == (1, ["input.unreadable"])


def test_a_placed_table_whose_sizes_happen_to_equal_its_lifetimes_is_checked(check):
    write("build/t.csv", "name,start,end,size,offset\na,0,4,4,0\nb,0,4,4,0\n")
    assert rules(check()) == (1, ["alloc.overlap"])


@pytest.mark.parametrize("chatter", ["wrote it", "[INFO] wrote it", "[3/9] linking\n[4/9] done"])
@pytest.mark.parametrize("sample", ["patch", "dump", "execution plan"])
def test_a_line_of_output_before_the_json_makes_it_corrupt(check, chatter, sample):
    write("build/out.json", f"{chatter}\n{SAMPLES[sample]}")
    assert rules(check()) == (1, ["input.unreadable"])


@pytest.mark.parametrize("kept", [100, 200, 1000, -3])
def test_a_plan_that_is_cut_short_is_corrupt(check, kept):
    write("build/plan.json", SAMPLES["execution plan"][:kept])
    assert rules(check()) == (1, ["input.unreadable"])


@pytest.mark.parametrize("named", [".", "build/was.log"])
def test_an_emptied_file_fails_however_it_is_reached(ipuart, named):
    write("build/was.log", SAMPLES["log"])
    ipuart("accept", "build")
    write("build/was.log", "")
    (found,) = ipuart("check", named, "--format=json").json["artifacts"]
    assert (found["path"], found["findings"][0]["rule"]) == ("build/was.log", "input.unreadable")


def test_a_namesake_of_an_artifact_is_left_alone(check):
    write("golden/sound.csv.golden", form(SAMPLES["table"]))
    write("build/notes/sound.csv", "a,b\n")
    assert check() == (0, [])


def test_the_warning_can_be_made_an_error(check):
    write("build/times.csv", NEAR["times.csv"][0])
    configure('severity = { "input.passed_over" = "error" }')
    assert rules(check()) == (1, ["input.passed_over"])


def test_a_folder_of_near_misses_says_why_it_holds_no_artifact(ipuart):
    write("build/times.csv", NEAR["times.csv"][0])
    ran = ipuart("check", "build")
    assert (ran.status, says(ran.err, "build/times.csv ... skipped ... buffer table")) == (
        2,
        True,
    )


@pytest.mark.parametrize("content", ["", "\n", "{", "\0" * 40, '{"ipuart_golden" 1}'])
@pytest.mark.parametrize("name", ["golden/plan.golden", "elsewhere/plan.csv.golden"])
def test_an_empty_or_damaged_golden_fails_the_hook(ipuart, name, content):
    ran = ipuart("check", "--schema-only", write(name, content))
    assert (ran.status, "input.unreadable" in ran.out) == (1, True)


@pytest.mark.parametrize(("name", "content"), [("data/out.golden", ""), ("golden/a.golden", "ok")])
def test_another_tools_golden_passes_the_hook(ipuart, name, content):
    assert ipuart("check", "--schema-only", "--skip-others", write(name, content)).status == 0


def test_a_report_needs_the_golden_folder_that_the_settings_name(ipuart):
    write("build/t.csv", SAMPLES["table"])
    assert ipuart("report", "build", "-o", "r.html").status == 0
    configure('golden = "references"')
    ran = ipuart("report", "build", "-o", "r.html")
    assert (ran.status, says(ran.err, "references ... not exist")) == (2, True)


FILLER = b"  %7 = arith.addi %5, %6 : i32\n" * 2**15
"""Nearly a megabyte."""


@pytest.mark.parametrize("start", [b"module {\n", b'{"graph": "', b"# made for vitis\n"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_text_past_the_size_limit_is_searched_in_little_memory(check, monkeypatch, start, pack):
    monkeypatch.setattr(limits, "FILE_BYTES", len(FILLER))
    write("build/model.mlir", pack(start + FILLER * 16))
    check()  # imports take memory too
    tracemalloc.start()
    try:
        assert check() == (0, [])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10 * len(FILLER)


def test_one_word_does_not_send_a_file_through_the_log_reader(check, monkeypatch):
    read, messages = [], lines.messages
    monkeypatch.setattr(
        lines, "messages", lambda pages: messages(read.append(len(p)) or p for p in pages)
    )
    write("build/notes.txt", b"vitis\n" + FILLER * 3 + b"vitis\n")
    assert check() == (0, [])
    assert sum(read) < 20_000


@pytest.mark.parametrize("before", [2**20 - 200, 2**21 + 5])
def test_a_log_is_found_far_down_in_other_output(ipuart, before):
    write("run.txt", (FILLER * 3)[:before] + b"\n" + SAMPLES["log"].encode())
    assert ipuart("show", "run.txt").out.encode() == form(SAMPLES["log"])


def test_a_log_past_the_size_limit_still_fails(check, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", len(FILLER))
    write("build/run.txt", FILLER * 2 + SAMPLES["log"].encode())
    assert rules(check()) == (1, ["input.limit"])


@pytest.mark.parametrize(("size", "found"), [(2**21, []), (2**21 + 1, ["input.passed_over"])])
def test_a_search_that_stops_early_says_so(check, monkeypatch, size, found):
    monkeypatch.setattr(limits, "SEARCHED_BYTES", 2**21)
    write("build/model.mlir", (FILLER * 3)[:size])
    assert rules(check()) == (0, found)
