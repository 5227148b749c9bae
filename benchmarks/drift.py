"""How the time of `ipuart diff` grows with the artifacts, and with the edits between them."""

import json
from copy import deepcopy
from functools import partial
from random import Random
from shutil import rmtree

from generators import builds, collective, graphs, partition, patch_edits, plan_edits, plans, xla
from generators.schedule_edits import Gpu, written

from .timing import IPUART, Command, row, side_by_side

_LIMIT = 15


def tenfold(what, make, size, folder, rounds):
    """Time a diff at ten times the size, against one at the size.

    ``make`` gives both sides, each as one file's content, or as several by their names.
    """
    commands = {}
    for name, number in (("small", size), ("large", 10 * size)):
        paths = [folder / name / side for side in ("old", "new")]
        rmtree(folder / name, ignore_errors=True)
        for path, side in zip(paths, make(number), strict=True):
            for file, content in (side if isinstance(side, dict) else {"file": side}).items():
                builds.write(path / file, content)
        commands[name] = Command([IPUART, "diff", *paths, "--no-cache", "--jobs=1"], status=1)
    small, large = side_by_side(commands, folder, rounds).values()
    detail = f"{large.seconds:.2f} s, against {small.seconds:.2f} s"
    return row(f"{10 * size:,} {what}", large.against(small), _LIMIT, detail=detail)


def _edits(size, is_dense):
    return size // 20 if is_dense else 3


def _buffers(size, is_dense, *, naming):
    sides = (graphs.many_layers(size, edits) for edits in (0, _edits(size, is_dense)))
    if naming == "tile":
        return (json.dumps(graphs.dump(side, Random(0))[0]) for side in sides)
    return (graphs.table(side, naming)[0] for side in sides)


def _values(size, is_dense):
    def plan(edits):
        buffers = enumerate(graphs.many_layers(size, edits))
        values = (
            xla.Value(f"fusion.{n}", b.first, b.last, 2 * b.offset, b.size) for n, b in buffers
        )
        return xla.text(xla.temp(*values))

    return plan(0), plan(_edits(size, is_dense))


def _modules(size, is_dense):
    def build(grown):
        return {
            f"module_{n:05}.jit_step.{xla.STEM}-{xla.ENDINGS[0]}": xla.text(
                xla.argument(0, xla.Value("x", 0, 1, size=16 * n)),
                xla.temp(xla.Value("t", 0, 1, size=2048 if n <= grown else 1024)),
            )
            for n in range(1, size + 1)
        }

    return build(0), build(size if is_dense else 3)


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
    ("buffers with stable names", partial(_buffers, naming="stable"), 5_000),
    ("buffers of four sizes with generated names", partial(_buffers, naming="counted"), 5_000),
    ("requests of four sizes in a tile", partial(_buffers, naming="tile"), 5_000),
    ("values of an XLA plan", _values, 3_000),
    ("modules of one name", _modules, 300),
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
            # The rows are many, and far from their limit, so they get a third of the rounds.
            yield tenfold(f"{what}, {edits} edits", make_sides, size, folder, -(-rounds // 3))
