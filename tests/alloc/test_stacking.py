"""The quick search for buffer tables."""

import os
import signal
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import alloc
from pytest_ipuart import Buffer, alloc_from_buffers, load
from pytest_ipuart._kinds.alloc import legality
from pytest_ipuart._kinds.alloc.records import placed_at
from pytest_ipuart._kinds.alloc.solve import stacking
from pytest_ipuart._kinds.alloc.solve.domains import pose

from ..support import findings, says, write

SOLVE = "pytest_ipuart._kinds.alloc.solve"
NAME = f"t.{alloc.JIGSAW_BYTES}.csv"
# No step has more than 4 bytes alive, and yet they need 5.
NEEDS_FIVE = (
    "id,lower,upper,size\na,0,1,2\nb,0,2,2\nc,1,3,1\nd,1,4,1\ne,2,3,1\nf,2,4,1\ng,3,5,2\nh,4,5,2\n"
)


def stacked(buffers, capacity):
    table = alloc_from_buffers(buffers, capacity=capacity)
    spans = stacking.stack(pose(table.memory, table.requests, ()), time.monotonic() + 30)
    return spans and list(legality.faults(table.memories, placed_at(table.requests, spans), ()))


def test_it_places_a_table_with_no_byte_to_spare_and_needs_no_other_solver(ipuart, monkeypatch):
    write(NAME, alloc.jigsaw(100))
    assert "unknown" in ipuart("fit", NAME, "--time-limit", "0").out
    monkeypatch.setitem(sys.modules, f"{SOLVE}.solver", None)
    assert ipuart("fit", NAME, "--time-limit", "600", "-o", f"placed-{NAME}").status == 0
    placed = load(f"placed-{NAME}")
    assert (placed.facts["verdict"], findings(placed)) == ("placed", [])
    assert placed.facts["headroom_bytes"] == 0


small = st.integers(0, 5)


@given(st.lists(st.tuples(small, small, small, st.sampled_from([1, 2, 3, 4])), max_size=6))
def test_with_room_for_all_its_answer_is_legal_whatever_the_alignments(shapes):
    buffers = [Buffer("first", 0, 0, 1)] + [
        Buffer(str(n), first, first + length, size, alignment=alignment)
        for n, (first, length, size, alignment) in enumerate(shapes)
    ]
    assert stacked(buffers, 12 * len(buffers)) == []


def test_it_is_tried_up_to_its_limits(monkeypatch):
    two = [Buffer("a", 0, 0, 3, alignment=4), Buffer("b", 0, 0, 3)]
    assert (stacked(two, 8), stacked(two, 7)) == ([], None)
    assert (stacked(two, 2**62 // 3), stacked(two, 2**62 // 3 + 1)) == ([], None)
    nested = [Buffer(str(n), n, 9 - n, 1) for n in range(3)]  # in 5, 3 and 1 stretches
    for most, answer in ((9, []), (8, None)):
        monkeypatch.setattr(stacking, "_MOST_CELLS", most)
        assert stacked(nested, 99) == answer


def test_its_answer_is_not_trusted_and_its_failure_proves_nothing(ipuart, monkeypatch):
    write("t.4.csv", NEEDS_FIVE)
    assert says(ipuart("fit", "t.4.csv").out, "infeasible: ... search")
    monkeypatch.setitem(sys.modules, f"{SOLVE}.solver", None)
    assert "unknown" in ipuart("fit", "t.4.csv").out
    monkeypatch.setattr(stacking, "stack", lambda p, _: [(0, r.size) for r in p.requests])
    assert "unknown" in ipuart("fit", "t.4.csv").out


def test_fit_names_what_is_not_installed(ipuart, monkeypatch):
    write(NAME, alloc.jigsaw(100))
    monkeypatch.setitem(sys.modules, f"{SOLVE}.stacking", None)
    assert ipuart("fit", NAME, "--time-limit", "1e-9").out.endswith("pip install omnimalloc\n")
    monkeypatch.setitem(sys.modules, f"{SOLVE}.solver", None)
    assert ipuart("fit", NAME).out.endswith("pip install omnimalloc ortools\n")


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_ends_the_command_quietly_in_the_middle_of_a_search():
    write(NAME, alloc.jigsaw(700))
    program = (
        f"from {SOLVE} import stacking\n"
        "wait = stacking.interruptibly\n"
        "stacking.interruptibly = lambda go: wait(lambda: print(flush=True) or go())\n"
        "from pytest_ipuart._cli.main import as_process\nas_process()"
    )
    command = [sys.executable, "-c", program, "fit", NAME, "--time-limit", "9999"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"\n"
        process.send_signal(signal.SIGINT)
        assert (process.communicate(), process.returncode) == ((b"", b""), 130)
