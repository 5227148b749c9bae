"""How names pair buffers, and how goldens keep them."""

import json
from pathlib import Path

import pytest

from generators import alloc, tflite, xla
from generators.tflite import Operator, Subgraph, Tensor
from generators.xla import Value, argument, temp, text
from pytest_ipuart import Buffer, alloc_from_buffers

from ..support import artifact, changes, configure, form, golden_of, says, stored, write

CHAIN = ["in,0,1,64,0", "left,1,2,32,64", "right,2,3,16,0", "out,3,3,8,64"]


def table(*rows):
    return "\n".join(["id,first,last,size,offset", *rows, ""])


def names_in(content):
    return json.loads(golden_of(content)).get("names")


@pytest.fixture
def against_golden(ipuart):
    def compare(old, new, edit=lambda golden: golden):
        write("build/plan", old)
        assert ipuart("accept", "build").status == 0
        golden = Path("golden/plan.golden")
        write(golden, edit(json.loads(golden.read_bytes())))
        write("build/plan", new)
        found = ipuart("diff", "golden", "build", "--format", "json").json["artifacts"]
        return {c["change"]: c["message"] for each in found for c in each["changes"]}

    return compare


def test_goldens_keep_the_names_of_all_but_tiles():
    assert names_in(table(*CHAIN)) == {"requests": ["in", "left", "right", "out"]}
    assert names_in(alloc_from_buffers([Buffer("x", 0, 1, 8, 0)])) == {"requests": ["x"]}
    assert names_in(text(argument(0, Value("p", 0, 1, op_name="w")))) == {
        "requests": ["p"],
        "origins": ["w"],
        "arguments": ["w"],
    }
    assert names_in(tflite.compiled())["requests"]
    assert names_in(alloc.tile(0, 9)) is None


def test_the_order_of_rows_leaves_the_names_of_twins_alone():
    twins = ["a,0,1,0,0", "b,0,1,0,0", "c,0,1,8,0"]
    assert golden_of(table(*twins)) == golden_of(table(*twins[::-1]))


def test_a_secret_in_a_name_is_masked():
    assert b"hunter22" not in golden_of(table("https://me:hunter22@host/w,0,1,8,0"))


@pytest.mark.parametrize("settings", ["", 'brief = ["*"]'])
def test_other_names_are_no_drift_and_touch_no_golden(ipuart, settings):
    configure(settings)
    old, new = table(*CHAIN), table(*(f"new_{row}" for row in CHAIN))
    assert (artifact(old) == artifact(new), form(old) == form(new)) == (True, True)
    write("build/plan.csv", old)
    ipuart("accept", "build")
    before = stored()
    write("build/plan.csv", new)
    assert (ipuart("diff", "golden", "build").status, ipuart("accept", "build").status) == (0, 0)
    assert stored() == before


def test_a_golden_with_no_names_compares_and_gains_them(ipuart):
    write("build/plan.csv", table(*CHAIN))
    write("golden/plan.csv.golden", form(table(*CHAIN)))
    assert ipuart("diff", "golden", "build").status == 0
    assert ipuart("accept", "build").status == 0
    assert stored() == {"plan.csv.golden": golden_of(table(*CHAIN))}


@pytest.mark.parametrize(
    ("names", "called"), [(["in", "left", "right", "out"], "buffer out"), (["in"], "the request")]
)
def test_a_golden_names_what_is_gone_if_its_names_fit(against_golden, names, called):
    found = against_golden(
        table(*CHAIN), table(*CHAIN[:-1]), lambda golden: golden | {"names": {"requests": names}}
    )
    assert list(found) == ["alloc.removed"]
    assert says(found["alloc.removed"], f"{called} ... 8 bytes")


def test_a_unique_key_pairs_whatever_else_changed():
    old, new = table(*CHAIN, "tmp_1,0,3,4,900"), table(*CHAIN, "tmp_7,0,1,4000,128")
    assert list(changes(old, new)) == ["alloc.shorter", "alloc.resized", "alloc.moved"]


def test_names_tell_which_of_two_like_buffers_was_cut():
    old = table("a,0,5,8,0", "b,0,3,8,8", "c,0,9,4,16")
    new = table("a,0,3,8,0", "b,0,5,8,8", "c,0,9,4,16")
    assert says(changes(old, new)["alloc.shorter"], "buffer a ... 3 ... 5")


