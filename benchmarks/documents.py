"""Documents of 100,000 records, against parsing them and against a tenth of the size."""

import json
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import median

from generators import alloc_documents, collective_documents, partition_documents, patch_documents
from pytest_ipuart import check, loads

from .timing import IPUART, PYTHON, Command, row, side_by_side

_RECORDS = {
    "buffers": alloc_documents.large,
    "patches": patch_documents.large,
    "operators": partition_documents.large,
    "transfers": collective_documents.large,
}
_SIZES = {"small": 10_000, "large": 100_000}
_PARSE = [PYTHON, "-c", "import json; json.load(open('large', 'rb'))"]


def documents(folder, rounds):
    for noun in _RECORDS:
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory starts at its parent's
            ratios = pool.submit(_in_one_process, folder, noun, rounds).result()
        commands = {name: Command([IPUART, "check", name]) for name in _SIZES}
        costs = side_by_side({**commands, "parse": Command(_PARSE)}, folder, rounds)
        small, large, parse = costs.values()
        what = f"a document of 100,000 {noun}, against parsing it"
        detail = f"{large.seconds:.2f} s, {large.megabytes:.0f} MB"
        yield row(what, large.against(parse), 15, detail=detail)
        yield row("  against 10,000", large.against(small), 12)
        over_parse, growth, growth_of_parse = ratios
        yield row("  in one process, against parsing it", over_parse, 15)
        detail = f"parsing alone: {growth_of_parse:.2f}x"
        yield row("  in one process, against 10,000", growth, detail=detail)


def _in_one_process(folder, noun, rounds):
    texts = [json.dumps(_RECORDS[noun](size)) for size in _SIZES.values()]
    for name, text in zip(_SIZES, texts, strict=True):
        (folder / name).write_text(text, encoding="utf-8")

    def seconds(work):
        return [min(timeit.repeat(partial(work, text), number=1, repeat=3)) for text in texts]

    ratios = []
    for _ in range(rounds):
        small, large = seconds(lambda text: check(loads(text)))
        small_parse, large_parse = seconds(json.loads)
        ratios.append((large / large_parse, large / small, large_parse / small_parse))
    return [median(each) for each in zip(*ratios, strict=True)]
