import json
from pathlib import Path
from types import SimpleNamespace

from pytest_ipuart import alloc_from_buffers, from_dict, load, partition_from_session


def test_file(ipu_snapshot):
    assert load(Path(__file__).parent / "build/full/allreduce.xml") == ipu_snapshot


def test_buffers(ipu_snapshot):
    buffers = [("x", 0, 3, 64, 0), ("y", 2, 5, 32, 64)]
    assert alloc_from_buffers(buffers, capacity=128) == ipu_snapshot


def test_session(ipu_snapshot):
    def entry(provider, kind):
        node = SimpleNamespace(name=f"/{kind}", domain="", op_type=kind)
        return SimpleNamespace(ep_name=provider, get_nodes=lambda: [node])

    record = [entry("CUDAExecutionProvider", "Conv"), entry("CPUExecutionProvider", "Det")]
    session = SimpleNamespace(get_provider_graph_assignment_info=lambda: record)
    assert partition_from_session(session) == ipu_snapshot


def test_document(ipu_snapshot):
    text = (Path(__file__).parent / "build/full/documents/patch.json").read_text(encoding="utf-8")
    assert from_dict(json.loads(text)) == ipu_snapshot
