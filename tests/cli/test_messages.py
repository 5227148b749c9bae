"""Messages use the producer's nouns, say each thing once, and advise only what helps."""

import shlex
import shutil
from pathlib import Path

import pytest

from generators import alloc, tflite, xla
from generators.patch import call
from generators.xla import Value, temp

from ..support import changes, configure, says, stored, write

TABLE = "id,lower,upper,size,offset\na,0,2,256,0\nb,1,3,256,{}\nc,5,6,8,0\n"


def tile(start):
    return alloc.placed([alloc.request(1, 0, 3, 64)], [0x80000 + start])


def program(start):
    return xla.text(temp(Value("a", 0, 5), Value("b", 2, 7, offset=64 + start), size=1024))


def model(start):
    return tflite.c_array(tflite.model(*tflite.branching(skip=2**16 + start)))


@pytest.mark.parametrize(
    ("placed_at", "noun"),
    [
        (tile, "request"),
        (lambda start: TABLE.format(256 + start), "buffer"),
        (program, "value"),
        (model, "tensor"),
    ],
)
def test_drift_counts_in_the_producers_noun(ipuart, placed_at, noun):
    for name in "ab":
        write(f"build/{name}", placed_at(0))
    assert ipuart("accept", "build").status == 0
    write("build/a", placed_at(64))
    write("build/b", placed_at(128))
    assert says(ipuart("diff", "golden", "build").out, f"alloc.moved ... 1 {noun}")


def test_reduce_and_fit_count_a_tables_buffers(ipuart):
    reduced = ipuart("reduce", write("a.csv", TABLE.format(128)), "-o", "small.csv")
    fitted = ipuart("fit", write("b.300.csv", "id,lower,upper,size\na,0,2,256\nb,1,3,256\n"))
    assert says(reduced.out, "2 buffers ... 3")
    assert says(fitted.out, "infeasible ... buffers ... 512 ... 300")
    assert "request" not in reduced.out + fitted.out


@pytest.mark.parametrize(("old", "new", "sign"), [([], [1], "+"), ([1], [], "-")])
def test_one_word_or_call_is_singular(old, new, sign):
    def table(tiles):
        return {"calls": [call(), call(2, 0x62000), *(call(n + 4, 0x63000) for n in tiles)]}

    message = changes(table(old), table(new))["patch.words"]
    assert says(message, f"{sign}1 word")
    assert "1 words" not in message
    assert "1 calls" not in message


@pytest.mark.parametrize("content", ["", "Test Passed\n"])
def test_a_log_with_no_placements_leads_to_stderr_and_the_level(ipuart, content):
    write("build/run.log", content)
    for path in ("build/run.log", "build"):
        ran = ipuart("check", path)
        assert ran.status
        assert says(ran.out + ran.err, "stderr ... log_severity_level ... 0")
    assert "stderr" not in ipuart("check", write("notes.txt", content)).out


@pytest.mark.parametrize("arguments", [["golden", "build"], ["kept", "build", "--golden=kept"]])
def test_diff_before_the_first_accept_gives_a_command_that_works(ipuart, arguments):
    write("build/a.csv", TABLE.format(256))
    ran = ipuart("diff", *arguments)
    _, *advised = shlex.split(ran.err.split("`")[1])
    assert (ran.status, advised[0], ipuart(*advised).status) == (2, "accept", 0)
    assert ipuart("diff", *arguments).status == 0
    assert "accept" not in ipuart("diff", "mistyped", "build").err


def test_accept_reports_an_error_and_a_refusal_once_each(ipuart):
    write("build/a.csv", TABLE.format(128))
    ran = ipuart("accept", "build")
    refusals = [line for line in ran.out.splitlines() if line.strip().startswith("a.csv:")]
    assert (ran.status, ran.out.count("[0x80, 0x100)"), len(refusals), stored()) == (1, 1, 1, {})
    assert "alloc.overlap" in refusals[0]


def test_pruning_is_not_advised_while_a_file_cannot_be_read(ipuart):
    configure('artifacts = "build"')
    xla.write(Path("build"), xla.training_step(layers=2))
    assert ipuart("accept").status == 0
    shutil.rmtree("build")
    write("build/a.csv", TABLE.format(256))
    assert "--prune" in ipuart("diff", "golden", "build").out
    cached = "build/module_0006.jit_train_step"
    write(f"{cached}.after_optimizations.txt", "HloModule f\n")
    write(f"{cached}.debug_options", 'xla_gpu_per_fusion_autotune_cache_dir: "cache"\n')
    for command in (["diff", "golden", "build"], ["accept"]):
        ran = ipuart(*command)
        assert (ran.status, "input.unreadable" in ran.out, "--prune" in ran.out) == (1, True, False)
