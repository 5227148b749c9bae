"""The sets of bytes and the taps of a window, against Python's own sets."""

from itertools import product
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from pytest_ipuart._formats.tflite.ethos_u.taps import REPEATED, ZEROS, Slide, tapped
from pytest_ipuart._kinds.alloc.npu import bytesets
from pytest_ipuart._kinds.alloc.npu.boxes import Box
from pytest_ipuart._kinds.alloc.npu.bytesets import ByteSet, Meter

REPEATS = st.lists(st.tuples(st.integers(1, 7), st.integers(-40, 40)), max_size=3).map(tuple)
BOXES = st.lists(st.builds(Box, st.integers(0, 150), st.integers(1, 24), REPEATS), max_size=3)
SPANS = st.tuples(st.integers(-60, 100), st.integers(100, 400))
WIDEST_MASKS = st.sampled_from([1, 8, 30, 100, 2**15])


def naive(boxes, base=0):
    runs = ((base + start, box.length) for box in boxes for start in box.starts())
    return {address for start, length in runs for address in range(start, start + length)}


def assert_holds(found, wanted):
    """Compare through the set's own operations, so that its pieces must be in order too."""
    assert (found.size, bool(found)) == (len(wanted), bool(wanted))
    if wanted:
        assert found.span == (min(wanted), max(wanted) + 1)
        assert all(found.within((address, address + 1)) for address in wanted)


@given(BOXES, st.integers(0, 50), SPANS, WIDEST_MASKS)
def test_boxes_within_a_span(boxes, base, span, widest):
    with patch.object(bytesets, "_WIDEST_MASK", widest):
        found = ByteSet.of(Meter(10**6), boxes, base, span)
    assert_holds(found, naive(boxes, base) & set(range(*span)))
    for box in boxes:
        assert box.span == (min(naive([box])), max(naive([box])) + 1)


@given(st.lists(st.tuples(st.sampled_from("+-&"), BOXES), max_size=6), WIDEST_MASKS, SPANS)
def test_a_series_of_operations(series, widest, span):
    found, wanted = ByteSet(meter := Meter(10**6)), set()
    for operation, boxes in series:
        with patch.object(bytesets, "_WIDEST_MASK", widest):
            other = ByteSet.of(meter, boxes, 0, (-1000, 2000))
        assert_holds(other - found, naive(boxes) - wanted)
        if operation == "+":
            found.add(other)
            wanted |= naive(boxes)
        elif operation == "-":
            found.remove(other)
            wanted -= naive(boxes)
        else:
            found, wanted = found & other, wanted & naive(boxes)
        assert_holds(found, wanted)
    assert_holds(found.moved(7), {address + 7 for address in wanted})
    for start in range(*span, 5):
        assert not found.holds(start, start + 9) or wanted >= set(range(start, start + 9))


def test_intervals_that_touch_become_one():
    whole = ByteSet(Meter(0), [(0, 10), (20, 30), (10, 20)])
    assert (whole.holds(0, 30), whole.holds(0, 31), whole.holds(-1, 30)) == (True, False, False)


def test_the_taps_of_every_small_window():
    sizes = (range(1, 6), range(1, 8), range(1, 6), (1, 2), (0, 1, 4), (0, 3), (0, REPEATED, ZEROS))
    for slide in map(Slide._make, product(*sizes)):
        outputs, window, stride, dilation, before, after, upscale = slide
        taps = product(range(0, outputs * stride, stride), range(0, window, dilation))
        height = (outputs - 1) * stride + window - before - after
        rows = {start + tap - before for start, tap in taps} & set(range(height))
        if upscale:
            rows = {row // 2 for row in rows if upscale == REPEATED or row % 2 == 0}
        assert sorted(row for each in tapped(slide) for row in each) == sorted(rows), slide
