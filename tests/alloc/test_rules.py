from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import alloc, builds
from generators.alloc import BOUNDARY, FOR_EVER, placed, request
from pytest_ipuart._kinds.alloc import sweep

from ..support import artifact, errors, findings, refusal, says
from . import naive

END = alloc.RANGES[1][1]
SCRATCH_START = alloc.SCRATCH[0]


def one(start, first=1, last=2, size=64, dump=None, **more):
    return placed([request(1, first, last, size, **more)], [start], **(dump or {}))


def two(start, first, **more):
    return placed([request(1, 1, 4, 64), request(2, first, 9, 64, **more)], [BOUNDARY, start])


def alive_together(*spans):
    """Each span is an offset from the boundary, and a size."""
    requests = [request(root, 1, 1, size) for root, (_, size) in enumerate(spans, 1)]
    return placed(requests, [BOUNDARY + offset for offset, _ in spans])


def rivals(*spans):
    dump = alive_together(*spans)
    dump["requests"][0]["conflicts"] = [2]
    return dump


def respanned(dump, **spans):
    dump["assigned_root_spans"] |= {root[1:]: span for root, span in spans.items()}
    dump["assigned_root_spans"] = {k: v for k, v in dump["assigned_root_spans"].items() if v}
    return dump


def strided(start, length):
    span = [start, start + length]
    return respanned(one(start, members=2, region1_stride=0x8000), r1=span, r2=span)


def with_member_at(offset):
    return one(BOUNDARY, assignments=[[1, 0], [2, offset]])


def with_auxiliary(size, first=2, last=3, **more):
    """Beside 64 placed bytes, in a memory of 64 in region 0 and 128 in region 1."""
    extra = request(2, first, last, size, assignments=[], auxiliary=0, **more)
    requests = [request(1, 1, 2, 64, interleaved=True), extra]
    return placed(requests, [BOUNDARY, 0], ranges=[[0, 64], [BOUNDARY, BOUNDARY + 128]])


OFFSET = {"interleaved_offset": 1024}
AROUND_SCRATCH = {"ranges": [[0x40000, 0x60000]]}
JUST_INSIDE_AND_OUTSIDE = [
    ("missing", one(BOUNDARY, members=2), respanned(one(BOUNDARY, members=2), r2=None)),
    (
        "missing",
        placed([request(1, 1, 1, 8, assignments=[], auxiliary=0)], [0]),
        respanned(one(BOUNDARY), r1=None),
    ),
    (
        "group",
        one(BOUNDARY, members=3),
        respanned(one(BOUNDARY, members=3), r1=[BOUNDARY + 8, BOUNDARY + 72]),
    ),
    ("group", with_member_at(63), with_member_at(64)),
    ("infeasible", with_auxiliary(128), with_auxiliary(129)),
    ("infeasible", with_auxiliary(64, interleaved=True), with_auxiliary(65, interleaved=True)),
    ("infeasible", with_auxiliary(128, first=3), with_auxiliary(129, first=3)),
    ("size", one(BOUNDARY, size=63), respanned(one(BOUNDARY), r1=[BOUNDARY, BOUNDARY + 63])),
    ("size", strided(BOUNDARY, 0x10000), strided(BOUNDARY, 64)),
    ("size", strided(0x7C000, 64), strided(0x7C000, 128)),
    ("range", one(END - 64), one(END - 64, size=65)),
    ("range", one(0x7C000), one(0x7C000 - 8)),
    (
        "range",
        one(0, dump={"ranges": [[0, 64], [64, 128]]}),
        one(8, dump={"ranges": [[0, 64], [64, 128]]}),
    ),
    ("alignment", one(BOUNDARY + 1, alignment=0), one(BOUNDARY + 4)),
    ("alignment", strided(0x7C000, 64), strided(0x7C008, 64)),
    ("alignment", strided(BOUNDARY + 0x8000, 0x10000), strided(BOUNDARY + 0x4000, 0x10000)),
    ("region", one(BOUNDARY - 64), one(BOUNDARY - 64, size=65)),
    (
        "region",
        one(BOUNDARY + 1024, interleaved=True, dump=OFFSET),
        one(BOUNDARY + 1016, interleaved=True, dump=OFFSET),
    ),
    ("scratch", one(SCRATCH_START, first=1), one(SCRATCH_START, first=0)),
    ("scratch", one(SCRATCH_START, last=FOR_EVER - 1), one(SCRATCH_START, last=FOR_EVER)),
    (
        "scratch",
        one(SCRATCH_START - 64, 0, dump=AROUND_SCRATCH),
        one(SCRATCH_START - 64, 0, size=65, dump=AROUND_SCRATCH),
    ),
    ("overlap", two(BOUNDARY, 5), two(BOUNDARY, 4)),
    ("overlap", two(BOUNDARY + 64, 1), two(BOUNDARY + 63, 1, alignment=1)),
    ("bank", two(BOUNDARY + 0x8000, 8, conflicts=[1]), two(BOUNDARY + 0x7FF8, 8, conflicts=[1])),
    ("bank", two(BOUNDARY + 64, 8, conflicts=[2, 77]), two(BOUNDARY + 64, 8, conflicts=[1])),
    ("bank", rivals((8, 0), (16, 64)), rivals((8, 8), (16, 64))),
    ("bank", rivals((0, 64), (64, 0)), rivals((0, 64), (64, 8))),
    ("overlap", alive_together((0, 64), (8, 0)), alive_together((0, 64), (8, 1))),
    ("unplaced", one(BOUNDARY), one(3) | {"placed": False}),
]


