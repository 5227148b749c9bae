"""Evaluating in other processes."""

import multiprocessing
import os
import re
import signal
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from generators import alloc, builds
from pytest_ipuart._run import pool

from ..support import report_data, stored, write
from . import probe

PYTEST = ("pytest", "--ipu-artifacts=build", "--ipu-no-cache", "-q")
on_posix = pytest.mark.skipif(os.name != "posix", reason="sends signals")
each_start_method = pytest.mark.parametrize("start_method", ["default", "spawn"], indirect=True)


@pytest.fixture
def start_method(request, monkeypatch):
    probe.install(monkeypatch)
    if getattr(request, "param", None) == "spawn":
        write("site/sitecustomize.py", probe.SPAWNING)


@pytest.fixture
def builds_of_every_sort(ipuart):
    builds.example(Path("build"))
    ipuart("accept", "build")
    builds.example(Path("drifted"), "drifted")
    builds.example(Path("faulty"), "faulty")
    write("faulty/tiles/over-code", alloc.problem([], [[0x60000, 0x70000]], tile=2))
    write("faulty/tiles/tile-1-0000000000000000.json", "{")
    write("faulty/notes.txt", "no artifact")


@pytest.mark.parametrize(
    "command",
    [
        "check faulty -v",
        "check faulty/tiles/patch-calls.json",
        "diff golden faulty -v",
        "diff drifted faulty --format json",
        "facts faulty golden",
        "accept drifted --only alloc.moved",
    ],
)
def test_a_command_says_the_same_with_more_processes(builds_of_every_sort, command):
    arguments = ["ipuart", *command.split(), "--no-cache"]
    alone, shared = (probe.run(*arguments, f"--jobs={jobs}") for jobs in (1, 3))
    assert (alone[0], "Traceback" in alone[1]) == (1, False)
    assert shared == alone


def test_what_is_written_is_the_same_with_more_processes(ipuart, builds_of_every_sort):
    for jobs in (1, 3):
        ipuart("report", "faulty", "-o", f"{jobs}.html", "--no-cache", "--jobs", jobs)
        ipuart("accept", "drifted", "--golden", f"golden{jobs}", "--no-cache", "--jobs", jobs)
    assert report_data("1.html") == report_data("3.html")
    assert stored("golden1") == stored("golden3") != {}


@each_start_method
@pytest.mark.parametrize("selection", [[], ["-k", "golden or patch"]], ids=["all", "some"])
def test_pytest_says_the_same_in_the_same_order(builds_of_every_sort, start_method, selection):
    def output(jobs):
        arguments = ["--ipu-artifacts=faulty", "--ipu-no-cache", f"--ipu-jobs={jobs}", "-v"]
        status, text = probe.run("pytest", *arguments, *selection)
        return status, re.sub(r"=* in \d.*", "", text).splitlines()[:-1]

    alone = output(1)
    assert any("patch.data" in line for line in alone[1])
    assert output(3) == alone


@each_start_method
def test_each_file_is_read_once_and_by_a_worker(start_method):
    probe.build(40, p000="0 waits-for-another")  # or one worker could take every job
    with probe.start(*PYTEST, "--ipu-jobs=2", "--snapshot-update") as process:
        assert "80 passed" in process.communicate()[0]
    found = probe.reads()
    assert [name for name, *_ in found] == sorted(os.listdir("build"))
    assert {parent for *_, parent in found} == {process.pid}
    assert len({reader for _, reader, _ in found}) == 2


def test_what_is_skipped_is_not_read(start_method):
    probe.build(300, p002=5000)
    assert probe.run(*PYTEST, "--ipu-jobs=2", "-k", "check and (p010 or p200)")[0] == 0
    assert probe.names_read() == ["p010", "p200"]
    assert probe.run(*PYTEST, "--ipu-jobs=2", "--collect-only")[0] == 0
    assert probe.names_read() == []
    assert "1 failed, 2 passed" in probe.run(*PYTEST, "--ipu-jobs=2", "-x", "-k", "check")[1]
    assert len(probe.names_read()) <= 12


