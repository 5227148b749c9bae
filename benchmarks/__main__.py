"""Run the benchmarks. The exit status is 1 if one misses its limit. Needs Linux or macOS."""

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from . import chip, documents, drift, history, hlo, kinds, npu, timing

PARTS = {
    "chip": chip.whole_chip,
    "start-up": chip.start_up,
    "rewriting": chip.rewriting,
    "scaling": chip.scaling,
    "allocations": kinds.allocations,
    "plans": kinds.plans,
    "npu": npu.npu,
    "solver": kinds.solver,
    "tables": kinds.tables,
    "schedules": kinds.schedules,
    "execution-plans": kinds.execution_plans,
    "hlo": hlo.modules,
    "logs": kinds.logs,
    "documents": documents.documents,
    "drift": drift.drift,
    "history": history.log,
}


def run_part(name, rounds):
    with tempfile.TemporaryDirectory() as folder:
        return list(PARTS[name](Path(folder), rounds))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown part: {', '.join(sorted(unknown))}")
    timing.set_up_as_in_ci()
    results = []
    for name in arguments.parts or PARTS:
        # A child's peak memory starts at its parent's, so each part gets a fresh parent.
        with ProcessPoolExecutor(1) as pool:
            results += pool.submit(run_part, name, arguments.rounds).result()
    sys.exit(not all(results))
