"""Stand-ins for ONNX Runtime's sessions, and the verdict on an expectation."""

import warnings
from types import SimpleNamespace

from pytest_ipuart import ArtifactWarning, assert_partition

from ..support import artifact


def stand_in(entries):
    """Each entry is a provider and its nodes, as (type, name). None is a record turned off."""

    def entry(provider, nodes):
        made = [SimpleNamespace(name=name, domain="", op_type=kind) for kind, name in nodes]
        return SimpleNamespace(ep_name=provider, get_nodes=lambda: made)

    def record():
        if entries is None:
            raise RuntimeError("[ONNXRuntimeError] : 1 : FAIL : a configuration entry must be set")
        return [entry(*each) for each in entries]

    return SimpleNamespace(get_provider_graph_assignment_info=record)


def complaint(content, **expectation):
    """All that assert_partition says, or nothing if it passes."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ArtifactWarning)
        try:
            assert_partition(artifact(content), **expectation)
        except AssertionError as error:
            return str(error)
    return ""


def verdict(content, **expectation):
    said = [
        line for line in complaint(content, **expectation).split("\n") if "expect.failed" in line
    ]
    if not said:
        return "holds"
    doubts = ("cannot be answered", "is unknown", "does not prove")
    return "unanswered" if any(words in said[0] for words in doubts) else "fails"
