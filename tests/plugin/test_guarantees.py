"""The two guarantees, under random combinations of settings, selections and faults.

Each seed draws one project. IPUART_HYPOTHESIS=long draws many more.
"""

import json
import os
from contextlib import nullcontext
from pathlib import Path
from random import Random
from typing import NamedTuple

import pytest

from generators import alloc, collective, partition
from pytest_ipuart import _formats

from ..samples import OFF_THE_CHIP, SAMPLES
from ..support import write

SEEDS = range(1500 if os.environ.get("IPUART_HYPOTHESIS") == "long" else 26)
FOLDERS = ["", "a/", "a/deep/", "b/"]


def exchange(max_bytes, **edit):
    algo = collective.alltoall(2, 4, maxBytes=max_bytes)
    algo["gpus"][0]["blocks"][1]["steps"][1].update(edit)
    return collective.to_xml(algo)


def with_auxiliary(size):
    extra = alloc.request(2, 1, 1, size, assignments=[], auxiliary=0)
    return alloc.placed([alloc.request(1, 1, 1, 64), extra], [0, 0], ranges=[[0, 128]])


class Fault(NamedTuple):
    rule: str
    sound: object
    faulty: object
    waived: tuple[str, ...] = ()
    """Other rules that the file breaks, and behind which the fault could hide."""


TABLE = "name,start,end,size,offset,note\nx,0,9,64,0,\n"
HANG = ("collective.deadlock",)
FAULTS = [
    Fault("alloc.overlap", f"{TABLE}y,0,9,8,64,\n", f"{TABLE}y,0,9,8,56,\n"),
    Fault("alloc.overlap", TABLE, "# an option\n" * 30 + f"{TABLE}y,0,9,8,0,\n"),
    Fault("alloc.missing", TABLE, TABLE.replace("64,0", "64,")),
    Fault("alloc.infeasible", with_auxiliary(64), with_auxiliary(65)),
    Fault("input.unreadable", TABLE, f'{TABLE}y,0,9,8,64,"open\nz,0,9,8,0,\n'),
    Fault("input.unreadable", SAMPLES["dump"], SAMPLES["dump"][:700]),
    Fault("input.unreadable", SAMPLES["patch"], ""),
    Fault("patch.tile", SAMPLES["patch"], OFF_THE_CHIP),
    Fault("partition.fatal", SAMPLES["log"], partition.render(partition.swallowed_fatal())),
    Fault("collective.deadlock", exchange(1024), exchange(None)),
    Fault("collective.race", exchange(None), exchange(None, dstoff=3), HANG),
    Fault("collective.incomplete", exchange(None), exchange(None, type="rrc"), HANG),
    Fault("collective.unproved", exchange(1024), exchange(1024, dstoff=99), ("collective.bounds",)),
]


def some(rng, options):
    """Each with a chance of one in three."""
    return [option for option in options if rng.random() < 1 / 3]


def save_settings(rng, lines, addopts):
    if rng.random() < 0.5:
        write("ipuart.toml", "\n".join(lines))
        write("pytest.ini", f"[pytest]\naddopts = {addopts}")
    else:
        ini = ["[tool.pytest.ini_options]", f'addopts = "{addopts}"', "[tool.ipuart]"]
        write("pyproject.toml", "\n".join([*ini, *lines]))


