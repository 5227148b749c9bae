"""The drift of a plan is held to edits whose truth is known."""

from collections import Counter

from generators import plan_edits
from pytest_ipuart._kinds.collective.plans.changes import edits

from ..support import forms_of


def faults_of(seed):
    old, new, made = plan_edits.pair(seed)
    after, _ = forms_of(new)
    said, of_golden = (
        Counter(
            (edit.change, edit.amount, edit.effect == "suspect") for _, edit in edits(each, after)
        )
        for each in forms_of(old)
    )
    assert said == of_golden
    true = Counter(made)
    return [
        *(("false", *each) for each in said - true),
        *(("untold", *each) for each in true - said),
    ]


def test_the_drift_of_a_plan_is_true_and_whole():
    assert {seed: found for seed in range(100) if (found := faults_of(seed))} == {}
