"""A kind of artifact that notes which process reads it, and misbehaves as its file says."""

import os
import subprocess
import sys
from pathlib import Path

from ..support import write

_KIND = """
import os, signal, time
from dataclasses import dataclass
from pytest_ipuart.extend import Artifact, Form, Kind, Rule
from . import limits

TOO_LARGE = Rule("probe.large", "error", "it is too large", "It grew.", "Shrink it.")

@dataclass(frozen=True, repr=False)
class Probe(Artifact):
    kind = "probe"
    size: int

    def measure(self):
        return {"probe_size": self.size}

def read(source, options):
    with open(f"reads/{os.urandom(8).hex()}", "w") as note:
        note.write(f"{source.name} {os.getpid()} {os.getppid()}")
    _, size, *deed = source.text.split()
    if deed == ["exits"]:
        os._exit(7)
    if deed == ["exits-once"] and not os.path.exists("has-exited"):
        open("has-exited", "w").close()
        os._exit(7)
    if deed == ["exits-in-its-answer"]:
        from multiprocessing.connection import Connection
        Connection._send_bytes = lambda pipe, _: [pipe._send(b"\\0\\1\\0\\0cut"), os._exit(7)]
    if deed == ["quits"]:
        raise SystemExit(0)
    if deed == ["is-killed"]:
        os.kill(os.getpid(), signal.SIGKILL)
    if deed == ["raises"]:
        raise ZeroDivisionError("a bug in the kind")
    if deed == ["waits-for-another"]:
        deadline = time.monotonic() + 60
        while len(os.listdir("reads")) == 1 and time.monotonic() < deadline:
            time.sleep(0.01)
    if deed == ["hangs"]:
        time.sleep(600)
    return Probe(int(size))

KIND = Kind(
    name="probe",
    fixture="ipu_probe",
    facts=("probe_size",),
    rules=(TOO_LARGE,),
    recognise=lambda source: source.head.startswith("probe "),
    read=read,
    check=lambda probe, _: [TOO_LARGE.finding("too large")] * (probe.size > limits.MOST),
    canonical=lambda probe: Form(probe.facts, {}),
)
"""
SPAWNING = "import multiprocessing\nmultiprocessing.set_start_method('spawn', force=True)\n"


def install(monkeypatch):
    write("site/probe_kind/__init__.py", _KIND)
    write("site/probe_kind/limits.py", "MOST = 1000\n")
    write("site/probe-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: probe\nVersion: 1\n")
    entry = "[pytest_ipuart.kinds]\nprobe = probe_kind:KIND\n"
    write("site/probe-1.dist-info/entry_points.txt", entry)
    Path("reads").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(Path("site").resolve()), prepend=os.pathsep)


def build(number, **contents):
    for position in range(number):
        name = f"p{position:03}"
        write(f"build/{name}", f"probe {contents.get(name, position)}")


def reads():
    """Since the last call: each file's name, with the process that read it and its parent."""
    notes = [note for note in Path("reads").iterdir() if note.stat().st_size]
    found = [note.read_text("utf-8").split() for note in notes]
    for note in notes:
        note.unlink()
    return sorted((name, int(process), int(parent)) for name, process, parent in found)


def names_read():
    return [name for name, *_ in reads()]


def start(program, *arguments):
    module = {"ipuart": "pytest_ipuart", "pytest": "pytest"}[program]
    return subprocess.Popen(
        [sys.executable, "-m", module, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        start_new_session=os.name == "posix",
    )


def run(program, *arguments):
    """The exit status, and all that it printed."""
    with start(program, *arguments) as process:
        output, _ = process.communicate()
    return process.returncode, output
