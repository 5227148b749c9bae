"""The drift of a schedule is held to edits whose truth is known."""

import re
from collections import Counter
from itertools import pairwise
from random import Random

import pytest

from generators import schedule_edits
from pytest_ipuart._core.groups import group_by
from pytest_ipuart._kinds.collective.alignment import kept_in_order
from pytest_ipuart._kinds.collective.schedules.changes import edits

from ..support import forms_of


def by_id(blocks):
    return group_by(((b, step) for b in blocks for step in b.steps), lambda each: each[1].id)


def is_ordered(blocks, first, then):
    """Whether waits and the order within blocks put one step before another."""
    earlier = {number: set(own[0][1].after) for number, own in by_id(blocks).items()}
    for one, other in (both for block in blocks for both in pairwise(block.steps)):
        earlier[other.id] |= {one.id} - {other.id}
    found = list(earlier[then])
    for step in found:
        found += earlier.get(step, set()).difference(found)
    return first in found


def truth(old, new):
    """Count the edits, but for moves, each as a sort and the names or steps that it is about."""
    was, now = ({block.id: block.name for block in side} for side in (old, new))
    found = [("block removed", was[n]) for n in was.keys() - now.keys()]
    found += [("block added", now[n]) for n in now.keys() - was.keys()]
    found += [("channel", was[n], now[n]) for n in was.keys() & now.keys() if was[n] != now[n]]
    before, after = by_id(old), by_id(new)
    for number in before.keys() | after.keys():
        olds, news = before.get(number, []), after.get(number, [])
        block, _ = (news or olds)[0]
        texts = [step.text for _, step in olds + news]
        if block.id in was and block.id in now and len(set(texts)) == len(texts):
            found.append((len(news) - len(olds), block.name, *texts))
        if olds and news:
            had, has = olds[0][1].after & before.keys(), news[0][1].after & after.keys()
            is_lost = any(not is_ordered(new, each, number) for each in had & after.keys())
            if had != has:
                found.append(("wait lost" if is_lost else "wait", block.name, news[0][1].text))
    return Counter(found)


def told(edit):
    """Put an edit of the drift as `truth` does."""
    quoted = re.findall("'(.*?)'", edit.detail)
    if edit.change == "collective.waits":
        block, text = quoted[0].partition(" #")[0].split(": ")
        return "wait lost" if edit.effect == "suspect" else "wait", block, text
    assert edit.effect != "suspect"
    if not quoted:
        return f"block {edit.gist.split()[-1]}", edit.subjects[0]
    if edit.change == "collective.connections":
        return "channel", *quoted
    return "moved" if "moved" in edit.gist.split() else edit.amount, *quoted


def faults(old, new, made, statements):
    """List what was said and is not so, and what is so and was not said."""
    said, true = Counter(map(told, statements)), truth(old, new)
    false, untold = said - true, true - said
    for _, _, *passed in (edit for edit in made if edit[0] == "moved"):
        # Two neighbours that change places are the same edit, whichever is said to have moved.
        moves = [each for each in +false if each[0] == "moved" and each[2] in passed]
        false.subtract(moves[:1])
        untold["moved", *passed] += not moves
    return [
        *(("false", *each) for each in false.elements()),
        *(("untold", *each) for each in untold.elements()),
    ]


def faults_of(seed):
    old, new, made = schedule_edits.pair(seed)
    if seed % 2:
        old, new = new, old
    before, after = (forms_of(schedule_edits.written(side, Random(seed))) for side in (old, new))
    of_build, of_golden = ([edit for _, edit in edits(form, after[0])] for form in before)
    assert of_build == of_golden
    return faults(old, new, made, of_build)


def test_the_drift_of_a_schedule_is_true_and_whole():
    assert {seed: found for seed in range(400) if (found := faults_of(seed))} == {}


@pytest.mark.parametrize("texts", [3, 10**6], ids=["alike", "distinct"])
def test_long_blocks_keep_their_steps_through_many_edits(texts):
    rng = Random(0)
    old = [(str(rng.randrange(texts)), None) for _ in range(2_000)]
    new = list(old)
    for at in range(1_990, 0, -20):
        new[at : at + rng.randrange(2)] = [("other", None)] * rng.randrange(3)
    kept = kept_in_order(old, new)
    assert all(old[i] == new[j] for i, j in kept)
    assert all(i < k and j < m for (i, j), (k, m) in pairwise(kept))
    assert len(kept) >= 0.99 * sum(text != "other" for text, _ in new)


def test_a_long_insertion_moves_no_step():
    old = [(str(n), None) for n in range(200)]
    new = [*old[:50], *[("other", None)] * 500, *old[50:]]
    assert len(kept_in_order(old, new)) == len(old)
