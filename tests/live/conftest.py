import sys

from ..support import ROOT

ZOO = ROOT / "examples" / "model-zoo"
sys.path.append(str(ZOO))
