"""``vitisai_ep_report.json``, as one compilation."""

from collections import Counter

from ..._core import schema
from ..._core.format import Format, Options
from ..._core.source import Source
from ..._kinds.partition.model import Partition
from ..._kinds.partition.records import CPU_DEVICES, Node
from .document import blank_compilation, named, note_subgraphs, to_partition

SCHEMA_FILE = schema.SCHEMAS / "partition-report.schema.json"


def recognise(source: Source) -> bool:
    if source.has_json_key("deviceStat", "nodeStat"):
        return True
    return source.has_json_key("stat") and source.mentions('"deviceStat"')


def read(source: Source, options: Options) -> Partition:
    document = source.json(SCHEMA_FILE)
    report = document.get("stat", document)
    devices = Counter[str]()
    for entry in report["deviceStat"]:
        if entry["name"] != "all":
            devices[entry["name"]] += int(entry.get("nodeNum", 0))
    nodes = (
        Node(node["device"], node["opType"], next(iter(node.get("output", ())), ""))
        for node in report.get("nodeStat", ())
    )
    result = blank_compilation(None) | {
        "devices": {device: number for device, number in devices.items() if number} or None,
        "listing": "report" if report.get("nodeStat") else None,
        **named(nodes, lambda node: node.provider in CPU_DEVICES),
    }
    totals = [int(e.get("nodeNum", 0)) for e in report["deviceStat"] if e["name"] == "all"]
    if totals and totals[0] > devices.total():
        text = f"deviceStat has {totals[0]} nodes in all, but only {devices.total()} on a device"
        result["unrecognized"] = [{"text": text, "line": None}]
    note_subgraphs(
        result, {s["device"]: int(s.get("count", 0)) for s in report.get("subgraphStat", ())}
    )
    return to_partition([result])


FORMAT = Format(name="vitis-report", kind="partition", recognise=recognise, read=read)
