"""The proof of a model of YOLO's size, as Vela compiles it, and of ten times its operations."""

import shutil
import subprocess
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import median

from generators import tflite, vela_graphs
from pytest_ipuart import check, load

from .timing import IPUART, Command, row, side_by_side

_IMAGES = {"small": 1, "large": 10}
# With so small a cache, Vela works in stripes, which makes thousands of operations.
_OPTIONS = (
    "--config Arm/vela.ini --system-config Ethos_U55_High_End_Embedded --memory-mode Shared_Sram "
    "--accelerator-config ethos-u55-128 --arena-cache-size 100000"
)


def npu(folder, rounds):
    if not shutil.which("vela"):
        raise SystemExit("this part needs `vela` on the PATH; `make bench` installs it")
    with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's
        operations, growth = pool.submit(_in_one_process, folder, rounds).result()
    commands = {
        name: Command([IPUART, "check", f"{name}_vela.tflite"]) for name in ("tiny", *_IMAGES)
    }
    tiny, small, large = side_by_side(commands, folder, rounds).values()
    what = f"a model of {operations[0]:,} NPU operations, beyond start-up"
    yield row(what, small.seconds - tiny.seconds, 1, " s", f"{small.seconds:.2f} s in all")
    yield row("  its memory", small.megabytes, 200, " MB")
    detail = f"{large.seconds:.2f} s, {large.megabytes:.0f} MB"
    yield row(
        f"  {operations[1]:,} operations, against that", large.against(small), 12, detail=detail
    )
    yield row("  the same in one process", growth, 12)


def _in_one_process(folder, rounds):
    (folder / "tiny_vela.tflite").write_bytes(tflite.compiled())
    for name, images in _IMAGES.items():
        (folder / f"{name}.tflite").write_bytes(vela_graphs.detector(images=images).tflite())
        command = ["vela", f"{name}.tflite", "--output-dir", ".", *_OPTIONS.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    paths = [folder / f"{name}_vela.tflite" for name in _IMAGES]

    def seconds(path):
        return min(timeit.repeat(partial(_prove, path), number=1, repeat=3))

    growth = median(seconds(paths[1]) / seconds(paths[0]) for _ in range(rounds))
    every = (load(path).facts for path in paths)
    return [facts["npu_operations"] + facts["dma_operations"] for facts in every], growth


def _prove(path):
    check(load(path))
