"""The drift of a patch table is held to edits whose truth is known."""

import re
from collections import Counter
from itertools import pairwise
from operator import itemgetter

from generators import patch_edits
from pytest_ipuart._kinds.patch.changes import changes

from ..support import forms_of

FIELDS = {
    "patch.words": ("words",),
    "patch.helper": ("helper",),
    "patch.phase": ("phase", "epoch"),
    "patch.moved": ("address",),
}


def truth(old, new):
    """Count the edited calls by change, tile and phase. A call that is gone has its old phase."""
    was, now = ({call["id"]: call for call in side["calls"]} for side in (old, new))
    return Counter(
        (change, call["tile"], call["phase"])
        for number, call in (was | now).items()
        for change, fields in FIELDS.items()
        if (
            any(was[number][field] != call[field] for field in fields)
            if number in was and number in now
            else change == "patch.words"
        )
    )


def subjects(found, change, under):
    edits = (edit for each in found if each.change == change for edit in each.edits)
    return [subject[1:] for edit in edits for subject in edit.subjects if subject[0] == under]


def sites_of_whole_calls(found):
    """A call that came or went is a subject once for itself, and once more under every change."""
    return subjects(found, "patch.words", under="patch.moved")


def told(found):
    """Count the calls that the drift is about, as `truth` does."""
    said = Counter((name, *site) for name in FIELDS for site in subjects(found, name, name))
    return said - Counter(("patch.words", *site) for site in sites_of_whole_calls(found))


def sites_of_twins(old, new):
    """Find the tiles and phases where a call came or went right beside one just like it."""
    was, now = ({call["id"]: call for call in side["calls"]} for side in (old, new))
    looks = itemgetter("tile", "helper", "words")
    return {
        (one["tile"], side[call["id"]]["phase"])
        for one, other in (*pairwise(old["calls"]), *pairwise(new["calls"]))
        if looks(one) == looks(other) and not {one["id"], other["id"]} <= was.keys() & now.keys()
        for call in (one, other)
        for side in (was, now)
        if call["id"] in side
    }


def blurred(counts, twins):
    """No table shows which twin came or went, and so whether the other moved or was renumbered."""
    return Counter(
        (change, tile, None if (tile, phase) in twins else phase)
        for change, tile, phase in counts.elements()
        if (tile, phase) not in twins or change in ("patch.words", "patch.helper")
    )


def wrong_sums(found):
    """List the lines whose words before and after do not differ by what their calls gained."""
    return [
        edit.text
        for change in found
        for edit in change.edits
        for was, now in re.findall(r"words (\d+) -> (\d+)", edit.text)
        if int(now) - int(was) != edit.amount
    ]


def faults_of(seed):
    old, new = patch_edits.pair(seed)
    before, after = forms_of(old), forms_of(new)
    of_build, of_golden = (list(changes(form, after[0])) for form in before)
    assert of_build == of_golden
    # A call that changed its words, its phase and its address may be said to have gone and come.
    was, said_new = {call["id"]: call for call in old["calls"]}, sites_of_whole_calls(of_build)
    for call in new["calls"]:
        then = was.get(call["id"], call)
        is_unlike = all(then[key] != call[key] for key in ("words", "phase", "address"))
        if is_unlike and {(each["tile"], each["phase"]) for each in (then, call)} <= {*said_new}:
            call["id"] = -1 - call["id"]
    twins = sites_of_twins(old, new)
    said, true = blurred(told(of_build), twins), blurred(truth(old, new), twins)
    return [
        *(("false", *each) for each in said - true),
        *(("untold", *each) for each in true - said),
        *(("sum", each) for each in wrong_sums(of_build)),
    ]


def test_the_drift_of_a_table_is_true_and_whole():
    assert {seed: found for seed in range(400) if (found := faults_of(seed))} == {}
