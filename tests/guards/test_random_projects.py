"""Whatever exceptions are recorded, one more fault or a worse one is red in every front end.

Each seed draws one project. IPUART_HYPOTHESIS=long draws many more.
"""

import json
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple

import pytest

from generators import collective
from generators.patch import call
from pytest_ipuart import _formats, check, load

from ..support import configure, git, write
from .samples import module, one_conv_on_the_cpu, table

SEEDS = range(1500 if os.environ.get("IPUART_HYPOTHESIS") == "long" else 28)


class Family(NamedTuple):
    """Writes an artifact, and gives its path. At level 0 it is sound, and each level is worse."""

    write: Callable[[int], Path]
    limit: str = ""


def longer_overlap(level):
    return table("lab/long.csv", f"a,0,{100 + level},64,0", "b,100,999,256,0")


def more_overlaps(level):
    pairs = ((f"a{n},0,{2 + (n < level)},8,{64 * n}", f"b{n},2,4,8,{64 * n}") for n in range(5))
    return table("release/many.csv", *(row for pair in pairs for row in pair))


def more_modules(level):
    """The first misses its budget by the most, so that its entry could cover the others."""
    sizes = [9000 - 1000 * n if n < level else 1024 for n in range(5)]
    return [module(n, 64 << n, size)[0] for n, size in enumerate(sizes)][max(level - 1, 0)]


def more_on_the_cpu(level):
    path = one_conv_on_the_cpu(*[(1, 397), (1, 397), (9, 389), (10, 388), (398, 0)][level])
    text = path.read_text("utf-8")
    return write(path, text if level else text.replace("conv2d-fix", "transpose"))


def further_out(level):
    return write("build/calls.json", {"calls": [call(address=0x7FFFC + 4 * level)]})


def more_races(level):
    algo = collective.allpairs_allreduce(4)
    for gpu in algo["gpus"][:level]:
        gpu["blocks"][0]["steps"][0].update(depid=2, deps=1)
    return write("build/sum.xml", collective.to_xml(algo))


def larger(level):
    return table("budget.csv", f"a,0,9,{64 + level},0")


FAMILIES = [
    Family(longer_overlap),
    Family(more_overlaps),
    Family(more_modules, '{ path = "*jit_step*", max = { temp_bytes = 4096 } }'),
    Family(more_on_the_cpu, '{ path = "*.log", not_on_cpu = ["conv2d-fix"] }'),
    Family(further_out),
    Family(more_races),
    Family(larger, '{ path = "budget.csv", max = { peak_bytes = 64 } }'),
]


def commit():
    git("add", "--all")
    git("commit", "--allow-empty", "--message=Record")


@pytest.mark.parametrize("seed", SEEDS)
def test_a_further_or_a_worse_fault_is_red_in_every_front_end(pytester, ipuart, seed):
    rng, victim = Random(seed), FAMILIES[seed % len(FAMILIES)]
    levels = {each: rng.randrange(4) for each in (victim, *rng.sample(FAMILIES, 3))}
    for family, level in levels.items():
        family.write(level)
    table("scrap/overlap.csv", "a,0,9,8,0", "b,0,9,8,0"), table("release/sound.csv", "a,0,9,8,0")
    waived = ["*.csv", "!release/", "!/lab"] if Path("build/lab").exists() else ["scrap/"]
    optional = [f"tolerate = [{{ changes = {json.dumps(_formats.change_names())} }}]"] * 2
    optional += ['brief = ["*"]', 'baseline = "ci/known.json"']
    settings = [
        'artifacts = "build"',
        f"expect = [{', '.join(each.limit for each in levels if each.limit)}]",
        f'waive = [{{ path = {json.dumps(waived)}, rule = "alloc.overlap", reason = "scrap" }}]',
        *{line for line in optional if rng.random() < 0.5},
    ]
    configure("\n".join(settings))
    git("init", "--initial-branch=main")
    assert ipuart("baseline").status == ipuart("accept").status == 0
    commit()
    if rng.random() < 0.5:
        assert ipuart("baseline", "--tighten").status == 0
    assert ipuart("diff", "--rev", "main").status == pytester.runpytest().ret == 0

    git("switch", "--create", "work")
    if rng.random() < 0.3:
        shutil.rmtree(".ipuart_cache")
    file = victim.write(rng.randrange(levels[victim] + 1, 5))
    commands = [
        ["check"],
        ["check", file],
        ["check", "--skip-others", "--jobs=1", file, "ipuart.toml"],
        ["diff", "golden", "build"],
        ["diff", "--rev", "main"],
        ["diff", "--rev", "main", file],
        ["report", "-o", "report.html"],
        ["baseline", "--tighten"],
        ["accept"],
    ]
    rng.shuffle(commands)
    assert [command for command in commands if ipuart(*command).status != 1] == []
    options = rng.choice([[], ["--snapshot-update"], ["-k", "check"], [file]])
    assert pytester.runpytest(*options).ret == pytest.ExitCode.TESTS_FAILED
    assert any(finding.severity == "error" for finding in check(load(file)))
    assert git("status", "--porcelain", "--", "*known.json", "ipuart-baseline.json") == ""
