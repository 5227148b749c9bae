"""Each limit, from just inside and from just beyond."""

import pytest

from generators.hlo import Loop, all_reduce, broadcast, module, permute
from pytest_ipuart import loads

from ...support import findings, refusal
from .modules import facts, written

MOST_DEVICES = 131_072
HUGE = "9" * 5000


def with_brackets(depth):
    return module(f"%deep = {'(' * depth}{')' * depth} parameter(0)")


def with_calls(depth, fan_out=1):
    """The entry makes the first of `depth` calls, and the last callee has a collective."""
    last = "%c1 {\n  %x = s8[1] constant({0})\n  ROOT %b = s8[1] collective-broadcast(%x)\n}\n"
    callers = (
        f"%c{n} {{\n"
        + "".join(f"  %call.{n}.{k} = () call(), to_apply=%c{n - 1}\n" for k in range(fan_out))
        + f"  ROOT %r{n} = () tuple()\n}}\n"
        for n in range(2, depth + 1)
    )
    return module(f"%call = () call(), to_apply=%c{depth}", computations=last + "".join(callers))


def with_devices(replicas, partitions):
    return module(written("all-reduce", "channel_id=1"), replicas=replicas, partitions=partitions)


def with_highest_id(highest):
    return module(permute("f32[8]", f"{{{{0,{highest}}}}}"), partitions=1)


def with_sets_of_groups(count):
    """Each set has all the devices, and no two are alike."""
    spellings = [
        f"[{MOST_DEVICES >> bits},{1 << bits}]<={ids}"
        for bits in range(1, 17)
        for ids in (f"[{MOST_DEVICES}]", f"[2,{MOST_DEVICES // 2}]T(1,0)")
    ]
    spellings.append(f"[1,{MOST_DEVICES}]<=[{MOST_DEVICES}]")
    steps = [all_reduce("f32[8]", groups=groups) for groups in spellings[:count]]
    return module(*steps, *steps, partitions=MOST_DEVICES)


def with_size(size):
    return module(broadcast(f"s8[{size}]"))


def with_trips(*trips):
    step = broadcast("s8[1]")
    for each in trips:
        step = Loop(each, [step])
    return module(step)


LIMITS = {
    "brackets": (with_brackets, [64], [65]),
    "calls": (with_calls, [1024], [1025]),
    "calls that double": (with_calls, [63, 2], [64, 2]),
    "partitions": (with_devices, [1, MOST_DEVICES], [1, MOST_DEVICES + 1]),
    "replicas times partitions": (with_devices, [256, 512], [257, 512]),
    "an id beyond the header": (with_highest_id, [MOST_DEVICES - 1], [MOST_DEVICES]),
    "ids in all groups": (with_sets_of_groups, [32], [33]),
    "a size": (with_size, [2**63 - 1], [2**63]),
    "a trip count": (with_trips, [2**63 - 2], [2**63]),
    "a product of trip counts": (with_trips, [2**32, 2**31 - 1], [2**32, 2**31]),
}


@pytest.mark.parametrize(("make", "inside", "beyond"), LIMITS.values(), ids=LIMITS)
def test_a_limit(make, inside, beyond):
    assert findings(make(*inside)) == []
    assert refusal(make(*beyond)).rule == "input.limit"


def test_calls_that_double_are_counted_and_not_run():
    assert loads(with_calls(61, fan_out=2)).facts["collectives"] == 2**60


def test_brackets_in_a_string_are_not_nested():
    assert facts(all_reduce("f32[8]").at("(" * 1000))["collectives"] == 1


ABSURD = {
    "a trip count": with_trips(HUGE),
    "an iota": module(all_reduce("f32[8]", groups=f"[1,{10**15}]<=[{10**15}]"), partitions=1),
    "a mesh": module(all_reduce("f32[8]", groups=f"mesh['x'={10**15}] {{'x'}}"), partitions=1),
    "brackets": with_brackets(100_000),
}


@pytest.mark.parametrize("text", ABSURD.values(), ids=ABSURD)
def test_an_absurd_figure_is_refused(text):
    assert refusal(text).rule == "input.limit"


@pytest.mark.parametrize(
    "text",
    [with_devices(1, HUGE), with_size(HUGE), with_highest_id(HUGE)],
    ids=["a header", "a size", "an id"],
)
def test_thousands_of_digits_are_no_number(text):
    assert refusal(text).rule == "input.unreadable"
