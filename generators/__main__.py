"""Write the build that `make demo` checks: python -m generators examples/build."""

import argparse
from pathlib import Path

from . import builds

parser = argparse.ArgumentParser(prog="python -m generators", description=__doc__)
parser.add_argument("folder", type=Path)
folder = parser.parse_args().folder
# A dump's name changes with its content, so the last build's would be left beside the new.
for stale in folder.glob("tiles/tile-*.json"):
    stale.unlink()
builds.example(folder)
