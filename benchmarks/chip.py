"""A whole chip: checks, goldens and drift, against merely parsing its JSON."""

import shutil

from generators import alloc, builds

from .timing import (
    BARE_PYTEST,
    IPUART,
    PYTEST,
    PYTHON,
    Command,
    megabytes_in_all,
    row,
    run,
    side_by_side,
)

_FLOOR = (
    "import json, pathlib\nfor f in pathlib.Path('build').iterdir(): json.loads(f.read_bytes())"
)
_EMPTY_ITEMS = """
import pytest

class Empty(pytest.Item):
    def runtest(self):
        pass

class Items(pytest.File):
    def collect(self):
        return [Empty.from_parent(self, name=str(number)) for number in range({items})]

def pytest_collect_file(file_path, parent):
    if file_path.name == "items":
        return Items.from_parent(parent, path=file_path)
"""
_SAMPLE = 64
_BY_HAND = """
import json, pathlib, jsonschema, pytest
from pytest_ipuart._core.schema import SCHEMAS
from syrupy.extensions.json import JSONSnapshotExtension

VALIDATOR = jsonschema.Draft202012Validator(json.loads((SCHEMAS / "alloc.schema.json").read_text()))

@pytest.mark.parametrize("path", sorted(pathlib.Path("build").glob("tile-*"))[:{sample}], ids=str)
def test_tile(path, snapshot):
    dump = json.loads(path.read_bytes())
    VALIDATOR.validate(dump)
    assert dump == snapshot.use_extension(JSONSnapshotExtension)
"""


def _size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _check(*arguments):
    return Command([IPUART, "check", *arguments])


def _pytest(build, status=0):
    """Each build has pytest's own cache to itself, as that remembers what failed."""
    arguments = [f"--ipu-artifacts={build}", "-o", f"cache_dir=.pytest_cache/{build}"]
    return Command([*PYTEST, *arguments], status)


def _again(command):
    return command._replace(is_cached=True)


def whole_chip(folder, rounds):
    builds.chip(folder / "build")
    builds.chip(folder / "drifted", drifted=True)
    run(Command([IPUART, "accept", "build"]), folder)
    items = 2 * len(list((folder / "build").iterdir()))
    builds.write(folder / ".empty" / "conftest.py", _EMPTY_ITEMS.format(items=items))
    builds.write(folder / ".empty" / "items", "")
    # In this order, each that is run again finds the cache that pytest has just filled.
    commands = {
        "floor": Command([PYTHON, "-c", _FLOOR]),
        "alone": _check("--jobs", "1", "--no-cache", "build"),
        "drifted": _pytest("drifted", 1),
        "pytest": _pytest("build"),
        "again": _again(_pytest("build")),
        "empty": _again(Command([*BARE_PYTEST, ".empty"])),
        "check": _again(_check("build")),
        "diff": _again(Command([IPUART, "diff", "golden", "build"])),
    }
    costs = side_by_side(commands, folder, rounds)
    floor = costs["floor"].seconds

    def against(base, what, name, limit=None):
        cost = costs[name]
        return row(what, cost.against(costs[base]), limit, detail=f"{cost.seconds:.2f} s")

    megabytes = _size(folder / "build") / 1e6
    yield against("floor", f"the floor: json.loads of {megabytes:.0f} MB", "floor")
    yield against("floor", f"pytest alone, on {items:,} empty items", "empty")
    yield row(f"jsonschema with plain syrupy, from {_SAMPLE} tiles", _by_hand(folder) / floor)
    yield against("floor", "pytest, checks and goldens, empty cache", "pytest", 3.5)
    yield row("  its memory in all", megabytes_in_all(commands["pytest"], folder), 500, " MB")
    yield against("empty", "the same again, against the empty items", "again", 1.25)
    yield against("floor", "every tile drifted, empty cache", "drifted", 8)
    yield against("floor", "ipuart check, nothing changed", "check", 1)
    yield against("floor", "ipuart diff golden build, nothing changed", "diff", 0.6)
    yield against("floor", "ipuart check --jobs 1 --no-cache", "alone", 3.5)
    yield row(
        "goldens on disk, against the artifacts",
        _size(folder / "golden") / _size(folder / "build"),
        0.5,
    )
    run(Command([IPUART, "report", "drifted", "-o", "report.html"], 1), folder)
    yield row(
        "the report when every tile has drifted",
        (folder / "report.html").stat().st_size / 1e6,
        10,
        " MB",
    )


def _by_hand(folder):
    """Seconds for all tiles: pytest's start, and the sample's time for each further tile."""
    seconds = []
    for sample in (1, _SAMPLE + 1):
        builds.write(folder / "by_hand" / "test_tiles.py", _BY_HAND.format(sample=sample))
        run(Command([*BARE_PYTEST, "by_hand", "--snapshot-update"]), folder)
        seconds.append(run(Command([*BARE_PYTEST, "by_hand"]), folder).seconds)
    shutil.rmtree(folder / "by_hand")
    return seconds[0] + (seconds[1] - seconds[0]) / _SAMPLE * 1471


def start_up(folder, rounds):
    builds.write(folder / "test_other.py", "def test_sum():\n    assert 1 + 1 == 2\n")
    builds.write(folder / "small.json", alloc.tile(0, 20))
    commands = {
        "with": Command(PYTEST),
        "without": Command(BARE_PYTEST),
        "hook": _check("small.json"),
        "import": Command([PYTHON, "-c", "import pytest"]),
    }
    costs = side_by_side(commands, folder, 7 * rounds)
    yield row(
        "a pytest run that does not use us, against one without",
        costs["with"].against(costs["without"]),
        1.05,
    )
    yield row(
        "the hook on one small file, against `import pytest`",
        costs["hook"].against(costs["import"]),
        2,
        detail=f"{costs['hook'].seconds:.2f} s",
    )


def rewriting(folder, rounds):
    builds.write(folder / "build" / "plan.csv", "id,lower,upper,size,offset\nx,0,9,512,0\n")
    run(Command([IPUART, "accept", "build"]), folder)
    pytest = [*PYTEST, "--ipu-artifacts=build"]
    commands = {"usual": Command(pytest), "plain": Command([*pytest, "--assert=plain"])}
    costs = side_by_side(commands, folder, 7 * rounds)
    yield row(
        "CPU for one CSV with its golden, against --assert=plain",
        costs["usual"].against(costs["plain"], "cpu_seconds"),
        1.2,
        detail=f"{costs['usual'].seconds:.2f} s",
    )


def scaling(folder, rounds):
    shapes = {"base": (147, 232), "tiles": (1470, 232), "requests": (147, 2320)}
    for name, shape in shapes.items():
        builds.chip(folder / name, *shape)
        run(Command([IPUART, "accept", name, f"--golden={name}-golden"]), folder)
    for tool, command in {
        "ipuart check": lambda name: _check("--jobs", "1", "--no-cache", name),
        "pytest": lambda name: Command(
            [*PYTEST, f"--ipu-artifacts={name}", f"--ipu-golden={name}-golden"]
        ),
    }.items():
        costs = side_by_side({name: command(name) for name in shapes}, folder, rounds)
        for name in ("tiles", "requests"):
            yield row(f"{tool}, ten times the {name}", costs[name].against(costs["base"]), 12)
