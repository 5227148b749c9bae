"""Limits on facts that are known only from one side."""

import pytest

from pytest_ipuart._core.facts import Part, beyond_bounds


@pytest.mark.parametrize(
    ("doubt", "side", "bound", "verdict"),
    [
        ("may_be_higher", "max", 9, "broken"),
        ("may_be_higher", "max", 10, "unanswered"),
        ("may_be_higher", "min", 10, "met"),
        ("may_be_lower", "min", 11, "broken"),
        ("may_be_lower", "min", 10, "unanswered"),
        ("may_be_lower", "max", 10, "met"),
    ],
)
def test_a_bound_can_break_a_limit_that_it_cannot_meet(doubt, side, bound, verdict):
    part = Part({"size": 10, "other": bound}, **{doubt: {"size": "some are missing"}})
    found = list(beyond_bounds(part, {side: {"size": bound, "other": bound}}))
    causes = ["some are missing" in finding.message for finding in found]
    assert causes == {"met": [], "broken": [False], "unanswered": [True]}[verdict]
