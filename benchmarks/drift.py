"""How the time of `ipuart diff` grows with the artifacts, and with the edits between them."""

import json
from copy import deepcopy
from functools import partial
from random import Random

from generators import builds, collective, partition, patch_edits, plan_edits, plans
from generators.schedule_edits import Gpu, written

from .timing import IPUART, Command, row, side_by_side

_LIMIT = 15


def tenfold(what, make, size, folder, rounds):
    """Time a diff at ten times the size, against one at the size. ``make`` gives both sides."""
    commands = {}
    for name, number in (("small", size), ("large", 10 * size)):
        sides = zip(("old", "new"), make(number), strict=True)
        paths = [str(builds.write(folder / name / side / "file", each)) for side, each in sides]
        commands[name] = Command([IPUART, "diff", *paths, "--no-cache"], status=1)
    small, large = side_by_side(commands, folder, rounds).values()
    detail = f"{large.seconds:.2f} s, against {small.seconds:.2f} s"
    return row(f"{10 * size:,} {what}", large.against(small), _LIMIT, detail=detail)


def _edits(size, is_dense):
    return size // 20 if is_dense else 3


def _table(tiles, phases, most_calls, edits, is_alike=False):
    program = patch_edits.Program(
        Random(0), tiles, phases, share=1, most_calls=most_calls, is_alike=is_alike
    )
    return map(json.dumps, program.before_and_after(edits))


def _many_tiles(size, is_dense):
    return _table(size // 20, 25, 1, 12 if is_dense else 3)


def _many_phases(size, is_dense):
    return _table(4, size // 4, 1, _edits(size, is_dense), is_alike=True)


def _one_phase(size, is_dense):
    rng = Random(0)
    program = patch_edits.Program(rng, 1, 1, is_alike=True)
    calls = program.phases[0]["calls"][0] = [program.new_call("fix") for _ in range(size)]
    old = program.linked()
    for _ in range(_edits(size, is_dense)):
        calls.insert(rng.randrange(size), program.new_call("fix") | {"words": 2})
    return map(json.dumps, (old, program.linked()))


def _schedules(size, is_dense, *, length=None, chunks=30_000):
    """Edit the steps of two long blocks, or of many that have this length."""
    rng, length = Random(0), length or size // 2
    gpu = Gpu(rng, size // length, (length, length), chunks)
    old = written(gpu.blocks, rng)
    for _ in range(_edits(size, is_dense)):
        one, other, third = (rng.choice(gpu.blocks).steps for _ in range(3))
        rng.choice(one).after.clear()
        rng.choice(other).source = ("s", 0)
        third.insert(rng.randrange(length), third.pop(rng.randrange(length)))
    return map(collective.to_xml, (old, written(gpu.blocks, rng)))


def _fusions(size, is_dense):
    def block(steps):
        return collective.schedule("custom", 1, (1, 1, 0), [[collective.block(steps, 1, 1)]])

    fused, halves = collective.step("rcs"), [collective.step("r"), collective.step("s", ("o", 0))]
    split = size if is_dense else 3
    sides = [fused] * size, halves * split + [fused] * (size - split)
    return (collective.to_xml(block(steps)) for steps in sides)


def _plans(size, is_dense, *, length=None, chunks=30_000):
    rng, length = Random(0), length or size // 2
    old = plan_edits.random_plan(rng, size // length, length, chunks)
    new = deepcopy(old)
    for _ in range(_edits(size, is_dense)):
        plan_edits.edit(rng, block := rng.choice(new["blocks"][0]), chunks)
        block.insert(rng.randrange(len(block)), block.pop())
    return map(plans.to_json, (old, new))


def _logs(size, is_dense, *, length=None):
    """Rename the operators of one compilation, or of many that have this length."""
    length = length or size

    def log(renamed):
        operators = [
            partition.unsupported(f"/layer{n}/{'Mul' if n in renamed else 'Div'}", "div")
            for n in range(size)
        ]
        runs = (operators[at : at + length] for at in range(0, size, length))
        return partition.render([line for run in runs for line in partition.classifier(run)])

    return log(()), log(set(Random(0).sample(range(size), _edits(size, is_dense))))


_CASES = (
    ("calls on many tiles", _many_tiles, 5_000),
    ("like calls in many phases", _many_phases, 5_000),
    ("like calls in one phase", _one_phase, 5_000),
    ("steps in long blocks", _schedules, 5_000),
    ("like steps in long blocks", partial(_schedules, chunks=2), 5_000),
    ("steps in many blocks", partial(_schedules, length=10), 5_000),
    ("like steps, which are split", _fusions, 3_000),
    ("plan operations in long blocks", _plans, 3_000),
    ("like plan operations in long blocks", partial(_plans, chunks=2), 3_000),
    ("plan operations in many blocks", partial(_plans, length=20), 3_000),
    ("operators in one compilation", _logs, 5_000),
    ("operators in many compilations", partial(_logs, length=2), 500),
)


def drift(folder, rounds):
    # Findings for calls beyond the chip would take more time than the drift.
    builds.write(folder / "ipuart.toml", "[patch]\ntiles = 9999\nexecutable = [0, 0x7FFFFFFF]\n")
    for what, make, size in _CASES:
        for edits, is_dense in (("few", False), ("many", True)):
            make_sides = partial(make, is_dense=is_dense)
            yield tenfold(f"{what}, {edits} edits", make_sides, size, folder, rounds)
