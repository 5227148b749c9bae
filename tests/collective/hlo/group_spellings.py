"""The ways to write some groups, found by working out every short spelling one id at a time."""

from collections import defaultdict
from functools import cache
from itertools import permutations, product
from math import prod


def commas(items):
    return ",".join(map(str, items))


def listed(groups):
    return "{" + commas("{" + commas(group) + "}" for group in groups) + "}"


def spelled(groups, count, random):
    """Return one spelling of groups of the ids below `count`."""
    shuffled = random.sample(groups, len(groups))
    ways = [[listed(shuffled)]]
    size = len(groups[0])
    if {len(group) for group in groups} == {size} and size * len(groups) == count:
        ids = commas(member for group in shuffled for member in group)
        ways.append([f"mesh['rest'={len(groups)},'in'={size}], device_ids=({ids}) {{'in'}}"])
    ways += regular_groups(count).get(tuple(sorted(groups)), {}).values()
    return random.choice(random.choice(ways))


@cache
def regular_groups(count):
    """Map each set of groups that has a short spelling to those spellings, by their family."""
    found = defaultdict(lambda: defaultdict(list))
    for sizes in _factors(count):
        for family, text, groups in (*_iotas(sizes), *_meshes(sizes)):
            found[tuple(sorted(map(tuple, groups)))][family].append(text)
    return dict(found)


def _factors(count):
    divisors = [number for number in range(1, count + 1) if count % number == 0]
    return [
        sizes
        for rank in (1, 2, 3)
        for sizes in product(divisors, repeat=rank)
        if prod(sizes) == count and sizes.count(1) <= 1
    ]


def _cells(sizes):
    return list(product(*map(range, sizes)))


def _transposed(sizes, order):
    """Return the ids that fill an array by rows, as they are read after a transposition."""
    cells = _cells(sizes)
    return sorted(range(len(cells)), key=lambda id_: [cells[id_][axis] for axis in order])


def _transpositions(sizes):
    yield f"[{commas(sizes)}]", list(range(prod(sizes)))
    for order in permutations(range(len(sizes))):
        yield f"[{commas(sizes)}]T({commas(order)})", _transposed(sizes, order)


def _iotas(sizes):
    count = prod(sizes)
    for text, ids in _transpositions(sizes):
        for size in (size for size in range(1, count + 1) if count % size == 0):
            rows = [ids[start : start + size] for start in range(0, count, size)]
            yield "iota", f"[{count // size},{size}]<={text}", rows


def _varying(sizes, varied, ids):
    groups = defaultdict(dict)
    for id_, cell in zip(ids, _cells(sizes), strict=True):
        fixed = tuple(value for axis, value in enumerate(cell) if axis not in varied)
        groups[fixed][tuple(cell[axis] for axis in varied)] = id_
    return [[group[key] for key in sorted(group)] for group in groups.values()]


def _meshes(sizes):
    count, axes = prod(sizes), range(len(sizes))
    mesh = "mesh[" + commas(f"'{'xyz'[axis]}'={sizes[axis]}" for axis in axes) + "]"
    for varied in (each for length in axes for each in permutations(axes, length + 1)):
        names = commas(f"'{'xyz'[axis]}'" for axis in varied)
        groups = _varying(sizes, varied, range(count))
        yield "mesh", f"{mesh} {{{names}}}", groups
        if 1 not in sizes and len(sizes) > 1:
            parts = commas(f"'all':({prod(sizes[:axis])}){sizes[axis]}" for axis in varied)
            yield "parts of an axis", f"mesh['all'={count}] {{{parts}}}", groups
        for text, ids in _transpositions(sizes[::-1]):
            spelling = f"{mesh}, device_ids=({text}) {{{names}}}"
            yield "device ids", spelling, _varying(sizes, varied, ids)
