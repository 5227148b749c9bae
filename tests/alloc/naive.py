"""The rules, byte by byte and pair by pair, and small random problems to try them on."""

from itertools import combinations

from hypothesis import strategies as st

from generators.alloc import FOR_EVER, problem, request

TINY = {
    "region_boundary": 8,
    "region0_element_bytes": 2,
    "region1_element_bytes": 4,
    "host_scratch_range": [2, 4],
}


@st.composite
def problems(draw, most=5):
    requests = []
    for index in range(draw(st.integers(1, most))):
        first = draw(st.integers(0, 3))
        members = draw(st.sampled_from([1, 1, 2]))
        requests.append(
            request(
                10 * index,
                first,
                draw(st.sampled_from([first, first + 1, 3, FOR_EVER])),
                draw(st.integers(0, 6)),
                alignment=draw(st.sampled_from([0, 1, 2, 4])),
                interleaved=draw(st.booleans()),
                members=members,
                conflicts=draw(st.lists(st.sampled_from([0, 1, 10, 20, 30, 99]), max_size=2)),
                region1_stride=draw(st.sampled_from([None, None, None, 4])),
            )
        )
    ranges = draw(st.sampled_from([[[0, 20]], [[0, 5], [5, 16]], [[2, 6], [7, 18]], [[8, 20]]]))
    return problem(requests, ranges, **TINY) | {"interleaved_offset": draw(st.integers(0, 2))}


def size_at(dump, entry, start):
    is_strided = entry["region1_stride"] is not None and start >= dump["region_boundary"]
    return len(entry["assignments"]) * entry["region1_stride"] if is_strided else entry["bytes"]


def with_starts(dump, starts):
    spans = {
        str(root): [start, start + size_at(dump, entry, start)]
        for entry, start in zip(dump["requests"], starts, strict=True)
        for root, _ in entry["assignments"]
    }
    return dump | {"version": 1, "placed": True, "assigned_root_spans": spans}


def _element(dump, address):
    region = int(address >= dump["region_boundary"])
    return region, address // dump[f"region{region}_element_bytes"]


def _alone(dump, entry, start):
    end, boundary = start + size_at(dump, entry, start), dump["region_boundary"]
    element = dump[f"region{int(start >= boundary)}_element_bytes"]
    is_lasting = entry["lifetime"]["first"] == 0 or entry["lifetime"]["last"] == FOR_EVER
    is_low = entry["class"] == "Ipu21Interleaved" and start < boundary + dump["interleaved_offset"]
    return {
        "alloc.range": not any(low <= start and end <= high for low, high in dump["ranges"]),
        "alloc.alignment": start % (entry["alignment"] or 1)
        or (entry["region1_stride"] and start % element),
        "alloc.region": start < boundary < end or is_low,
        "alloc.scratch": is_lasting
        and set(range(start, end)) & set(range(*dump["host_scratch_range"])),
    }


def _together(dump, one, other):
    taken = [
        set(range(start, start + size_at(dump, entry, start))) for entry, start in (one, other)
    ]
    elements = [{_element(dump, address) for address in addresses} for addresses in taken]
    a, b = one[0], other[0]
    conflict = any(
        root in x["conflicts"] for x, y in ((a, b), (b, a)) for root, _ in y["assignments"]
    )
    meet = max(e["lifetime"]["first"] for e in (a, b)) <= min(e["lifetime"]["last"] for e in (a, b))
    return {
        "alloc.overlap": meet and taken[0] & taken[1],
        "alloc.bank": conflict and elements[0] & elements[1],
    }


def broken_rules(dump, starts):
    placed = list(zip(dump["requests"], starts, strict=False))
    verdicts = [_alone(dump, *each) for each in placed]
    verdicts += [_together(dump, *pair) for pair in combinations(placed, 2)]
    return sorted(
        {rule for verdict in verdicts for rule, is_broken in verdict.items() if is_broken}
    )


def can_be_placed(dump, starts=()):
    if broken_rules(dump, starts):
        return False
    is_done = len(starts) == len(dump["requests"])
    return is_done or any(can_be_placed(dump, (*starts, start)) for start in range(21))