@pytest.mark.parametrize(("rule", "inside", "outside"), JUST_INSIDE_AND_OUTSIDE)
def test_rule_at_its_limit(rule, inside, outside):
    assert errors(inside) == []
    assert errors(outside) == [f"alloc.{rule}"]


def test_a_buffer_below_an_unlimited_memory_is_told_where_that_starts():
    (finding,) = findings("id,lower,upper,size,offset\nx,0,1,8,-8\n")
    assert says(finding.message, "0x0 up")


@given(st.data(), naive.problems())
def test_rules_agree_with_a_naive_checker(data, dump):
    starts = [data.draw(st.integers(0, 20)) for _ in dump["requests"]]
    assert errors(naive.with_starts(dump, starts)) == naive.broken_rules(dump, starts)


small = st.integers(0, 9)


@pytest.mark.parametrize("longest_list", [0, 4096])
@given(shapes=st.lists(st.tuples(small, small, small, small), max_size=12))
def test_the_sweep_finds_every_pair(longest_list, shapes):
    boxes = [
        sweep.Box(t, t + span, 3 * at, 3 * at + size + 1, i)
        for i, (t, span, at, size) in enumerate(shapes)
    ]
    expected = [
        (a.request, b.request)
        for a, b in combinations(boxes, 2)
        if max(a.first, b.first) <= min(a.last, b.last) and a.start < b.end and b.start < a.end
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweep, "_LONGEST_PLAIN_LIST", longest_list)
        found = [tuple(sorted((a.request, b.request))) for a, b in sweep.overlaps(boxes)]
    assert sorted(found) == expected


@given(naive.problems())
def test_the_peak_agrees_with_counting_each_step(dump):
    live = [
        sum(
            e["bytes"]
            for e in dump["requests"]
            if e["lifetime"]["first"] <= step <= e["lifetime"]["last"]
        )
        for step in range(6)
    ]
    facts = artifact(dump).facts
    assert facts["peak_bytes"] == max(live)
    assert facts["peak_step"] == (live.index(max(live)) if max(live) else None)
    assert facts["headroom_bytes"] == sum(high - low for low, high in dump["ranges"]) - max(live)


def test_an_overlap_names_requests_addresses_and_steps():
    (finding,) = findings(two(BOUNDARY + 32, 3))
    assert says(finding.message, "request 1 ... request 2 ... [0x80020, 0x80040) ... 3-4")


def test_a_flood_of_overlaps_is_cut_and_says_so():
    found = findings(placed([request(root, 1, 1, 8) for root in range(500)], [BOUNDARY] * 500))
    assert len(found) == 201
    assert "stopped after 200" in found[-1].message


def test_generated_tiles_are_legal_until_memory_is_freed_too_early():
    dump = alloc.tile(3) | {"a_later_key": {"is": "accepted"}}
    assert findings(dump) == []
    builds.free_too_early(dump)
    assert errors(dump) == ["alloc.overlap"]


@pytest.mark.parametrize(
    ("dump", "cause"),
    [
        (one(BOUNDARY) | {"version": 2}, "version 2, newer than 1"),
        (one(BOUNDARY, alignment=12), "12 ... power of two"),
        (one(BOUNDARY, first=3, last=2), "before the first"),
        (one(BOUNDARY, dump={"ranges": [[9, 1]]}), "before its start"),
        (placed([request(1, 1, 1, 8), request(1, 2, 2, 8)], [0, 0]), "root 1 ... requests[0]"),
        ({k: v for k, v in one(BOUNDARY).items() if k != "placed"}, "'placed'"),
    ],
)
def test_a_dump_that_contradicts_its_format_is_refused(dump, cause):
    finding = refusal(dump)
    assert finding.rule == "input.schema"
    assert says(finding.message, cause)
