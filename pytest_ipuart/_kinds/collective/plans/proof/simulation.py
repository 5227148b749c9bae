"""What moves do to symbolic values."""

from collections.abc import Sequence
from typing import NamedTuple

from ...layout import owner
from ...proof.values import MIXED, Computation, Memory, Value, moved
from ..wording import Listing
from .events import Cell
from .program import PACKET_STRIDE, Program, Region


class Simulation(NamedTuple):
    computation: Computation
    repeats: set[tuple[int, int]]
    """Each event and cell where packets were written over the very same ones."""


def simulate(program: Program, cells: Sequence[Cell], listing: Listing) -> Simulation:
    """Packets and plain data destroy each other, and each is garbage when read as the other."""
    layout = program.layout
    memory = Memory(layout, program.bases)
    plain, packets = memory.written, dict[int, Value]()
    repeats = set()
    blind: dict[tuple[int, int], tuple[Region, int]] = {}
    for event, index, cell in cells:
        action = program.actions[index]
        step, terms = action.operation, []
        for region in action.reads:
            at = region.start + cell * region.stride
            if not (term := packets.get(at) if region.stride == PACKET_STRIDE else memory.held(at)):
                term, blind[step, at] = memory.garbage(step, at), (region, cell)
            terms.append(term)
        if action.dealing == "packets":  # the kernel adds the plain source last
            terms.append(terms.pop(0))
        value = terms[0] if terms[1:] else moved(step, terms[0])
        for term in terms[1:]:
            value = memory.add(step, value, term)
        for region in (*action.reads, *action.writes) if action.is_onto_itself else action.writes:
            at = region.start + cell * region.stride
            if region.stride == PACKET_STRIDE:
                if at in packets and _is_same(packets[at], value):
                    repeats.add((event, at))
                packets[at] = value
                plain.pop(at, None)
                plain.pop(at + 1, None)
            else:
                plain[at] = value
                packets.pop(at - at % PACKET_STRIDE, None)

    def name(step: int, at: int) -> str:
        region, cell = blind[step, at]
        elsewhere = f" of gpu {owner(at)}" if owner(at) != listing.operations[step].gpu else ""
        return layout.name(region.buffer, region.offset + cell) + elsewhere

    return Simulation(Computation(memory, _links(program), listing.cite, name), repeats)


def _is_same(one: Value, other: Value) -> bool:
    return one.sum.chunk != MIXED and (one.sum, one.bracketing) == (other.sum, other.bracketing)


def _links(program: Program) -> set[tuple[int, int]]:
    links = set[tuple[int, int]]()
    for action in program.actions:
        if action.sort == "move":
            here = program.gpu_of[action.block]
            links.update([(region.gpu, here) for region in action.reads])
            links.update([(here, region.gpu) for region in action.writes])
    return {(sender, receiver) for sender, receiver in links if sender != receiver}
