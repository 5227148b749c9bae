"""ONNX Runtime's profile, as one compilation: the nodes that ran, and the CPU's time."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..._core import jsontext, schema
from ..._core.format import Format, Naming, Options
from ..._core.source import Source
from ..._kinds.partition.model import Partition
from ..._kinds.partition.operators import BRANCHING
from ..._kinds.partition.providers import provider
from ..._kinds.partition.records import Node, Session
from . import counting
from .document import blank_compilation, named, session_document, to_partition

SCHEMA_FILE = schema.SCHEMAS / "partition-profile.schema.json"
_KERNEL = "_kernel_time"
# The loading comes first, so it tells a profile that is cut short.
_OPENING_EVENT = re.compile(
    r'"name"\s*+:\s*+"(?:session_initialization|model_loading_(?:uri|array))"'
)
_DEFAULT_PREFIX = "onnxruntime_profile"
_TIME_IN_NAME = re.compile(
    r"(?P<prefix>.+?)_++\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d(?P<milliseconds>_\d{3})?(?P<suffix>\.json(?:\.gz)?)"
)


class _Span(NamedTuple):
    start: float
    duration: float


class _Kernel(NamedTuple):
    """One execution of a node."""

    node: Node
    node_index: str
    span: _Span


def recognise(source: Source) -> bool:
    is_list = jsontext.is_list_of_objects(source.head)
    return is_list and any(map(_OPENING_EVENT.search, source.stretches()))


def read(source: Source, options: Options) -> Partition:
    kernels, runs = [], []
    for event in source.json(SCHEMA_FILE):
        if event.get("cat") == "Node" and event["name"].endswith(_KERNEL):
            args = event["args"]
            node = Node(args["provider"], args["op_name"], event["name"].removesuffix(_KERNEL))
            kernels.append(_Kernel(node, str(args["node_index"]), _Span(event["ts"], event["dur"])))
        elif event.get("name") == "model_run":
            runs.append(_Span(event["ts"], event["dur"]))
    compilation, session = blank_compilation(None), Session("profile")
    if nodes := [node for node, _ in dict.fromkeys((k.node, k.node_index) for k in kernels)]:
        placed = counting.by_provider(nodes)
        compilation |= {
            "providers": placed,
            "listing": "profile",
            **named(nodes, counting.is_plain_on_cpu),
        }
        session = session._replace(
            counts=counting.after_fusion(placed, nodes, is_whole=True),
            has_branches=any(node.type in BRANCHING for node in nodes),
            cpu_time_share=_cpu_time_share(kernels, runs),
        )
    return to_partition([compilation | {"session": session_document(session)}])


def _cpu_time_share(kernels: Sequence[_Kernel], runs: Sequence[_Span]) -> float | None:
    """Return the share of the runs' time that CPU nodes took, without the first run, a warm-up.

    The whole is the runs' own time, as a GPU's events time only the dispatch.
    """
    warm = sorted(runs)[1:]
    if not (whole := sum(run.duration for run in warm)):
        return None
    # A branching node's time holds that of its body, whose nodes have events of their own.
    on_the_cpu = (
        span.duration
        for node, _, span in kernels
        if provider(node.provider).is_cpu and node.type not in BRANCHING
        if span.start >= warm[0].start
    )
    return sum(on_the_cpu) / whole


def _lasting(name: str) -> str:
    """Take the time out of a profile's name.

    Other programs put times into names too, so it needs milliseconds or the word "profile".
    """
    found = _TIME_IN_NAME.fullmatch(name)
    if found and (found["milliseconds"] or "profile" in found["prefix"].lower()):
        return found["prefix"] + found["suffix"]
    return name


def _example(name: str) -> str:
    """Put a time back into the default name. Any other name may never have had one."""
    stem, dot, suffix = name.partition(".")
    is_default = stem == _DEFAULT_PREFIX and suffix in ("json", "json.gz")
    return f"{stem}__0000-00-00_00-00-00{dot}{suffix}" if is_default else name


def _is_telling(name: str) -> bool:
    return name.startswith(f"{_DEFAULT_PREFIX}_") and _lasting(name) != name


FORMAT = Format(
    name="ort-profile",
    kind="partition",
    recognise=recognise,
    read=read,
    naming=Naming(lasting=_lasting, example=_example, is_telling=_is_telling),
)