def test_one_rename_beside_another_change_is_not_told():
    new = table(*CHAIN[:2], "renamed,2,3,16,0", "out,3,3,4,64")
    assert list(changes(table(*CHAIN), new)) == ["alloc.resized"]


@pytest.mark.parametrize(("renamed", "expected"), [(2, ["added", "removed"]), (3, ["resized"])])
def test_keys_count_until_most_have_no_partner(renamed, expected):
    new = [f"new_{row}" for row in CHAIN[:renamed]] + CHAIN[renamed:]
    new[0] = new[0].replace("64", "60")
    assert list(changes(table(*CHAIN), table(*new))) == [f"alloc.{name}" for name in expected]


@pytest.mark.parametrize(
    ("life", "expected"), [("1,1", ["shorter"]), ("1,3", ["added", "removed"])]
)
def test_a_new_name_hides_no_cut(life, expected):
    new = table(CHAIN[0], f"renamed,{life},32,64", *CHAIN[2:])
    assert list(changes(table(*CHAIN), new)) == [f"alloc.{name}" for name in expected]


def sized_chain(spelling, sizes):
    rows = (f"{spelling(n)},{n},{n + 1},{size},{n % 2 * 512}" for n, size in enumerate(sizes))
    return table(*rows)


@pytest.mark.parametrize(
    "spelling", ["layers.{}.out".format, "tmp_{}".format, lambda n: f"relu_{n}" if n else "relu"]
)
def test_a_counter_that_was_renumbered_pairs_nothing(spelling):
    found = changes(sized_chain(spelling, [8, 16, 24]), sized_chain(spelling, [99, 8, 16, 24]))
    assert says(found["alloc.added"], f"{spelling(0)} ... 99 bytes")
    assert found.keys() <= {"alloc.added", "alloc.steps", "alloc.moved"}


def test_numbers_that_swap_are_no_renumbering():
    old = table("b0.out,0,5,8,0", "b1.out,0,3,8,8", "c,0,9,4,16")
    new = table("b0.out,0,3,8,0", "b1.out,0,5,8,8", "c,0,9,4,16")
    assert says(changes(old, new)["alloc.shorter"], "buffer b0.out")


def like_chain(*names):
    return table(*(f"{name},{n},{n + 1},64,{n % 2 * 64}" for n, name in enumerate(names)))


def test_whole_names_break_ties_and_a_guess_says_that_it_is_one():
    old = like_chain("t0", "t1", "t2", "t3")
    lasting = changes(old, like_chain("t0", "t1", "t9", "t2", "t3"))["alloc.added"]
    assert (says(lasting, "buffer t9"), "like one" in lasting) == (True, False)
    nameless = like_chain("t", "t", "t", "t"), like_chain("t", "t", "t", "t", "t")
    assert "like one" in changes(*nameless)["alloc.added"]


@pytest.mark.parametrize(("reaches", "is_cut"), [(5, False), (4, True)])
def test_a_new_step_ends_a_lifetime_only_if_it_hands_the_value_on(reaches, is_cut):
    old = table("skip,0,4,8,0", "a,1,2,8,8", "b,2,3,8,16", "c,3,4,8,8", "sum,4,4,8,16")
    rest = ["a,1,3,8,8", "b,3,4,8,16", "c,4,5,8,8", "sum,5,5,8,16"]
    found = changes(old, table("skip,0,2,8,0", f"cast,2,{reaches},8,24", *rest))
    assert ("alloc.shorter" in found) == is_cut


def test_a_cut_beside_a_buffer_that_left_its_step_behind_is_suspect():
    found = changes(table(*CHAIN), table("in,0,0,64,0", *CHAIN[2:]))
    assert list(found) == ["alloc.shorter", "alloc.removed"]


def test_a_step_is_not_gone_for_having_prefetched_for_one_that_is():
    start = ["x,0,2,8,0", "a,1,2,8,8"]
    old = table(*start, "b,2,3,8,16", "c.w,2,3,8,24", "c,3,4,8,0", "d.w,3,4,8,8", "d,4,4,8,16")
    new = table("x,0,1,8,0", start[1], "b,2,3,8,16", "d.w,2,3,8,24", "d,3,3,8,0")
    assert says(changes(old, new)["alloc.shorter"], "buffer x")


