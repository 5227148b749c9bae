"""Write a made-up build: python -m generators WHAT FOLDER."""

import argparse
from functools import partial
from pathlib import Path

from . import builds, history, hlo, merge

BUILDS = {
    **{
        variant: partial(builds.example, variant=variant)
        for variant in ("good", "drifted", "faulty")
    },
    "failed-tiles": builds.failed_tiles,
    "providers": builds.providers,
    "jax-dump": builds.jax_dump,
    "jax-dump-changed": partial(builds.jax_dump, checkpoint=False, donated=False),
    "sharded-step": hlo.write_sharded_step,
    "sharded-step-changed": partial(hlo.write_sharded_step, wrong_constraint=True),
    "vela-models": builds.vela_models,
    "merge": merge.conflicted,
    "history": history.eight_tiles,
    "legacy": builds.legacy,
    "legacy-next": partial(builds.legacy, overlapping=(5, 6)),
    "legacy-mended": partial(builds.legacy, overlapping=(5,)),
    "hanging-ring": builds.hanging_ring,
    "plans": builds.execution_plans,
    "plans-faulty": partial(builds.execution_plans, faulty=True),
    "chip": builds.chip,
    "small-chip": builds.small_chip,
    "small-chip-changed": partial(builds.small_chip, shrunk=True, ending_early=(17, 900)),
}

parser = argparse.ArgumentParser(prog="python -m generators", description=__doc__)
parser.add_argument("what", choices=BUILDS)
parser.add_argument("folder", type=Path)
arguments = parser.parse_args()
# A dump's name changes with its content, so the last build's would be left beside the new.
for stale in arguments.folder.glob(f"**/tile-*-{'[0-9a-f]' * 16}.json"):
    stale.unlink()
BUILDS[arguments.what](arguments.folder)
