import gc
import gzip
import json
import os
from pathlib import Path

import pytest

from generators import collective
from pytest_ipuart import ArtifactError, load, loads
from pytest_ipuart._core import limits, source

from ..samples import SAMPLES
from ..support import findings, form, refusal, says, write

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs links, pipes and permissions")
SAVED = {
    "utf-8 with a mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be with a mark": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: ("\n" * 5000 + text.replace("\n", "\n\n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode("utf-16")),
}


@pytest.mark.parametrize("sample", SAMPLES)
@pytest.mark.parametrize("way", SAVED)
def test_any_saved_form_reads_like_the_clean_file(sample, way):
    loaded = load(write("modèle [v2] (copy).dat", SAVED[way](SAMPLES[sample])))
    assert (form(loaded), findings(loaded)) == (form(SAMPLES[sample]), [])


def test_xml_that_declares_another_encoding():
    text = f'<?xml version="1.0" encoding="UTF-16"?>\n{SAMPLES["schedule"]}'
    assert form(text.encode("utf-16")) == form(SAMPLES["schedule"])


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-le"])
@pytest.mark.parametrize("padding", [0, 1])
def test_accents_survive_also_where_the_head_ends_inside_one(encoding, padding):
    rows = "".join(f"{'é' * 50}{n},{n},{n + 1},8,0,é\n" for n in range(99))
    text = f"{' ' * padding}id,lower,upper,size,offset,Größe\n{rows}"
    table = loads(text.encode(encoding))
    assert [request.name for request in table.requests] == [f"{'é' * 50}{n}" for n in range(99)]


def test_bytes_that_fit_no_usual_encoding_are_read_without_a_word(caplog):
    table = loads(b"id,lower,upper,size\n\x81\xff,0,1,8\n")
    assert table.requests[0].name == "\x81\xff"
    for empty in (b"", "".encode("utf-8-sig")):
        assert "no artifact" in refusal(empty).message
    assert caplog.records == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_a_hole_of_zeros_does_not_pass_for_a_shorter_table(encoding):
    rows = [f"b{n},{n},{n + 1},8,0\n".encode(encoding) for n in range(99)]
    rows[80] = bytes(len(rows[80]))
    data = "id,lower,upper,size,offset\n".encode(encoding) + b"".join(rows[:81])
    assert refusal(data).rule == "input.unreadable"


def test_a_step_has_the_line_on_which_its_tag_starts_however_far_down():
    text = "<!--\n-->" + "\n" * 70_000 + SAMPLES["schedule"].replace(" cnt=", "\n cnt=")
    starts = [number for number, line in enumerate(text.split("\n"), 1) if "<step" in line]
    assert [step.line for step in loads(text).steps] == starts


def with_words(value):
    return SAMPLES["patch"].replace('"words": 1', f'"words": {value}', 1)


@pytest.mark.parametrize("value", ["1.0", "1e0", "0.1E1"])
def test_a_float_without_a_fraction_is_its_integer(value):
    assert form(with_words(value)) == form(SAMPLES["patch"])


@pytest.mark.parametrize(
    ("value", "rule", "cause"),
    [
        ('1, "words": 2', "unreadable", "duplicate key 'words'"),
        ('1, "\\u0077ords": 1', "unreadable", "duplicate key 'words'"),
        ("NaN", "unreadable", "NaN ... JSON number"),
        ("-Infinity", "unreadable", "-Infinity ... JSON number"),
        ("1e999", "unreadable", "overflows"),
        pytest.param("9" * 309, "unreadable", "overflows", id="beyond a float"),
        pytest.param("9" * 5000, "unreadable", "overflows", id="beyond Python's digits"),
        ('"NaN \\ud83d\\ude00 \\ud83d"', "unreadable", "'\\ud83d\""),
        ("[1,\n]", "unreadable", "trailing comma"),
        ("tru", "unreadable", "'tru"),
        ("1.5", "schema", "1.5 ... integer"),
        (2**64 + 1, "schema", "18446744073709551617 overflows"),
        ("true", "schema", "true ... integer"),
        (json.dumps(list(range(9999))), "schema", "[0, 1, 2"),
    ],
)
def test_what_is_ambiguous_is_refused_with_cause_and_place(ipuart, value, rule, cause):
    ran = ipuart("check", write("calls", with_words(value)), "--format", "json")
    (finding,) = ran.json["artifacts"][0]["findings"]
    assert (ran.status, finding["rule"], finding["line"]) == (1, f"input.{rule}", 9)
    assert says(finding["message"], cause)
    assert len(finding["message"]) < 120


@pytest.mark.parametrize("sample", ["dump", "problem", "patch", "report", "schedule"])
@pytest.mark.parametrize("tail", [b"", b"\0" * 600])
def test_a_file_that_is_cut_short_is_an_error(ipuart, sample, tail):
    text = SAMPLES[sample].encode()
    for length in (90, len(text) // 2, len(text) - 3):
        ran = ipuart("check", write("cut", text[:length] + tail))
        assert (ran.status, "input.unreadable" in ran.out) == (1, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull"),
        (gzip.compress(SAMPLES["dump"].encode())[:-20], "gzip ... cut short"),
        (SAMPLES["patch"].replace("[\n", "[\n<<<<<<< HEAD\n"), "merge markers"),
        ('<!DOCTYPE algo [<!ENTITY x SYSTEM "secret.txt">]>\n' + SAMPLES["schedule"], "has a DTD"),
        (SAMPLES["schedule"].replace("Simple", "&x;"), "undefined entity"),
    ],
    ids=["lfs", "gzip", "merge", "dtd", "entity"],
)
def test_unreadable_input_names_its_cause(content, cause):
    finding = refusal(content)
    assert (finding.rule, says(finding.message, cause)) == ("input.unreadable", True)


def nested_json(depth):
    return '{"calls": [], "x": ' + "[" * (depth - 1) + "0" + "]" * (depth - 1) + "}"


def nested_xml(depth):
    return SAMPLES["schedule"].replace(
        "</algo>", "<x>" * (depth - 1) + "</x>" * (depth - 1) + "</algo>"
    )


def claiming(**header):
    return collective.to_xml(collective.ring_allreduce(2) | header)


@pytest.mark.parametrize(
    ("make", "limit"),
    [
        (nested_json, limits.NESTING),
        (nested_xml, limits.NESTING),
        (lambda n: claiming(ngpus=n), limits.GPUS),
        (lambda n: claiming(nchunksperloop=n, ngpus=1), limits.CHUNKS_PER_BUFFER),
        (lambda n: claiming(nchunksperloop=n, ngpus=64), limits.CHUNKS_IN_ALL // 64),
    ],
)
def test_limits(make, limit):
    assert "input.limit" not in {finding.rule for finding in findings(make(limit))}
    assert refusal(make(limit + 1)).rule == "input.limit"


def test_absurd_claims_are_refused():
    assert "2,000,000,000 GPUs" in refusal(claiming(ngpus=2_000_000_000)).message
    assert refusal(nested_json(100_000)).rule == "input.limit"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_holds_unpacked_too(monkeypatch, pack):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**21)
    assert findings(pack(b'{"calls": []}'.ljust(2**21))) == []
    assert refusal(pack(b'{"calls": []}'.ljust(2**21 + 1))).rule == "input.limit"


@pytest.mark.parametrize(
    "content",
    [b"\x7fELF\2\1\1\0\0\0\0" * 9999, bytes(range(256)) * 999, b"\0" * 99_999],
    ids=["elf", "noise", "zeros"],
)
def test_a_binary_file_costs_one_small_read(monkeypatch, content):
    sizes, read = [], source._read
    monkeypatch.setattr(
        source, "_read", lambda file, size, **how: sizes.append(size) or read(file, size, **how)
    )
    with pytest.raises(ArtifactError, match="known kind"):
        load(write("weights.json", content + SAMPLES["log"].encode()))
    assert sizes == [4096]


@pytest.mark.parametrize(
    "text",
    [
        '{"calls": [{"name": "main", "count": 3}]}',
        '{"requests": [{"url": "x"}], "ranges": []}',
        '{"config": {"interleaved_offset": 0}}',
        "id,start,end\n1,2,3\n",
        "",
    ],
)
def test_other_files_are_skipped_and_counted(ipuart, text):
    ran = ipuart("check", "--skip-others", write("other.json", text))
    assert (ran.status, says(ran.out, "1 other file ... skipped")) == (0, True)


def test_an_empty_file_named_like_a_dump_is_an_error(ipuart):
    assert ipuart("check", write("tile-3-0123456789abcdef.json", "")).status == 1


@posix_only
def test_loops_pipes_and_dead_links_neither_hang_nor_crash(ipuart):
    write("build/real/calls", SAMPLES["patch"])
    write("outside", SAMPLES["patch"])
    for name, target in (
        ("self", "self"),
        ("dead", "nowhere"),
        ("here", "."),
        ("up", ".."),
        ("latest", "real"),
    ):
        Path("build", name).symlink_to(target)
    os.mkfifo("build/pipe")
    ran = ipuart("check", "build", "--format", "json")
    assert ([each["path"] for each in ran.json["artifacts"]], ran.status) == (
        ["build/real/calls"],
        0,
    )


def test_a_file_that_cannot_be_opened_is_a_finding_and_the_run_goes_on(ipuart, monkeypatch):
    def guarded(path, *arguments, **options):
        if path.name == "closed":
            raise PermissionError(13, "Permission denied")
        return open(path, *arguments, **options)

    monkeypatch.setattr(source, "open", guarded, raising=False)
    write("build/closed", "x")
    write("build/open", SAMPLES["patch"])
    closed, other = ipuart("check", "build", "--format", "json").json["artifacts"]
    assert (closed["kind"], other["kind"]) == (None, "patch")
    assert says(closed["findings"][0]["message"], "Permission denied")


def test_a_folder_that_cannot_be_listed_is_a_finding(ipuart, monkeypatch):
    def guarded(path, scandir=os.scandir):
        if Path(path).name == "closed":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    write("build/closed/calls", SAMPLES["patch"])
    write("build/open", SAMPLES["patch"])
    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", guarded)
        ran = ipuart("check", "build")
    assert (ran.status, says(ran.out, "closed ... listed")) == (1, True)


@pytest.mark.parametrize("is_on", [True, False])
def test_the_garbage_collector_is_left_as_it_was(is_on):
    (gc.enable if is_on else gc.disable)()
    try:
        findings(SAMPLES["dump"])
        refusal(SAMPLES["dump"][:500])
        assert gc.isenabled() == is_on
    finally:
        gc.enable()
