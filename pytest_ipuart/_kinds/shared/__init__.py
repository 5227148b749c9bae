"""Algorithms and figures that several kinds use, and that the engine has no need of."""
