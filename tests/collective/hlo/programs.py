"""Strategies for legal programs, and for a program's near neighbours."""

from hypothesis import strategies as st

from . import naive
from .group_spellings import regular_groups
from .naive import Branches, Calls, Exchange, Loop, Program

_MACHINES = [(1, 8), (2, 4), (4, 2), (8, 1), (2, 3), (1, 12), (1, 2), (1, 1)]
_TYPES = st.sampled_from(list(naive.ELEMENT_BYTES))
_ELEMENTS = st.sampled_from([1, 2, 3, 4, 6])
_REDUCERS = st.sampled_from(["add", "maximum", "multiply"])
_TRIPS = st.sampled_from([2, 3, 1, 0, None])
_WITH_ONE_ARRAY = ("all-to-all", "ragged-all-to-all", "send")


@st.composite
def _groups(draw, kind, replicas, partitions):
    mode = draw(st.sampled_from(naive.modes_of(kind)[::-1]))
    count = naive.id_count(mode, replicas, partitions)
    ids = draw(st.permutations(range(count)))
    if kind in naive.WITH_PAIRS:
        groups = list(enumerate(ids))[: draw(st.integers(1, count))]
    elif draw(st.booleans()):
        groups = draw(st.sampled_from(list(regular_groups(count))))
    else:
        may_be_uneven = kind in ("all-reduce", "collective-broadcast")
        sizes = [size for size in range(count, 0, -1) if may_be_uneven or count % size == 0]
        size = draw(st.sampled_from(sizes))
        groups = [ids[start : start + size] for start in range(0, count, size)]
        if kind == "collective-broadcast":
            groups = groups[: draw(st.integers(1, len(groups)))]
    return naive.devices_of(groups, mode, replicas, partitions)


@st.composite
def _exchanges(draw, machine):
    kind = draw(st.sampled_from(naive.KINDS))
    most = 1 if kind in _WITH_ONE_ARRAY else 3
    arrays = draw(st.lists(st.tuples(_TYPES, _ELEMENTS), min_size=1, max_size=most))
    reducer = draw(_REDUCERS) if kind in naive.WITH_REDUCER else None
    return Exchange(kind, reducer, tuple(arrays), draw(_groups(kind, *machine)))


@st.composite
def _steps(draw, exchanges, depth, least=0):
    steps = []
    for _ in range(draw(st.integers(least, 1 + depth))):
        shape = draw(st.sampled_from([Exchange, Loop, Exchange, Loop, Branches, Calls]))
        if shape is Exchange or not depth:
            steps.append(draw(exchanges))
            continue
        body = draw(_steps(exchanges, depth - 1, least=1))
        if shape is Loop:
            steps.append(Loop(draw(_TRIPS), body, draw(_steps(exchanges, 0))))
        elif shape is Branches:
            steps.append(Branches((body, draw(_steps(exchanges, 0)))))
        else:
            steps.append(Calls(draw(st.integers(1, 2)), body))
    return tuple(steps)


@st.composite
def programs(draw):
    """The steps share a few exchanges, so that several instructions add to one row."""
    machine = draw(st.sampled_from(_MACHINES))
    exchanges = draw(st.lists(_exchanges(machine), min_size=1, max_size=5))
    return Program(*machine, draw(_steps(st.sampled_from(exchanges), depth=3, least=1)))


@st.composite
def neighbours(draw, program):
    """The program after one edit, which may or may not alter what it sends."""
    machine = (program.replicas, program.partitions)
    return program._replace(steps=_edited(draw, program.steps, machine))


def _edited(draw, steps, machine):
    index = draw(st.integers(0, len(steps) - 1))
    step = steps[index]
    if draw(st.integers(0, 4)) == 4:
        replacements = [(), (step, step), (Loop(draw(_TRIPS), (step,), ()),)]
    elif isinstance(step, Exchange):
        replacements = _edits_of_exchange(draw, step, machine)
    elif isinstance(step, Branches):
        first, *others = step.branches
        replacements = [(Branches((*others, _edited(draw, first, machine))),)]
    else:
        replacements = [(step._replace(body=_edited(draw, step.body, machine)),)]
        if isinstance(step, Loop):
            replacements.append((step._replace(trips=draw(_TRIPS)),))
    return (*steps[index + 1 :], *draw(st.sampled_from(replacements)), *steps[:index])


def _edits_of_exchange(draw, exchange, machine):
    (type_, count), *others = exchange.arrays
    edits = [
        {"groups": draw(_groups(exchange.kind, *machine))},
        {"arrays": ((draw(_TYPES), count), *others)},
        {"arrays": (*others, (type_, draw(_ELEMENTS)))},
    ]
    if exchange.reducer:
        edits.append({"reducer": draw(_REDUCERS)})
    if exchange.kind != "collective-broadcast":
        edits.append({"groups": tuple(sorted(group[::-1] for group in exchange.groups))})
    apart = tuple(exchange._replace(arrays=(array,)) for array in exchange.arrays)
    return [*((exchange._replace(**edit),) for edit in edits), apart]
