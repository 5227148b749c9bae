"""Documents of 100,000 records, against parsing them and against a tenth of the size."""

import json
import timeit
from concurrent.futures import ProcessPoolExecutor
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
            over_parse, over_small = pool.submit(_in_one_process, folder, noun, rounds).result()
        yield row(f"a document of 100,000 {noun}, against parsing it", over_parse, 15)
        yield row("  against 10,000", over_small, 12)
        commands = {"parse": Command(_PARSE), "check": Command([IPUART, "check", "large"])}
        parse, whole = side_by_side(commands, folder, rounds).values()
        detail = f"{whole.seconds:.2f} s, {whole.megabytes:.0f} MB"
        yield row(
            "  `ipuart check`, against a parsing process", whole.against(parse), 15, "x", detail
        )


def _in_one_process(folder, noun, rounds):
    texts = {name: json.dumps(_RECORDS[noun](size)) for name, size in _SIZES.items()}
    (folder / "large").write_text(texts["large"], encoding="utf-8")
    if findings := check(loads(texts["small"])):
        raise SystemExit(f"the document of {noun} is not legal: {findings[0].message}")

    def seconds(work, name):
        return min(timeit.repeat(lambda: work(texts[name]), number=1, repeat=3))

    ratios = []
    for _ in range(rounds):
        small, large = (seconds(lambda text: check(loads(text)), name) for name in _SIZES)
        ratios.append((large / seconds(json.loads, "large"), large / small))
    return [median(each) for each in zip(*ratios, strict=True)]
