"""Models as arrays in C sources."""

import gzip
import struct

import pytest

from generators import tflite
from generators.tflite import c_array, model
from pytest_ipuart import load
from pytest_ipuart._core import limits

from ..support import artifact, configure, errors, findings, refusal, says, write

SOUND = tflite.compiled()
FAULTY = model(*tflite.branching())
NO_PLAN = model(tflite.convolutions(side=2), plan=False)
XXD = c_array(FAULTY)
BODY = XXD[XXD.index("{") + 1 : XXD.index("}")]
WORDS = struct.unpack(f"<{len(FAULTY) // 4}I", FAULTY)
SPELLINGS = {
    "xxd": XXD,
    "upper case": c_array(FAULTY, spelling="0X{:02X}"),
    "no padding": c_array(FAULTY, spelling="{:#x}", per_line=10**6).replace(", ", ","),
    "decimal": c_array(FAULTY, spelling="{:3}"),
    "signed": "const int8_t m[] = {" + ",".join(map(str, memoryview(FAULTY).cast("b"))) + "};",
    "suffixes": c_array(FAULTY, spelling="0x{:02x}U"),
    "casts": c_array(FAULTY, spelling="(char)0x{:02x}"),
    "words": "static uint32_t m[] = {" + "".join(f"{word:#010x}, " for word in WORDS) + "};",
    "comments": c_array(FAULTY, per_line=5).replace(",\n", ", // it's }, 0x01\n/* {, */"),
    "to be included": BODY,
    "a macro": "#define MODEL {" + BODY.replace("\n", " \\\n") + "}\n",
    "crlf": XXD.replace("\n", "\r\n"),
    "long licence": "/*" + " * Provided as is {sic}.\n" * 50_000 + "*/\n" + XXD,
    "among other code": (
        '#include "a.h"\nnamespace app {\nconst char *url = "http://a/*", brace = \'{\';\n'
        "const float anchors[] = {0.5, 2};\nconst uint8_t mark[] = {0, 0, 0, 0, 84, 70, 76, 51};\n"
        f'static const uint8_t m[] __attribute__((section("nn"), aligned(16))) =\n{{{BODY},}};\n'
        "size_t length() { return sizeof(m); }\n}\n"
    ),
    "std::array": f"constexpr std::array<uint8_t, {len(FAULTY)}> m{{{{{BODY}}}}};",
    "after one with no plan": c_array(NO_PLAN) + XXD,
    "twice": XXD + XXD,
    "an old one left out": f"/* {c_array(SOUND)} */\n#if 0\n{c_array(SOUND)}#else\n{XXD}#endif\n",
}


@pytest.mark.parametrize("text", SPELLINGS.values(), ids=SPELLINGS)
def test_an_array_means_the_same_as_its_model(text):
    loaded = load(write("model.cc", text))
    assert loaded == artifact(FAULTY)
    assert [each._replace(line=None) for each in findings(loaded)] == findings(FAULTY)


@pytest.mark.parametrize("name", ["a.c", "A.CPP", "a.h", "a.ino", "a.txt", "a"])
def test_its_name_and_its_encoding_do_not_matter(name):
    for data in (XXD.encode(), XXD.encode("utf-16"), gzip.compress(XXD.encode())):
        assert load(write(name, data)) == artifact(FAULTY)


def test_each_of_several_models_is_judged_on_its_own():
    larger = tflite.compiled(scratch=8192, on_the_cpu=["MUL", "MUL"])
    both = c_array(SOUND) + c_array(larger)
    facts = artifact(both).facts
    assert findings(both) == []
    assert (facts["arena_bytes"], facts["cpu_operators"], facts["npu_operators"]) == (8192, 3, 2)
    for text, line in ((XXD + both, 1), (both + XXD, both.count("\n") + 1)):
        found = [(each.where, each.line) for each in findings(text)]
        assert found == [("then_in", line), ("else_in", line)]
    configure("alloc = { capacity = 8191 }")
    assert errors(both) == ["alloc.range"]


def test_an_array_that_is_cut_short_fails():
    for length in range(XXD.index("0x33") + 4, XXD.index("}"), 97):
        assert refusal(XXD[:length]).rule == "input.unreadable"
    assert refusal(XXD[: XXD.index("}")]).line == 1
    assert refusal("// a\n" + c_array(FAULTY[:200])).line == 2


@pytest.mark.parametrize("wrong", ["0x100", "0x0g", "SIZE", "0x01 0x02", "...", "<<<<<<< HEAD"])
def test_what_is_no_byte_is_named_with_its_line(wrong):
    lines = XXD.split("\n")
    lines.insert(40, f"  {wrong},")
    finding = refusal("\n".join(lines))
    assert (finding.rule, finding.line, wrong in finding.message) == ("input.unreadable", 41, True)


def test_other_sources_are_skipped_without_being_read_whole(ipuart, monkeypatch):
    write("build/a_vela.cc", c_array(SOUND))
    write("build/a_vela.h", "extern const unsigned char model[];\n")
    write("build/image.c", c_array(bytes(range(256)) * 2000))
    write("build/test.cc", c_array(SOUND[:12]))
    write("build/README.md", "# How to\n\n" + c_array(SOUND[:100]))
    plain = write("build/plain.cc", c_array(NO_PLAN))
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)  # so that reading the image would be told
    assert says(ipuart("check", "build").out, "1 alloc ... 5 other files")
    assert says(ipuart("check", plain).out, "no offline ... plan")


@pytest.mark.parametrize(
    "text", [c_array(NO_PLAN), "version https://git-lfs.github.com/spec/v1\n"], ids=["plain", "lfs"]
)
def test_a_source_with_velas_name_is_not_skipped_in_silence(ipuart, text):
    write("build/a_vela.tflite", SOUND)
    write("build/b_vela.tflite.cc", text)
    assert "b_vela.tflite.cc: warning input.passed_over" in ipuart("check", "build").out


def test_a_source_has_the_golden_of_its_model(ipuart):
    write("build/a.tflite", SOUND)
    write("build/a.cc", c_array(SOUND))
    assert ipuart("accept", "build").status == 0
    assert ipuart("diff", "golden/a.cc.golden", "golden/a.tflite.golden").status == 0
