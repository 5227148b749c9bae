"""A module of 50 MB, against a tenth of it, and modules that must be refused at once."""

import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import median

from generators import builds, hlo
from pytest_ipuart import check, load

from .timing import IPUART, Command, row, side_by_side

_MEGABYTES = {"small": 5, "large": 50}
_FUSIONS_IN_A_LAYER = 20
_SHAPE = "bf16[16,1024]{1,0}"
_CONFIG = (
    '{"operation_queue_id":"0","wait_on_operation_queues":[],"fusion_backend_config":{"kind":'
    '"__triton","block_level_fusion_config":{"num_warps":"8","output_tiles":[{"sizes":["16",'
    '"256"]}],"num_ctas":1,"num_stages":1}},"force_earliest_schedule":false,"reification_cost":[]}'
)


def modules(folder, rounds):
    with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's
        growth = pool.submit(_in_one_process, folder, rounds).result()
    commands = {name: Command([IPUART, "check", name]) for name in _MEGABYTES}
    small, large = side_by_side(commands, folder, rounds).values()
    megabytes = (folder / "large").stat().st_size / 1e6
    yield row(f"an HLO module of {megabytes:.0f} MB", large.seconds, 5, " s")
    yield row("  its memory", large.megabytes, 500, " MB")
    yield row("  against a tenth of the text", large.against(small), 12)
    yield row("  the same in one process", growth, 12)
    builds.write(folder / "tiny", hlo.sharded_step())
    commands = {
        "tiny": Command([IPUART, "check", "tiny"]),
        "refused": Command([IPUART, "check", "refused"], status=1),
    }
    for what, text in _refused().items():
        builds.write(folder / "refused", text)
        tiny, refused = side_by_side(commands, folder, rounds).values()
        detail = f"{refused.seconds:.2f} s in all, {refused.megabytes:.0f} MB"
        extra = max(0, refused.seconds - tiny.seconds)
        yield row(f"refusing {what}, beyond start-up", extra, 0.5, " s", detail)


def _in_one_process(folder, rounds):
    bytes_of_a_layer = len(_transformer(200)) / 200
    small, large = (
        builds.write(folder / name, _transformer(round(megabytes * 1e6 / bytes_of_a_layer)))
        for name, megabytes in _MEGABYTES.items()
    )

    def seconds(path):
        return min(timeit.repeat(partial(_check, path), number=1, repeat=2))

    return median(seconds(large) / seconds(small) for _ in range(rounds))


def _check(path):
    check(load(path))


def _transformer(layers):
    """Return an unrolled step in the style of a GPU's: mostly fusions, each with its metadata."""
    steps, fused = [f"%fusion.{0:06} = {_SHAPE} parameter(0)"], []
    for layer in range(layers):
        scope = f"jit(train_step)/transpose(jvp(Transformer))/layer_{layer:04}"
        first = layer * _FUSIONS_IN_A_LAYER + 1
        for number in range(first, first + _FUSIONS_IN_A_LAYER):
            metadata = f'metadata={{op_name="{scope}/mlp/mul" stack_frame_id=1}}'
            fused.append(_fused_computation(f"{number:06}", metadata))
            steps.append(
                f"%fusion.{number:06} = {_SHAPE} fusion(%fusion.{number - 1:06}), kind=kLoop, "
                f"calls=%fused.{number:06}, {metadata}, backend_config={_CONFIG}"
            )
        weights = "bf16[1024,1024]{1,0}"
        collectives = [
            hlo.all_gather(_SHAPE, weights, "[4,64]<=[256]"),
            hlo.reduce_scatter(weights, _SHAPE, "[4,64]<=[256]"),
            hlo.all_reduce(_SHAPE, groups="mesh['data'=4,'fsdp'=64] {'data'}"),
        ]
        steps += [
            each.at(f"{scope}/dot_general", ("train.py", 41), ("model.py", line))
            for line, each in enumerate(collectives, 20)
        ]
    return hlo.module(*steps, partitions=256, computations="\n".join(fused))


def _fused_computation(number, metadata):
    return (
        f"%fused.{number} (param.{number}: bf16[16,1024]) -> bf16[16,1024] {{\n"
        f"  %param.{number} = {_SHAPE} parameter(0)\n"
        f"  %constant.{number} = bf16[] constant(0.5)\n"
        f"  %half.{number} = {_SHAPE} broadcast(%constant.{number}), dimensions={{}}, {metadata}\n"
        f"  %tanh.{number} = {_SHAPE} tanh(%param.{number}), {metadata}\n"
        f"  ROOT %mul.{number} = {_SHAPE} multiply(%tanh.{number}, %half.{number}), {metadata}\n"
        "}\n"
    )


def _refused():
    def chain(length, last_callee):
        callees = [*range(1, length), last_callee]
        computations = "".join(
            f"%c{number} {{\n  ROOT %call.{number} = () call(), to_apply=%c{callee}\n}}\n"
            for number, callee in enumerate(callees)
        )
        end = f"%c{length} {{\n  ROOT %end = () tuple()\n}}"
        return hlo.module("%call = () call(), to_apply=%c0", computations=computations + end)

    deep, many = 1_000_000, 10**12
    everyone = hlo.all_reduce("f32[8]", groups=f"[1,{many}]<=[{many}]")
    return {
        "brackets a million deep": hlo.module(f"%x = {'(' * deep}{')' * deep} parameter(0)"),
        "calls 10,000 deep": chain(10_000, last_callee=10_000),
        "a cycle of 1,000 calls": chain(1000, last_callee=0),
        "a header of a trillion devices": hlo.module(everyone, partitions=many),
        "a group of a trillion devices": hlo.module(everyone, partitions=1),
    }
