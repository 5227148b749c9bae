"""The one path from bytes to an outcome, which every front end takes.

plan -> load -> evaluate -> policy and compare -> outcome, all driven by ``run``.
"""
