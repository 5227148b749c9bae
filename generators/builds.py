"""Whole builds."""

import hashlib
import json

from . import alloc, collective, partition, patch, plans, tflite, xla


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
        return path
    text = content if isinstance(content, str) else json.dumps(content, separators=(",", ":"))
    path.write_text(text, encoding="utf-8", newline="\n")
    return path


def write_tile(folder, dump, indent=None):
    """Under a name with a content hash, as the producer does."""
    text = json.dumps(dump, indent=indent, separators=(",", ": " if indent else ":")) + "\n"
    digest = hashlib.sha256(text.encode()).hexdigest()[:16]
    return write(folder / f"tile-{dump['tile']}-{digest}.json", text)


def shrink_largest_value(dump, by=64):
    """A legal change: one short-lived request gets smaller."""
    entry = next(each for each in dump["requests"] if each["lifetime"]["last"] != alloc.FOR_EVER)
    entry["bytes"] -= by
    dump["assigned_root_spans"][str(entry["assignments"][0][0])][1] -= by


def insert_step(dump, before):
    for entry in dump["requests"]:
        for end in ("first", "last"):
            if before <= entry["lifetime"][end] < alloc.FOR_EVER:
                entry["lifetime"][end] += 1


def free_too_early(dump):
    """A fault: a value lives on while a later one has its memory."""
    spans = dump["assigned_root_spans"]
    start = {id(each): spans[str(each["assignments"][0][0])][0] for each in dump["requests"]}
    early, late = min(
        (
            (one, other)
            for one in dump["requests"]
            for other in dump["requests"]
            if start[id(one)] == start[id(other)]
            and one["lifetime"]["last"] < other["lifetime"]["first"]
        ),
        key=lambda pair: (
            pair[1]["lifetime"]["first"] - pair[0]["lifetime"]["last"],
            -min(e["bytes"] for e in pair),
        ),
    )
    early["lifetime"]["last"] = late["lifetime"]["first"]


def end_early(dump, by=3):
    """Legal, as far as the file tells: one value is taken for dead some steps too soon."""
    lives = [each["lifetime"] for each in dump["requests"]]
    next(life for life in lives if by < life["last"] - life["first"] < 99)["last"] -= by


def shrink_lasting_value(dump, by=64):
    """A legal change that lowers the peak: one request that lives for ever gets smaller."""
    lasting = [each for each in dump["requests"] if each["lifetime"]["last"] == alloc.FOR_EVER]
    entry = max(lasting, key=lambda each: (len(each["assignments"]) == 1, each["bytes"]))
    entry["bytes"] -= by
    for root, _ in entry["assignments"]:
        dump["assigned_root_spans"][str(root)][1] -= by


def small_chip(folder, tiles=1472, *, shrunk=False, ending_early=()):
    """A whole chip with few requests, for trying a review."""
    for number in range(tiles):
        dump = alloc.tile(number, 30)
        if shrunk:
            shrink_lasting_value(dump)
        if number in ending_early:
            end_early(dump)
        write_tile(folder, dump)


def chip(folder, tiles=1472, requests=232, *, drifted=False):
    for number in range(tiles):
        dump = alloc.tile(number, requests)
        if drifted:
            shrink_largest_value(dump)
            insert_step(dump, 100)
        write_tile(folder, dump)
    write(folder / "patch-calls.json", patch.table(min(tiles, 1472)))


def example(folder, variant="good"):
    """The example build. "drifted" is legal but different; "faulty" has a fault of each kind."""
    tiles = [alloc.tile(number, 40) for number in range(4)]
    calls = patch.table(tiles=4, phases=6, share=0.9)
    log = partition.classifier()
    schedule = collective.allpairs_allreduce(4)
    if variant == "drifted":
        shrink_largest_value(tiles[1], 512)
        insert_step(tiles[2], 20)
        for call in calls["calls"]:
            call["words"] += 6 * (call["phase"] == 10) * (1 + call["tile"] % 2)
        reason = "kernel 17x17 is out of range"
        convolutions = [
            partition.assigned(f"/stage{n}/Conv_output_0", "conv2d-fix", reason) for n in (2, 3)
        ]
        log = partition.classifier(convolutions, cpu=19, npu=379, subgraphs=3)
    elif variant == "faulty":
        free_too_early(tiles[2])
        calls["calls"][5]["address"] += 2
        log = partition.swallowed_fatal()
        del schedule["gpus"][1]["blocks"][0]["steps"][0]
        for tb in schedule["gpus"][1]["blocks"][1:]:
            tb["steps"][2]["deps"] -= 1
    for dump in tiles:
        write_tile(folder / "tiles", dump, indent=1)
    write(folder / "tiles" / "patch-calls.json", json.dumps(calls, indent=1) + "\n")
    write(folder / "classifier.log", partition.render(log))
    write(folder / "allreduce.xml", collective.to_xml(schedule))
    write(folder / "buffers.32768.csv", alloc.table(12, lanes=4))


def execution_plans(folder, *, faulty=False):
    """The fault is a signal that no longer waits for the threads that put."""
    allgather = plans.direct_allgather(4)
    if faulty:
        del allgather["blocks"][1][0][4]
    write(folder / "allgather.json", plans.to_json(allgather))
    write(folder / "allreduce.json", plans.to_json(plans.packet_allreduce(4)))


def jax_dump(folder, **program):
    xla.write(folder, xla.training_step(**program))


def vela_models(folder):
    write(folder / "keyword_vela.tflite", tflite.compiled())
    write(folder / "racing_vela.tflite", tflite.compiled(waits=False))
    write(folder / "branching_vela.tflite", tflite.model(*tflite.branching()))