def test_an_update_that_stops_early_writes_nothing_ahead(start_method):
    probe.build(30, p002=5000)
    assert probe.run(*PYTEST, "--ipu-jobs=2", "-x", "--snapshot-update")[0] == 1
    assert sorted(stored()) == ["p000.golden", "p001.golden"]


def test_items_in_any_order_share_one_read(start_method):
    probe.build(20)
    write(
        "conftest.py",
        "def pytest_collection_modifyitems(items):\n"
        "    items.sort(key=lambda item: (item.name, item.nodeid[::-1]), reverse=True)",
    )
    assert "40 passed" in probe.run(*PYTEST, "--ipu-jobs=2", "--snapshot-update")[1]
    assert probe.names_read() == sorted(os.listdir("build"))


def test_under_xdist_there_is_no_second_pool(start_method):
    probe.build(20)
    with probe.start(*PYTEST, "--ipu-jobs=4", "-n2", "-k", "check") as process:
        assert "20 passed" in process.communicate()[0]
    assert {parent for *_, parent in probe.reads()} == {process.pid}


@each_start_method
def test_a_worker_that_dies_fails_its_artifact_alone(start_method):
    probe.build(60)
    assert probe.run("ipuart", "accept", "build")[0] == 0
    probe.build(60, p007="1 exits", p040="1 exits")
    death = "error input.unreadable: the process that was reading it ended with status 7"
    status, output = probe.run(*PYTEST, "--ipu-jobs=2", "--reruns=1")
    assert (status, "4 failed, 116 passed" in output) == (1, True)
    assert re.findall(rf"^build/(\w+): {death}", output, re.MULTILINE) == ["p007", "p040"]
    for command in ("check build", "diff golden build", "accept build", "facts build"):
        status, output = probe.run("ipuart", *command.split(), "--jobs=2")
        assert (status, "p007" in output, "p040" in output) == (1, True, True), command
        assert "ended with status 7" in output
    assert len(stored()) == 60


def test_an_artifact_is_tried_alone_before_a_death_is_blamed_on_it(start_method):
    probe.build(4, p001="1 exits-once")
    status, output = probe.run(*PYTEST, "--ipu-jobs=2", "--snapshot-update")
    assert (status, "8 passed" in output, len(stored())) == (0, True, 4)


@on_posix
def test_a_worker_that_dies_in_the_middle_of_its_answer_hangs_nothing(start_method):
    probe.build(6, p002="1 exits-in-its-answer")
    status, output = probe.run("ipuart", "check", "build", "--jobs=2", "--no-cache")
    assert (status, re.findall(r"build/(\w+): error", output)) == (1, ["p002"])


def test_a_table_fails_if_a_neighbour_that_it_needs_was_lost(start_method):
    builds.chip(Path("build"), 3, 20)
    write(
        "site/sitecustomize.py",
        "import os\nfrom pytest_ipuart._reading import evaluate\nreal = evaluate.evaluate\n"
        "evaluate.evaluate = lambda a, *r: os._exit(7) if 'tile-1' in a.name else real(a, *r)",
    )
    for command in (
        ("ipuart", "check", "build/patch-calls.json", "--jobs=2"),
        (*PYTEST, "--ipu-jobs=2", "-k", "patch and check"),
    ):
        status, output = probe.run(*command)
        assert (status, "was not checked against tile-1-" in output) == (1, True)


@on_posix
def test_a_time_out_fails_only_the_artifact_that_hangs(start_method):
    probe.build(12, p000="1 hangs")
    write(
        "conftest.py",
        "import pytest, signal\n"
        "signal.signal(signal.SIGALRM, lambda *_: pytest.fail('too slow'))\n"
        "def pytest_collection_finish(): signal.alarm(2)",
    )
    assert "1 failed, 11 passed" in probe.run(*PYTEST, "--ipu-jobs=2", "-k", "check")[1]


@on_posix
def test_a_signal_that_ends_a_worker_is_named(start_method):
    probe.build(4, p001="1 is-killed")
    status, output = probe.run("ipuart", "check", "build", "--jobs=2")
    assert (status, "build/p001: error" in output, "by signal 9" in output) == (1, True, True)


