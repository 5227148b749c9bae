"""Real modules with known answers, read where they lie."""

import json

import pytest

from pytest_ipuart import diff, load

from ...support import says


@pytest.fixture
def folder(corpus):
    if not (corpus / "hlo").is_dir():
        pytest.skip("the corpus has no folder of HLO modules")
    return corpus / "hlo"


@pytest.fixture
def answers(folder):
    return json.loads((folder / "expected.json").read_text(encoding="utf-8"))


def test_facts_errors_and_warnings(folder, answers, ipuart):
    assert answers["files"]
    for name, answer in answers["files"].items():
        ran = ipuart("check", folder / name, "--format", "json")
        (result,) = ran.json["artifacts"]
        for severity in ("error", "warning"):
            found = {each["rule"] for each in result["findings"] if each["severity"] == severity}
            assert sorted(found) == answer[f"{severity}s"], name
        assert ran.status == bool(answer["errors"]), name
        if not answer["errors"]:
            assert (result["kind"], result["facts"]) == ("collective", answer["facts"]), name


def test_pairs(folder, answers, ipuart):
    assert answers["pairs"]
    for pair in answers["pairs"]:
        old, new = folder / pair["old"], folder / pair["new"]
        ran = ipuart("diff", old, new, "--format", "json")
        assert ran.status == ran.json["drift"] == pair["drift"], pair
        assert (load(old) != load(new)) == pair["drift"], pair
        if pair["drift"]:
            moved = diff(load(old), load(new)).facts
            before, after = moved.get("sent_bytes") or moved["collectives"]
            assert ("worse" if after > before else "better") == pair["effect"], pair
            assert pair["effect"] in {group["effect"] for group in ran.json["groups"]}, pair


def test_a_wrong_constraint_is_told_with_its_bytes_and_its_line(folder, ipuart):
    sides = [folder / f"{name}.cpu-0.10.2.hlo.gz" for name in ("dp", "dp-wrong-constraint")]
    out = ipuart("diff", *sides).out
    assert says(out, "sent_bytes ... 917,511 ... 1,490,951")
    assert says(out, "+917,504 ... all-gather ... f32[128,256] ... 8 devices ... train.py:25")


def test_a_folder_passes_over_only_the_text_that_is_not_optimised(folder, answers, ipuart):
    found = ipuart("check", folder, "--format", "json").json["artifacts"]
    names = {each["path"].rpartition("/")[2] for each in found}
    assert names == set(answers["files"]) - {"bad-not-optimised.hlo.gz"}
