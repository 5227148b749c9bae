import json
import signal
import sys
import threading
import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from ortools.sat.python import cp_model

from generators import alloc
from generators.alloc import BOUNDARY, ELEMENT, problem, request
from pytest_ipuart import alloc_from_buffers, load
from pytest_ipuart._kinds.alloc.solve.domains import pose
from pytest_ipuart._kinds.alloc.solve.packing import pack

from ..support import artifact, configure, errors, findings, says, warnings_of, write
from . import naive


def searched(content):
    return replace(artifact(content), _time_limit=30).facts["verdict"]


@given(naive.problems(most=4))
def test_verdicts_agree_with_exhaustive_search(dump):
    truth = "fits" if naive.can_be_placed(dump) else "infeasible"
    assert artifact(dump).facts["verdict"] in (truth, "unknown")
    assert searched(dump) == truth


@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.integers(0, 2), st.integers(1, 4), st.integers(1, 3)),
        max_size=4,
    )
)
def test_table_verdicts_agree_with_exhaustive_search(rows):
    def is_legal(offsets):
        cells = [
            (step, byte)
            for (first, length, size, _), offset in zip(rows, offsets, strict=True)
            for step, byte in product(
                range(first, first + length + 1), range(offset, offset + size)
            )
        ]
        return len(cells) == len(set(cells))

    starts = [range(0, 8 - size, alignment) for _, _, size, alignment in rows]
    buffers = [("b", first, first + n, size, None, align) for first, n, size, align in rows]
    truth = "fits" if any(map(is_legal, product(*starts))) else "infeasible"
    assert searched(alloc_from_buffers(buffers, capacity=7)) == truth


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1, max_size=3))
@example([(2, 1), (0, 1)])
def test_the_complete_search_knows_where_in_a_buffer_its_window_lies(rows):
    """Buffers of three bytes, each of which takes only a window of them after its first step."""
    rows = [(first, low, width) for first, (low, width) in enumerate(rows)]
    table = "id,lower,upper,size,gaps\n" + "".join(
        f"b,{first},5,3,{first + 1}-5@{low}:{min(low + width, 3)}\n" for first, low, width in rows
    )

    def is_legal(offsets):
        cells = [
            (step, offset + byte)
            for (first, low, width), offset in zip(rows, offsets, strict=True)
            for step in range(first, 5)
            for byte in (range(3) if step == first else range(low, min(low + width, 3)))
        ]
        return len(cells) == len(set(cells))

    loaded = artifact(table, name="table.4.csv")
    outcome = pack(pose(loaded.memory, loaded.requests, ()), time.monotonic() + 30, workers=1)
    if any(map(is_legal, product(range(2), repeat=len(rows)))):
        assert is_legal([start for start, _ in outcome])
    else:
        assert outcome == "infeasible"


def pair(size, **more):
    requests = [
        request(1, 0, 3, size, alignment=1, **more),
        request(2, 0, 4, 100, alignment=1, **more),
    ]
    return problem(requests, [[0x50000, 0x50400], [BOUNDARY - 100, BOUNDARY + 300]])


def rivals(number):
    roots = list(range(number))
    requests = [request(root, root, root, 8, conflicts=roots) for root in roots]
    return problem(requests, [[BOUNDARY, BOUNDARY + 2 * ELEMENT]])


@pytest.mark.parametrize(
    ("inside", "outside", "proof"),
    [
        (
            problem([request(1, 1, 5, 64), request(2, 5, 6, 64)], [[0, 128]]),
            problem([request(1, 1, 5, 64), request(2, 5, 6, 65)], [[0, 128]]),
            "step 5 ... 129 ... 128 ... 1 byte",
        ),
        (pair(200, interleaved=True), pair(201, interleaved=True), "interleaved requests need 301"),
        (pair(300), pair(301), "host scratch ... 401 ... 400"),
        (
            problem([request(1, 1, 1, 64)], [[0, 64], [64, 128]]),
            problem([request(1, 1, 1, 65)], [[0, 64], [64, 128]]),
            "fits nowhere",
        ),
        (rivals(2), rivals(3), "3 memory elements ... 2"),
    ],
)
def test_each_proof_at_its_limit(inside, outside, proof):
    assert searched(inside) == "fits"
    (finding,) = findings(outside)
    assert finding.rule == "alloc.infeasible"
    assert says(finding.message, proof)


