"""A live session's record of which provider took each node. No runtime is imported."""

from dataclasses import replace
from typing import Any

from ..._core.findings import UNREADABLE, InputError
from ..._core.wording import excerpt
from ..._kinds.partition.explain import RECORD
from ..._kinds.partition.hiding import BASIC_OPTIMISER
from ..._kinds.partition.model import Partition
from ..._kinds.partition.providers import provider
from ..._kinds.partition.records import Node, Session
from . import counting
from .document import blank_compilation, named, session_document, to_partition

_OTHERWISE = "check its profile (enable_profiling) or its log (log_severity_level = 0)"


def read(session: Any) -> Partition:
    entries = [
        [Node(entry.ep_name, node.op_type, node.name) for node in entry.get_nodes()]
        for entry in _record_of(session)
    ]
    nodes = [node for entry in entries for node in entry]
    if not nodes:
        raise _refusal(
            "the session's record is empty, as it is for a model in the .ort format",
            f"Load the .onnx model instead, or {_OTHERWISE}.",
        )
    counts = counting.before_fusion([entry for entry in entries if entry])
    compilation = blank_compilation(None) | {
        "providers": counting.by_provider(nodes),
        "listing": "record",
        **named(nodes, lambda node: provider(node.provider).is_cpu),
        "session": session_document(Session("record", counts, optimisers=_optimisers(session))),
    }
    return replace(to_partition([compilation]), _reader="ort-session")


def _optimisers(session: Any) -> tuple[str, ...]:
    """Name the optimisers that ran before the record: the basic ones, unless the level is 0."""
    options = session.get_session_options() if hasattr(session, "get_session_options") else None
    return () if options and int(options.graph_optimization_level) == 0 else (BASIC_OPTIMISER,)


def _record_of(session: Any) -> Any:
    if not hasattr(session, "get_provider_graph_assignment_info"):
        raise _refusal(
            f"this {type(session).__name__} has no get_provider_graph_assignment_info",
            f"Pass an InferenceSession of ONNX Runtime 1.24 or later, and {RECORD}. "
            f"With an older one, {_OTHERWISE}.",
        )
    try:
        return session.get_provider_graph_assignment_info() or ()
    except Exception as error:  # the runtime's errors have no base class of their own
        raise _refusal(
            f"the session kept no record of its nodes: {excerpt(str(error), 240)}",
            f"Before you create the session, {RECORD}.",
        ) from error


def _refusal(message: str, cure: str) -> InputError:
    return InputError(UNREADABLE.finding(message, cure=cure))