def settings_that_spare(rng, fault, name):
    """They let much pass, but never this rule in this file."""
    others = [rule.name for rule in _formats.rules() if rule.name != fault.rule]
    lenient = [*fault.waived, *(rule for rule in some(rng, others) if rule not in fault.waived)]
    demoted = some(rng, lenient)
    waivers = [f'rule = "{rule}"' for rule in lenient if rule not in demoted]
    waivers += some(rng, [f'rule = "{fault.rule}", path = "other*"'])
    changes = [change for kind in _formats.kinds() for change in kind.change_names]
    return [
        "waive = [" + ", ".join(f'{{ {each}, reason = "known" }}' for each in waivers) + "]",
        "severity = { " + ", ".join(f'"{rule}" = "warning"' for rule in demoted) + " }",
        *some(rng, [f"tolerate = [{{ changes = {json.dumps(changes)} }}]", 'brief = ["*"]']),
        *some(rng, [f'exclude = ["*", "!*/", "!/{name}"]']),
    ]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_planted_fault_in_a_selected_artifact_fails_the_run(pytester, ipuart, monkeypatch, seed):
    rng, fault = Random(seed), FAULTS[seed % len(FAULTS)]
    folder = rng.choice(FOLDERS)
    name = folder + rng.choice(["planted", "planted.txt", "planted v2.json"])
    monkeypatch.chdir(project := pytester.mkdir("project"))
    for other, sample in zip(FOLDERS, rng.sample(sorted(SAMPLES), 4), strict=True):
        write(f"build/{other}other.txt", SAMPLES[sample])
    write(f"build/{name}", fault.sound)
    write("test_own.py", "def test_own(): pass")
    stated = some(rng, ['artifacts = "build"'])
    addopts = rng.choice(["", "--ignore=build", "--ignore-glob=*/build*", "--ignore=build/c"])
    save_settings(rng, stated + settings_that_spare(rng, fault, name), addopts)

    up = rng.choice(["", "project/"])
    monkeypatch.chdir(pytester.path if up else project)
    base = [] if stated and rng.random() < 0.5 else [f"--ipu-artifacts={up}build"]
    assert pytester.runpytest(*base, up or ".", "--snapshot-update").ret == 0

    write(project / "build" / name, fault.faulty)
    file = f"{up}build/{name}"
    path = rng.choice([up or ".", f"{up}build/{folder}", file, f"{file}::check"])
    options = rng.choice([[], ["--snapshot-update"], ["--snapshot-update", "--ipu-prune"]])
    options += rng.choice([[], ["-k", "planted and check"], ["-k", "not golden"]])
    options += some(rng, ["--lf", "--ff", "--nf", "--ipu-report=r.html"])
    result = pytester.runpytest(*base, path, *options)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines([f"errors in 1 file: *{fault.rule} in 1*"])

    monkeypatch.chdir(project)
    ran = ipuart("check", rng.choice(["build", f"build/{name}"]) if stated else "build")
    assert (ran.status, f"error {fault.rule}" in ran.out) == (1, True)


def move_behind_a_link(path, target):
    Path(path).rename(target)
    Path(path).symlink_to(Path(target).absolute())


@pytest.mark.skipif(os.name == "nt", reason="needs links")
@pytest.mark.parametrize("seed", SEEDS)
def test_no_update_loses_the_golden_of_an_artifact_that_exists(pytester, ipuart, closed, seed):
    rng = Random(seed)

    def add_tables(folder):
        """Names repeat from folder to folder, and contents do not."""
        chosen = rng.sample(
            ["x.csv", "y.csv", "z.csv", f"tile-1-{rng.getrandbits(64):016x}.csv"], 2
        )
        for name in chosen:
            write(f"build/{folder}{name}", TABLE.replace("64", str(rng.randrange(1, 10**9))))
        return [folder + name for name in chosen]

    def golden_of(name):
        return Path("golden", name.partition("-1-")[0] + "-1.csv" * ("-1-" in name) + ".golden")

    names = [name for folder in FOLDERS for name in add_tables(folder)]
    assert pytester.runpytest("--ipu-artifacts=build", "--snapshot-update").ret == 0
    recorded = {name: golden_of(name).read_bytes() for name in names}

    for name in rng.sample(names, rng.randrange(3)):
        Path("build", name).unlink()
        del recorded[name]
    for name in rng.sample(sorted(recorded), rng.randrange(2)):
        write(f"build/{name}", rng.choice(["", "no table", f"{TABLE}y,0,9,8,0,\n"]))
    add_tables("new/")
    links = [("golden/b", "golden/store"), ("build/a/deep", "build/v2"), ("build/b", "mounted")]
    for link in some(rng, links):
        move_behind_a_link(*link)
    if Path("mounted").exists() and rng.random() < 0.5:
        Path("mounted").rename("unmounted")
    excluded = rng.choice(["a", "deep/", "x.csv", "tile-1-*"])
    save_settings(rng, some(rng, ['artifacts = "build"', f'exclude = ["{excluded}"]']), "")

    folder = rng.choice(["build", "build", "build", "build/a", "build/a/deep", "build/new"])
    options = rng.choice([[], [], ["-k", "golden"], ["-x"], ["--ignore=build/b"]])
    options += rng.choice([["--ipu-prune"], ["--ipu-prune"], []])
    with closed(rng.choice(["build/a", "build/b"])) if rng.random() < 0.3 else nullcontext():
        result = pytester.runpytest(f"--ipu-artifacts={folder}", "--snapshot-update", *options)
        others = some(
            rng, ["build", "build/a", "build/new", *(f"build/{name}" for name in names[:3])]
        )
        ipuart("accept", *(others or [folder]), "--prune")
    assert result.ret != pytest.ExitCode.INTERNAL_ERROR
    assert {name: golden_of(name).read_bytes() for name in recorded} == recorded
