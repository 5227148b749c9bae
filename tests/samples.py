"""One small, legal artifact of each format, and two edits of the patch table."""

import json

from generators import (
    alloc,
    alloc_documents,
    collective,
    collective_documents,
    hlo,
    partition,
    partition_documents,
    patch,
    patch_documents,
    plans,
    runtime,
    tflite,
    xla,
)

REPORT = {
    "deviceStat": [
        {"name": "all", "nodeNum": 9},
        {"name": "NPU", "nodeNum": 8},
        {"name": "CPU", "nodeNum": 1},
    ],
    "nodeStat": [{"output": ["y"], "opType": "Gelu", "device": "CPU"}],
    "subgraphStat": [{"device": "NPU", "count": 1}],
}
SAMPLES = {
    "dump": json.dumps(alloc.tile(0, 10), indent=1),
    "problem": json.dumps(alloc.problem(alloc.tile(1, 10)["requests"]), indent=1),
    "table": "id,lower,upper,size,gaps,offset\nx,0,9,64,2-4 5-7@0:16,0\ny,2,4,64,,0\n",
    "plan": xla.text(*xla.training_step(layers=2)),
    "model": tflite.c_array(tflite.compiled()),
    "alloc document": json.dumps(alloc_documents.SAMPLE, indent=1),
    "patch": json.dumps(patch.table(2, 3, 1), indent=1),
    "patch document": json.dumps(patch_documents.SAMPLE, indent=1),
    "partition document": json.dumps(partition_documents.SAMPLE, indent=1),
    "log": partition.render(partition.classifier()),
    "session log": runtime.detector(),
    "profile": runtime.profile([(runtime.CUDA, "Conv", "c", 9), (runtime.CPU, "Det", "d", 1)], 2),
    "report": json.dumps(REPORT, indent=1),
    "schedule": collective.to_xml(collective.allpairs_allreduce(3)),
    "execution plan": plans.to_json(plans.pipelined_alltoall(2)),
    "hlo": hlo.sharded_step(),
    "collective document": json.dumps(collective_documents.SAMPLE, indent=1),
}
OFF_THE_CHIP = SAMPLES["patch"].replace('"tile": 1', '"tile": 9999')
MORE_WORDS = SAMPLES["patch"].replace('"words": 1', '"words": 3', 1)
