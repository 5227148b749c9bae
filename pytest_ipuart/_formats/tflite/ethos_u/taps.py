"""Which rows of its input a sliding window reads. The same goes for columns."""

from collections import defaultdict
from functools import lru_cache
from math import lcm
from typing import NamedTuple

from ...._kinds.alloc.records import Span, merged

REPEATED, ZEROS = 1, 2
"""The two ways to double an input: each stored row stands twice, or a row of zeros follows it."""


class Slide(NamedTuple):
    """How a window moves along one axis."""

    outputs: int
    window: int
    """The distance that it covers, with the gaps that dilation makes."""
    stride: int
    dilation: int
    padding_before: int
    padding_after: int
    upscale: int


@lru_cache(2**12)
def tapped(slide: Slide) -> tuple[range, ...]:
    """Give the stored rows that lie under any tap of the window, as ranges that share no row.

    Tap t of output o is at `o * stride + t * dilation`, which repeats with a period. So the first
    outputs and the first taps within one period each start a range, whose step is that period.
    """
    outputs, window, stride, dilation, before, after, upscale = slide
    end = (outputs - 1) * stride + window - before - after
    if dilation == 1 and stride <= window:  # there are no gaps
        outputs, window, stride = end + before, 1, 1
    scale = 2 if upscale in (REPEATED, ZEROS) else 1
    period = lcm(stride, dilation, scale)
    step = period // scale
    by_remainder: dict[int, list[Span]] = defaultdict(list)
    for output in range(min(outputs, period // stride)):
        for tap in range(0, min(window, period), dilation):
            periods = (outputs - 1 - output) * stride // period + (window - 1 - tap) // period
            first = output * stride + tap - before
            last = min(first + periods * period, end - 1)
            first = first if first >= 0 else first % period
            if first <= last and not (upscale == ZEROS and first % 2):
                start, remainder = divmod(first // scale, step)
                by_remainder[remainder].append((start, start + (last - first) // period + 1))
    rows = [
        range(start * step + remainder, stop * step, step)
        for remainder, spans in sorted(by_remainder.items())
        for start, stop in merged(spans)
    ]
    whole = range(min(each[0] for each in rows), max(each[-1] for each in rows) + 1) if rows else ()
    return (whole,) if whole and len(whole) == sum(map(len, rows)) else tuple(rows)
