import sys

from ..support import ROOT

ZOO = ROOT / "examples" / "model-zoo"
JAX_STEP = ROOT / "examples" / "jax-step"
sys.path += [str(ZOO), str(JAX_STEP)]