@pytest.mark.parametrize("column", [1, 2], ids=["starts", "ends"])
def test_an_error_of_one_step_in_every_lifetime_is_suspect(column):
    rows = [[f"op{n}.out", 2 * n, 2 * n + 3, 8, 8 * n] for n in range(9)]
    old = table(*(",".join(map(str, row)) for row in rows))
    for row in rows:
        row[column] += 1 if column == 1 else -1
    found = changes(old, table(*(",".join(map(str, row)) for row in rows)))
    assert found["alloc.shorter"].count("buffer ") == len(rows)


@pytest.mark.parametrize(("gaps", "effect"), [("2-4", "worse"), ("2-6", "suspect")])
def test_only_a_gap_that_frees_more_is_suspect(ipuart, gaps, effect):
    old, new = (f"id,lower,upper,size,gaps\nx,0,9,64,{each}\n" for each in ("2-5", gaps))
    ran = ipuart("diff", write("a.csv", old), write("b.csv", new), "--format", "json")
    assert [group["effect"] for group in ran.json["groups"]] == [effect]


def test_values_of_a_program_go_by_their_origins(against_golden):
    def plan(*layers):
        return text(
            temp(
                *(
                    Value(f"tanh.{n}" if n else "tanh", n, n + 1, n % 2 * 64, op_name=layer)
                    for n, layer in enumerate(layers)
                )
            )
        )

    found = against_golden(plan("a/tanh", "b/tanh", "c/tanh"), plan("b/tanh", "c/tanh"))
    assert says(found["alloc.removed"], "tanh ... a/tanh")


def with_spare(size):
    tensors = [Tensor("x", 0), Tensor("spare", shape=(size,)), Tensor("y", 64)]
    return tflite.model(Subgraph(tensors, [Operator("ADD", [0, 1], [2])], [0, 1], [2]))


def test_a_tensor_that_is_left_to_the_runtime_is_named_and_worse_if_it_grows(ipuart):
    old, new = write("a.tflite", with_spare(64)), write("b.tflite", with_spare(65))
    (group,) = ipuart("diff", old, new, "--format", "json").json["groups"]
    assert (group["change"], group["effect"]) == ("alloc.resized", "worse")
    assert says(group["message"], "spare ... 64 -> 65")


def test_modules_of_one_name_are_each_held_to_their_own_old_plan(ipuart):
    for side, more in (("old", 0), ("new", 16)):
        for n in range(1, 41):
            allocations = [
                argument(0, Value("x", 0, 1, size=16 * n)),
                temp(Value("t", 0, 1, size=64 + more)),
            ]
            xla.write(Path(side), allocations, f"module_{n if more else 41 - n:04}.jit_step")
    (unit,) = ipuart("diff", "old", "new", "--format", "json").json["artifacts"]
    told = [each["message"] for each in unit["changes"] if each["change"] == "alloc.memory"]
    assert len(told) == 40
    assert all(says(message, "temp_bytes ... 64 -> 80") for message in told)


@pytest.mark.parametrize(("was", "now"), [("9.0", "9.0a"), ("9.0a", "9.0")])
def test_a_gpu_that_is_spelled_otherwise_keeps_its_golden(ipuart, pytester, was, now):
    def build(gpu, size):
        for old in Path("build").glob("*"):
            old.unlink()
        name = f"module_0001.jit_step.sm_{gpu}_gpu_after_optimizations-buffer-assignment.txt"
        write(f"build/{name}", text(temp(Value("t", 0, 1, size=size))))

    build(was, 64)
    ipuart("accept", "build")
    before = stored()
    build(now, 64)
    assert ipuart("diff", "golden", "build").status == 0
    pytester.runpytest("--ipu-artifacts=build").assert_outcomes(passed=2)
    build(now, 128)
    assert "alloc.memory" in ipuart("diff", "golden", "build").out
    assert ipuart("accept", "build", "--prune").status == 0
    assert (stored().keys(), stored() == before) == (before.keys(), False)
    build("10.0a", 128)
    assert "artifact.added" in ipuart("diff", "golden", "build").out
