"""Drift between two builds of a small compiler, held to the edits that were really made."""

import re
from collections import defaultdict
from itertools import pairwise, product
from pathlib import Path
from random import Random
from typing import NamedTuple
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import graphs
from pytest_ipuart._drift import merges
from pytest_ipuart._drift.changes import between
from pytest_ipuart._kinds.alloc.chains import Anchor, best_chain
from pytest_ipuart._reading.evaluate import members_of, with_form
from pytest_ipuart._store import git, golden_format

from ..support import artifact, golden_of

SEEDS = st.integers(0, 10**9)
WEIGHTS = ["loaded", "prefetched", "resident"]
STEADY_EDITS = [graphs.insert, graphs.remove, graphs.fuse, graphs.resize]
OPS_BETWEEN_EDITS = 12
WRITERS = [graphs.table, graphs.document]
each_writer = pytest.mark.parametrize("write", WRITERS)


class Story(NamedTuple):
    old: dict
    new: dict
    cut: str | None

    @property
    def added(self):
        return self.new.keys() - self.old.keys()

    @property
    def removed(self):
        return self.old.keys() - self.new.keys()

    @property
    def resized(self):
        both = self.old.keys() & self.new.keys()
        return {name for name in both if self.old[name].size != self.new[name].size}


def edited(ops, rng, sizes, sorts, places):
    """Make one edit within each of these stretches of operators, the last first."""
    for start in sorted(places, reverse=True):
        stretch = range(1 + start, 1 + start + OPS_BETWEEN_EDITS // 3)
        tries = [(sort, at) for sort in sorts for at in stretch]
        rng.shuffle(tries)
        ops = next(new for sort, at in tries if (new := sort(ops, at, rng, sizes)) != ops)
    return ops


def makers(buffers, first, last):
    """The operators that run in these steps."""
    return {b.name for b in buffers if first <= b.first <= last and not b.name.endswith(".w")}


def story(seed, number_of_sizes, sorts, most_edits, margin):
    """A cut keeps `margin` steps away from any edited operator, as that could explain it."""
    rng = Random(seed)
    sizes = [64 * n for n in rng.sample(range(4, 400), number_of_sizes)]
    ops, weights = graphs.network(rng, 15, sizes), rng.choice(WEIGHTS)
    places = rng.sample([0, OPS_BETWEEN_EDITS, 2 * OPS_BETWEEN_EDITS], rng.randint(0, most_edits))
    new_ops = edited(ops, rng, sizes, sorts, places)
    old, new = graphs.schedule(ops, weights), graphs.schedule(new_ops, weights)

    def neighbours(side):
        return set(pairwise(op.name for op in side))

    as_before = {(op.name, op.size) for op in ops}
    touched = {name for pair in neighbours(ops) ^ neighbours(new_ops) for name in pair}
    touched |= {op.name for op in new_ops if (op.name, op.size) not in as_before}
    victim = rng.choice([each for each in new if each.first < each.last])
    shortened = graphs.cut(new, victim.name, rng)
    near = set()
    for side, version in ((old, old), (new, new), (new, shortened)):
        for each in (each for each in version if each.name == victim.name):
            for end in (each.first, each.last):
                near |= makers(side, end - margin, end + margin)
    is_cut = rng.random() < 0.5 and near.isdisjoint(touched)
    is_cut &= any(each.name == victim.name for each in old)
    sides = (graphs.allocate(each) for each in (old, shortened if is_cut else new))
    return Story(*({b.name: b for b in side} for side in sides), victim.name if is_cut else None)


def files(told, naming, write):
    for side in (told.old, told.new):
        buffers = list(side.values())
        yield (
            graphs.dump(buffers, Random(len(buffers) + (side is told.old)))
            if naming == "tile"
            else write(buffers, naming)
        )


def statements(told, naming, write, *, against_golden):
    """List of whom each change and each effect is said. One with no name goes by its steps."""
    (old, old_names), (new, new_names) = files(told, naming, write)
    before = members_of(with_form(artifact(old)))
    if against_golden:
        before = golden_format.parse(golden_of(old).decode())
    said = defaultdict(set)
    for change in between("x", before, members_of(with_form(artifact(new))), ()).changes:
        side, names = (
            (told.old, old_names) if change.change == "alloc.removed" else (told.new, new_names)
        )
        for edit in change.edits:
            if found := re.search(
                r"(?:buffer (\S+)|request (\d*) ?)\s?\(([\d,]+) bytes, steps? (\d+)", edit.text
            ):
                place = int(found[3].replace(",", "")), int(found[4])
                unnamed = (b.name for b in side.values() if (b.size, b.first) == place)
                who = names[found[1] or found[2]] if found[1] or found[2] else next(unnamed)
                said[change.change.removeprefix("alloc.")].add(who)
                said[edit.effect].add(who)
            else:
                assert (change.change, edit.effect) == ("alloc.steps", "neutral")
    return said


def has_another_last_reader(told, name):
    was, now = (makers(side.values(), side[name].last, side[name].last) for side in told[:2])
    return was != now


@pytest.mark.parametrize("against_golden", [False, True], ids=["build", "golden"])
@each_writer
@given(SEEDS, st.sampled_from([1, 3, 300]))
def test_with_stable_names_the_drift_is_the_edit(against_golden, write, seed, number_of_sizes):
    told = story(seed, number_of_sizes, graphs.EDITS, most_edits=3, margin=0)
    said = statements(told, "stable", write, against_golden=against_golden)
    assert (said["added"], said["removed"]) == (told.added, told.removed)
    assert said["resized"] == told.resized
    assert said["suspect"] == said["shorter"] == {told.cut} - {None}
    assert all(has_another_last_reader(told, name) for name in said["longer"])
    kept = told.old.keys() & told.new.keys()
    moved = {name for name in kept if told.old[name].offset != told.new[name].offset}
    # Two like operators that swap their places can leave the table as it was, but for the names.
    is_same = len({frozenset(b[1:] for b in side.values()) for side in told[:2]}) == 1
    assert said["moved"] == (set() if is_same and write is graphs.table else moved)


@pytest.mark.parametrize("against_golden", [False, True], ids=["build", "golden"])
@pytest.mark.parametrize(
    ("naming", "write"), [*product(["typed", "counted"], WRITERS), ("tile", None)]
)
@given(SEEDS)
def test_with_no_lasting_names_the_drift_is_true_of_like_buffers(
    naming, write, against_golden, seed
):
    told = story(seed, 300, STEADY_EDITS, most_edits=3, margin=2)
    said = statements(told, naming, write, against_golden=against_golden)

    def sizes(side, names):
        return sorted(side[name].size for name in names)

    # A fusion's result may be told as either of the two that it replaced.
    vague = said["added"] & said["removed"]
    came, went = sizes(told.new, said["added"] - vague), sizes(told.old, said["removed"] - vague)
    really_came, really_went = sizes(told.new, told.added), sizes(told.old, told.removed)
    assert sorted(came + really_went) == sorted(went + really_came)
    assert set(came) <= set(really_came)
    assert said["resized"] | vague >= told.resized >= said["resized"]
    assert len(said["suspect"]) == (told.cut is not None)
    assert sizes(told.new, said["suspect"]) == sizes(told.new, {told.cut} - {None})


@each_writer
@given(SEEDS, st.sampled_from(["stable", "counted", "tile"]))
def test_a_doubled_batch_only_resizes(write, seed, naming):
    rng = Random(seed)
    ops, weights = graphs.network(rng, 6, [256, 512, 1024]), rng.choice(WEIGHTS)
    doubled = [op._replace(size=2 * op.size) for op in ops]
    sides = (
        {b.name: b for b in graphs.allocate(graphs.schedule(o, weights))} for o in (ops, doubled)
    )
    told = Story(*sides, None)
    said = statements(told, naming, write, against_golden=True)
    assert said["resized"] == told.resized
    assert not any(said[change] for change in ("added", "removed", "shorter", "longer", "steps"))


@each_writer
@given(SEEDS, st.sampled_from([1, 300]))
def test_a_merge_repeats_neither_branch(write, seed, number_of_sizes):
    rng = Random(seed)
    sizes = [64 * n for n in rng.sample(range(4, 400), number_of_sizes)]
    ops, weights = graphs.network(rng, 15, sizes), rng.choice(WEIGHTS)

    def build(*places):
        now = ops
        for place in sorted(places, reverse=True):
            now = edited(now, Random(seed + place), sizes, graphs.EDITS, [place])
        return write(graphs.schedule(now, weights))[0]

    far = 2 * OPS_BETWEEN_EDITS
    versions = [golden_of(build(*places)) for places in ((), (0,), (far,))]
    merged = members_of(with_form(artifact(build(0, far))))
    with patch.object(git, "merging", lambda _: versions):
        found = merges.compare_with_both(
            Path("x"),
            b"<<<<<<< ours\n",
            lambda v: between("x", golden_format.parse(v.decode()), merged, ()),
        )
    assert [change.message for change in found.changes if change.change != "artifact.merged"] == []


OFFERS = st.dictionaries(
    st.tuples(st.integers(0, 5), st.integers(0, 5)), st.integers(1, 9), max_size=9
)


@given(OFFERS, st.integers(0, 6))
def test_no_chain_weighs_more_than_the_one_found(weights, cost):
    start, end = Anchor(-1, -1), Anchor(6, 7)

    def score(chain):
        steps = list(zip([start, *chain], [*chain, end], strict=True))
        if not all(a.old < b.old and a.new < b.new for a, b in steps):
            return -100
        return sum(weights[each] for each in chain) - cost * sum(
            a.offset != b.offset for a, b in steps
        )

    every = sorted(map(Anchor._make, weights))
    subsets = ([a for n, a in enumerate(every) if bits >> n & 1] for bits in range(2 ** len(every)))
    found = best_chain(
        start,
        range(6),
        end,
        lambda step, _: {b: w for (a, b), w in weights.items() if a == step},
        cost,
    )
    assert score(found) == max(map(score, subsets))
