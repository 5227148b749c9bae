"""A fact through the history of a chip's goldens, against git printing the same files."""

import random
import re

from generators import builds
from generators.history import commit, git

from .timing import IPUART, Command, row, run, side_by_side

_COMMITS, _SHARE_CHANGED = 100, 0.05
_PRINT = "git cat-file --batch < objects.txt"


def log(folder, rounds):
    builds.chip(folder / "build")
    run(Command([IPUART, "accept", "build"]), folder)
    goldens, rng = sorted((folder / "golden").glob("tile-*")), random.Random(0)
    commit(folder, 0, "Record the goldens")
    for number in range(1, _COMMITS):
        for golden in rng.sample(goldens, round(len(goldens) * _SHARE_CHANGED)):
            golden.write_text(_grown(golden.read_text("utf-8")), "utf-8")
        commit(folder, number, f"Change {number}")

    listing = git(folder, "rev-list", "--objects", "HEAD").splitlines()
    objects = [line.split()[0] for line in listing if line.endswith(".golden")]
    builds.write(folder / "objects.txt", "\n".join(objects) + "\n")
    commands = {
        "git": Command(["sh", "-c", _PRINT]),
        "log": Command([IPUART, "log", "headroom_bytes"]),
    }
    for storage in ("loose", "packed"):
        if storage == "packed":
            git(folder, "gc", "--quiet")
        costs = side_by_side(commands, folder, rounds)
        ours, floor = costs["log"], costs["git"]
        detail = f"{ours.seconds:.2f} s, {ours.megabytes:.0f} MB; git {floor.seconds:.2f} s"
        what = f"ipuart log against git, {len(objects):,} {storage} files"
        yield row(what, ours.against(floor), 3, detail=detail)


def _grown(golden):
    """As if a request had grown. Editing the text spares a hundred builds."""
    for key, by in (("peak_bytes", 64), ("headroom_bytes", -64), ("bytes", 64)):
        golden = re.sub(
            rf'(?<="{key}":)\d+', lambda old, by=by: str(int(old[0]) + by), golden, count=1
        )
    return golden
