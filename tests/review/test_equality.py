"""``a == b`` compares meaning."""

import json
from dataclasses import dataclass
from random import Random

from generators import alloc
from pytest_ipuart import Artifact

from ..alloc.test_drift import disguised
from ..samples import SAMPLES
from ..support import artifact, configure, write
from .samples import buffer, schedule


def test_artifacts_are_equal_just_when_they_mean_the_same():
    dump = alloc.tile(0, 30)
    twins = [
        (dump, disguised(dump, Random(0))),
        (buffer(), buffer().replace("x,", "renamed,")),
        (SAMPLES["log"], SAMPLES["log"].replace("20240611", "20250101")),
        (SAMPLES["patch"], {"calls": json.loads(SAMPLES["patch"])["calls"][::-1]}),
        (schedule(), "\n\n" + schedule()),
    ]
    for one, other in twins:
        assert artifact(one) == artifact(other)
    assert len({artifact(each) for both in twins for each in both}) == len(twins)
    assert artifact(buffer()) != artifact(buffer(32))
    assert artifact(buffer()) != buffer()


def test_settings_do_not_bear_on_it():
    large = schedule().replace('maxBytes="3072"', 'maxBytes="0"')
    before = artifact(large), artifact(buffer())
    configure('tolerate = [{ changes = ["alloc.resized"] }]\ncollective = { runtime = "rccl" }')
    assert (artifact(large) == before[0], artifact(buffer(32)) == before[1]) == (True, False)


def test_a_class_with_no_kind_registered_is_compared_by_its_fields():
    @dataclass(frozen=True)
    class Loose(Artifact):
        kind = "loose"
        size: int

    assert (Loose(1) == Loose(1), Loose(1) == Loose(2)) == (True, False)


def test_a_failed_comparison_shows_the_drift(pytester):
    write("old.xml", schedule())
    write("new.xml", schedule(is_racy=True))
    write(
        "test_own.py",
        "from pytest_ipuart import load\n"
        "def test_same(): assert load('old.xml') == load('new.xml')",
    )
    pytester.runpytest().stdout.fnmatch_lines(
        ["E *new error collective.race: new.xml:*", "E *suspect  collective.waits: gpu 1: *"]
    )
