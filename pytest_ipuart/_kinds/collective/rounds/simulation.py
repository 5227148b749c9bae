"""What rounds do to symbolic values."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from ..layout import FROM_ROOT, Layout, has_shares, owner, shares
from ..proof.values import Computation, Memory, Value, moved
from ..records import Cited
from .records import Header, Round, chunk_of, cite
from .wording import OfRounds

# With more chunks than this in all, a run of unwritten ones is one fault, which bounds the cost.
_FEW_CHUNKS = 2**12


def simulate(header: Header, rounds: Sequence[Round]) -> Computation:
    """Run rounds that have no race. Steps are the transfers, numbered through all rounds."""
    layout = _lay_out(header)
    memory = Memory(layout, layout.bases(in_place=True))
    starts = [min(bases["i"], bases["o"]) for bases in memory.bases]
    read, add, step = memory.read, memory.add, 0
    for transfers in rounds:
        results: dict[int, Value] = {}
        for src, dst, chunk, to_chunk, op in transfers:
            value, target = read(step, starts[src] + chunk), starts[dst] + to_chunk
            if op == "copy":
                results[target] = moved(step, value)
            else:
                # Every reduction reads the target, so that no order hides one's blind read.
                before = read(step, target)
                results[target] = add(step, results.get(target, before), value)
            step += 1
        memory.written.update(results)

    firsts = list(accumulate(map(len, rounds), initial=0))

    def cite_step(step: int) -> Cited:
        number = bisect_right(firsts, step) - 1
        position = step - firsts[number]
        return cite((number, position), rounds[number][position])

    def name(step: int, chunk: int) -> str:
        return chunk_of(owner(chunk), chunk - starts[owner(chunk)])

    # Links serve only to guess a root, and a document states its own.
    computation = Computation(memory, (), cite_step, name, OfRounds())
    is_large = header.ranks * header.chunks > _FEW_CHUNKS
    return computation._replace(one_by_one=1) if is_large else computation


def _lay_out(header: Header) -> Layout:
    """Describe a document as a collective in place, whose scratch lies past its buffer's end."""
    goal, ranks = header.goal, header.ranks
    unit = header.chunks // ranks if has_shares(goal) else header.chunks
    size = {buffer: unit * number for buffer, number in shares(goal, ranks).items()}
    sizes = [
        size | {"i": 0} if goal in FROM_ROOT and rank != header.root else size
        for rank in range(ranks)
    ]
    return Layout(goal, ranks, unit, sizes)
