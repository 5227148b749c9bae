import pytest

from pytest_ipuart._core.changes import field_changes

from ..support import says


@pytest.mark.parametrize(
    ("old", "new", "phrases"),
    [
        ({"a": 1, "b": None}, {"a": 1}, []),
        ({"b": 1, "a": 2}, {"b": 1000, "c": "x"}, ["b 1 -> 1,000", "a 2 -> none", "c none -> x"]),
        ({"a": {"b": [1, {"c": 2}]}}, {"a": {"b": [1, {"c": 3}]}}, ["a.b[1].c 2 -> 3"]),
        ({"a": {"x": 1}}, {"a": {"y": 1}}, ["a.x 1 -> none", "a.y none -> 1"]),
        ({"a": {"__x": 1}}, {"a": {"__x": 2}}, ["a.__x 1 -> 2"]),
        ({"a": [1, 2]}, {"a": [1, 2, 3]}, ["a[2] none -> 3"]),
        ({"a": [1]}, {"a": "\x1b"}, ["a [1] -> \\x1b"]),
    ],
)
def test_a_difference_is_named_by_its_path(old, new, phrases):
    assert field_changes(old, new) == phrases


def test_order_within_a_list_is_meaning():
    assert field_changes({"a": [1, 2]}, {"a": [2, 1]})


def test_a_field_that_differs_all_over_is_cut():
    phrases = field_changes({"a": [0] * 50, "b": 0}, {"a": [1] * 50, "b": 1})
    assert (phrases[7], phrases[9:]) == ("a[7] 0 -> 1", ["b 0 -> 1"])
    assert says(phrases[8], "42 more ... a")
