"""Running and measuring a process."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

_CHECKOUT = Path(__file__).parents[1]
_INSTALLED = _CHECKOUT / ".venv-bench"
PYTHON, IPUART = (str(_INSTALLED / "bin" / name) for name in ("python", "ipuart"))
PYTEST = [PYTHON, "-m", "pytest", "-q"]
BARE_PYTEST = [*PYTEST, "-p", "no:ipuart"]
_AS_IN_CI = {"PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": ""}


def set_up_as_in_ci():
    """Install a wheel of the checkout, and keep to two cores.

    A fresh CI job has the bytecode that pip compiled, and none that pytest wrote.
    """
    pip = [PYTHON, "-m", "pip", "install", "--quiet", f"{_CHECKOUT}[solve]"]
    for command in ([sys.executable, "-m", "venv", _INSTALLED], pip):
        subprocess.run(command, env=os.environ | _AS_IN_CI, check=True)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


class Command(NamedTuple):
    arguments: list[str]
    status: int = 0
    """A run that ends otherwise has measured something else."""
    is_cached: bool = False
    """Whether it may find what earlier commands left in the cache."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


class Costs(NamedTuple):
    """Those of one command, a round each."""

    rounds: list[Cost]

    @property
    def seconds(self):
        return statistics.median(cost.seconds for cost in self.rounds)

    @property
    def megabytes(self):
        return statistics.median(cost.megabytes for cost in self.rounds)

    def against(self, base, measure="seconds"):
        """Round by round: if the machine's speed changes, two medians may be of two speeds."""
        pairs = zip(self.rounds, base.rounds, strict=True)
        return statistics.median(
            getattr(own, measure) / getattr(its, measure) for own, its in pairs
        )


def _start(command, folder, output, **options):
    environment = os.environ | _AS_IN_CI
    return subprocess.Popen(
        command.arguments, cwd=folder, env=environment, stdout=output, stderr=output, **options
    )


def _prepare(command, folder):
    if not command.is_cached:
        shutil.rmtree(folder / ".ipuart_cache", ignore_errors=True)


def megabytes_in_all(command, folder):
    """The peak of all its processes together. Memory that they share counts for each."""
    _prepare(command, folder)
    process, peak = _start(command, folder, subprocess.DEVNULL, start_new_session=True), 0
    while process.poll() is None:
        listing = subprocess.check_output(["ps", "-A", "-o", "pgid=", "-o", "rss="], text=True)
        rows = (map(int, line.split()) for line in listing.splitlines())
        peak = max(peak, sum(size for group, size in rows if group == process.pid))
    return peak / 2**10


def run(command, folder):
    """The memory is that of its largest process."""
    _prepare(command, folder)
    started = time.perf_counter()
    with open(folder / "output.bin", "wb") as output:
        _, status, usage = os.wait4(_start(command, folder, output).pid, 0)
    seconds = time.perf_counter() - started
    if os.waitstatus_to_exitcode(status) != command.status:
        tail = (folder / "output.bin").read_bytes()[-2000:].decode(errors="replace")
        raise SystemExit(f"{' '.join(command.arguments)} ended unexpectedly:\n{tail}")
    (folder / "output.bin").unlink()
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(seconds, megabytes, usage.ru_utime + usage.ru_stime)


def side_by_side(commands, folder, rounds):
    """The commands take turns, so that noise hits all alike."""
    costs = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            costs[name].append(run(command, folder))
    return {name: Costs(runs) for name, runs in costs.items()}


def row(what, value, limit=None, unit="x", detail=""):
    """Print one result, and return whether it meets its limit."""
    is_met = limit is None or value <= limit
    target = "" if limit is None else f"at most {limit}{unit}: {'met' if is_met else 'MISSED'}"
    print(f"{what:58} {f'{value:,.2f}{unit}':>11}  {target:24} {detail}", flush=True)
    return is_met
