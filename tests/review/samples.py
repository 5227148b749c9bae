"""Small artifacts with one thing to vary."""

from generators import collective, partition
from generators.patch import call


def table(*rows):
    """Each row is id, lower, upper, size and offset."""
    return "id,lower,upper,size,offset\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def buffer(size=64, upper=9, offset=0):
    return table(("x", 0, upper, size, offset), ("rest", 0, 99, 9000, 10_000))


def words(number):
    return {"calls": [call(words=number)]}


def log(*cpu_nodes):
    """A compilation for each number."""
    runs = (partition.classifier(cpu=cpu, npu=400 - cpu) for cpu in cpu_nodes)
    return partition.render([message for run in runs for message in run])


def schedule(*, is_racy=False, scratch=3):
    algo = collective.allpairs_allreduce(3)
    algo["gpus"][0]["s_chunks"] = scratch
    if is_racy:
        algo["gpus"][1]["blocks"][2]["steps"][2]["depid"] = -1
    return collective.to_xml(algo)