@pytest.mark.parametrize(("jobs", "status"), [(1, 2), (2, 1)])
def test_a_kind_that_quits_is_no_pass(start_method, jobs, status):
    probe.build(4, p001="1 quits")
    assert probe.run("ipuart", "check", "build", f"--jobs={jobs}")[0] == status


def test_a_bug_in_a_kind_keeps_its_traceback(start_method):
    probe.build(6, p003="1 raises")
    status, output = probe.run(*PYTEST, "--ipu-jobs=2", "-k", "check")
    assert (status, "1 failed, 5 passed" in output) == (1, True)
    assert 'raise ZeroDivisionError("a bug in the kind")' in output


def is_alive(process):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(process)], capture_output=True).stdout
    return state.strip()[:1] not in (b"", b"Z")


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


@on_posix
@each_start_method
@pytest.mark.parametrize(
    ("command", "ending", "status"),
    [
        (("ipuart", "check", "build", "--jobs=2"), "SIGINT", 130),
        ((*PYTEST, "--ipu-jobs=2"), "SIGINT", 2),
        (("ipuart", "check", "build", "--jobs=2"), "SIGKILL", -9),
    ],
)
def test_no_process_is_left_behind(start_method, command, ending, status):
    probe.build(6, p000="1 hangs", p001="1 hangs")
    readers = set()
    with probe.start(*command) as process:
        wait_until(lambda: readers.update(each[1] for each in probe.reads()) or len(readers) == 2)
        # A terminal sends Ctrl-C to the whole group.
        (os.killpg if ending == "SIGINT" else os.kill)(process.pid, signal.Signals[ending])
        output, _ = process.communicate()
    assert (process.returncode, "Traceback" in output) == (status, False)
    wait_until(lambda: not any(map(is_alive, readers)))


def process_of(_job):
    return os.getpid()


def processes_used(sizes, processes=None):
    return set(pool.in_order(process_of, sizes, sizes, pool.workers_for(sizes, processes), None))


def test_only_a_large_build_is_shared(monkeypatch):
    monkeypatch.setattr(pool, "cores", lambda: 2)
    assert processes_used([2**20] * 3 + [2**20 - 1]) == {os.getpid()}
    assert processes_used([2**30]) == {os.getpid()}
    assert os.getpid() not in processes_used([2**20] * 4)
    assert pool.workers_for([2**20] * 4, None) == 2


def test_the_work_is_done_here_if_no_worker_starts(monkeypatch):
    def refuse(*_):
        raise BlockingIOError("no more processes")

    with monkeypatch.context() as patch:
        patch.setattr(multiprocessing.process.BaseProcess, "start", refuse)
        assert processes_used([1] * 4, 2) == {os.getpid()}
    monkeypatch.setattr(pool, "_start_method", lambda: "spawn")
    monkeypatch.setattr(sys, "path", [])  # so that a worker can import nothing of ours
    assert processes_used([1] * 4, 2) == {os.getpid()}


def noted(job):
    Path(f"{job}.done").touch()
    return job


def test_workers_stay_only_a_little_ahead():
    results = pool.in_order(noted, range(2000), [1] * 2000, 2, None)
    assert list(islice(results, 1000)) == list(range(1000))
    results.close()
    assert 1000 <= len(list(Path().glob("*.done"))) <= 1200
    assert not multiprocessing.active_children()


@given(st.lists(st.sampled_from([0, 1, 2**21, 2**23]), max_size=600), st.integers(0, 8))
def test_chunks_hold_each_job_once_and_in_order(sizes, workers):
    chunks = list(pool._chunks(sizes, workers))
    assert [position for chunk in chunks for position in chunk] == list(range(len(sizes)))
    assert all(len(chunk) == 1 or sum(sizes[n] for n in chunk) <= 2**22 for chunk in chunks)


@pytest.mark.parametrize("jobs", ["0", "-1", "many", ""])
def test_a_wrong_number_of_processes_is_a_usage_error(pytester, jobs):
    write("build/t.csv", alloc.table(2))
    result = pytester.runpytest("--ipu-artifacts=build", f"--ipu-jobs={jobs}")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*--ipu-jobs takes a positive integer*"])