def test_the_proof_lists_those_that_end_or_start_at_the_peak():
    (finding,) = findings(problem([request(1, 1, 5, 64), request(2, 5, 6, 65)], [[0, 128]]))
    assert "2 alive" in finding.message


def test_an_empty_request_fits_in_the_scratch_range_and_needs_no_element():
    assert searched(problem([request(1, 0, 1, 0)], [alloc.SCRATCH])) == "fits"
    crowded = rivals(3)
    crowded["requests"][0]["bytes"] = 0
    assert searched(crowded) == "fits"


def test_an_auxiliary_request_takes_space():
    extra = request(2, 1, 1, 8, assignments=[], auxiliary=0)
    assert errors(problem([request(1, 1, 1, 64), extra], [[0, 64]])) == ["alloc.infeasible"]


def test_a_tight_problem_is_undecided_until_a_setting_allows_the_solver():
    dump = alloc.dense(1, spare=False)
    assert (artifact(dump).facts["verdict"], warnings_of(dump)) == ("unknown", ["alloc.undecided"])
    configure("alloc = { time_limit = 60 }")
    assert (artifact(dump).facts["verdict"], findings(dump)) == ("fits", [])


def test_fit_writes_a_legal_version_1_dump(ipuart):
    write(
        "failed.json", alloc.tile(0) | {"placed": False, "assigned_root_spans": {}, "note": "kept"}
    )
    ran = ipuart("fit", "failed.json", "-o", "placed.json")
    assert ran.status == 0
    assert says(ran.out, "allocator ... fault")
    assert (load("placed.json").facts["verdict"], findings(load("placed.json"))) == ("placed", [])
    assert json.loads(Path("placed.json").read_bytes())["note"] == "kept"


def test_fit_writes_a_table_for_a_table(ipuart):
    write("t.80.csv", "buffer;start;end;size;gaps\nx;0;8;64;2-3@0:16\ny;2;3;64;\n")
    assert ipuart("fit", "t.80.csv", "-o", "p.80.csv", "--format", "json").json["verdict"] == "fits"
    assert (load("p.80.csv").facts["verdict"], findings(load("p.80.csv"))) == ("placed", [])


def test_fit_fails_and_writes_nothing_without_a_placement(ipuart):
    ring = [request(n, n, n, 8, conflicts=[(n + 1) % 5]) for n in range(5)]
    write("odd-ring.json", problem(ring, [[BOUNDARY, BOUNDARY + 2 * ELEMENT]]))
    ran = ipuart("fit", "odd-ring.json", "-o", "placed.json")
    assert ran.status == 1
    assert says(ran.out, "infeasible: ... search")
    assert not Path("placed.json").exists()


def test_fit_fails_on_an_illegal_placement(ipuart):
    ran = ipuart("fit", write("t.csv", "id,lower,upper,size,offset\nx,0,2,8,0\ny,1,2,8,4\n"))
    assert (ran.status, "alloc.overlap" in ran.out) == (1, True)


def test_fit_says_how_to_get_the_solver(ipuart, monkeypatch):
    monkeypatch.setitem(sys.modules, "pytest_ipuart._kinds.alloc.solve.solver", None)
    ran = ipuart("fit", write("tight.json", alloc.dense(1, spare=False)))
    assert ran.status == 1
    assert "unknown" in ran.out
    assert "`solve` extra" in ran.out


def test_a_search_that_runs_out_of_time_is_unknown(ipuart):
    ran = ipuart("fit", write("tight.json", alloc.dense(1, spare=False)), "--time-limit", "1e-9")
    assert ran.status == 1
    assert "unknown:" in ran.out


def test_ctrl_c_stops_the_solver_and_is_no_timeout(ipuart, monkeypatch):
    stopped, solve = [], cp_model.CpSolver.solve

    def interrupted(solver, model):
        """Stands for a search that would go on until it is stopped."""
        assert not solver.parameters.catch_sigint_signal
        stop = threading.Event()
        monkeypatch.setattr(solver, "stop_search", stop.set)
        signal.raise_signal(signal.SIGINT)
        stopped.append(stop.wait(30))
        return solve(solver, model)

    monkeypatch.setattr(cp_model.CpSolver, "solve", interrupted)
    ran = ipuart("fit", write("tight.json", alloc.dense(1, spare=False)))
    assert (ran.status, ran.out, stopped) == (130, "", [True])
