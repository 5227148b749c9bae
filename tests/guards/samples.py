"""Small artifacts with one thing to turn."""

from pathlib import Path

from generators import partition, xla

from ..support import write


def table(name, *rows):
    return write(f"build/{name}", "\n".join(["id,lower,upper,size,offset", *rows, ""]))


def overlap(name="plan.csv", steps=1, size=64):
    """Two buffers that share their bytes in so many steps."""
    return table(name, f"a,0,{100 + steps},{size},0", "b,100,1000,256,0")


def module(number, argument, temp):
    """One module of the function `step`, with an argument and working memory of these sizes."""
    values = [xla.Value("x", 0, 2, 0, argument, ("t",)), xla.Value("t", 1, 2, 0, temp, ())]
    allocations = [xla.argument(0, values[0]), xla.temp(values[1])]
    return xla.write(Path("build"), allocations, f"module_{number:04}.jit_step")


def one_conv_on_the_cpu(cpu, npu, *, has_summary=True):
    """A log that names one operator on the CPU, and counts so many."""
    named = partition.assigned("/stem/Conv_output_0", "conv2d-fix", "the kernel is too large")
    messages = [*partition.load(), *partition.header(), named, *partition.done()]
    messages += partition.summary(cpu, npu, subgraphs=min(npu, 1)) if has_summary else []
    return write("build/model.log", partition.render(messages))
