"""A share of a whole is better or worse only if the rest moved against it."""

import re

import pytest

from generators import partition
from generators.xla import Value, argument, text

from ..support import configure, git, says, write


def step(weight, *, donated=True, batch=64):
    grown = Value("p", 0, 1, size=weight, op_name="embedding")
    return text(
        argument(0, grown, donated=donated),
        argument(1, Value("q", 0, 1, size=batch, op_name="batch")),
    )


def log(npu, cpu):
    return partition.render(partition.classifier(npu=npu, cpu=cpu))


def effects(out, fact):
    """Read the marks on the fact's own lines, and on the build's totals of it."""
    told = re.findall(rf"{fact}: [^;\n]*", out)
    assert told
    return set(re.findall("better|worse", " ".join(told)))


CASES = [
    ("alias_bytes", step(64), step(512), set()),
    ("alias_bytes", step(512), step(64), set()),
    ("alias_bytes", step(512), step(64, batch=128), set()),
    ("offload", log(300, 20), log(200, 20), set()),
    ("offload", log(300, 20), log(299, 21), {"worse"}),
    ("accelerator_ops", log(300, 20), log(200, 20), set()),
    ("accelerator_ops", log(300, 20), log(301, 19), {"better"}),
]


@pytest.mark.parametrize(("fact", "old", "new", "expected"), CASES, ids=range(len(CASES)))
def test_in_facts_totals_and_history(ipuart, fact, old, new, expected):
    configure('artifacts = "build"')
    git("init")
    for content in (old, new):
        for name in "ab":
            write(f"build/{name}", content)
        diffed = ipuart("diff", "golden", "build", "-v")
        ipuart("accept")
        git("add", "golden")
        git("commit", "-m", "next")
    assert effects(diffed.out, fact) == expected
    for paths in ((), ("a",)):
        assert set(re.findall("better|worse", ipuart("log", fact, *paths).out)) == expected


def groups(ipuart, old, new):
    ran = ipuart("diff", write("a", old), write("b", new), "--format", "json", "-v")
    return {group["change"]: group for group in ran.json["groups"]}


def test_a_fusion_is_no_loss(ipuart):
    assert {g["effect"] for g in groups(ipuart, log(300, 20), log(200, 20)).values()} == {"neutral"}


def test_a_donated_argument_that_grows_is_named_and_counts_once(ipuart):
    message = groups(ipuart, step(64), step(512))["alloc.memory"]["message"]
    assert says(message.split("\n")[0], "+448 bytes")
    assert says(message, "+448 ... embedding ... u8[512] ... u8[64]")


def test_an_argument_that_grows_and_loses_its_donation_is_named(ipuart):
    found = groups(ipuart, step(64), step(512, donated=False))["alloc.donation"]
    assert (found["effect"], says(found["message"], "embedding")) == ("worse", True)
