"""The proof of rounds: the ranks and chunks exist, no round has a race, and the result is right.

Within a round, every transfer reads the values from before it. So only two writes to one chunk can
depend on their order, and two reductions do not, as the order of sums is not judged. Without any
other such pair, one symbolic run in the document's order gives the result of every order.
"""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from ...._core.findings import Finding, Rule
from ...._core.groups import group_by
from ...._core.identity import Identity, amounts
from ...._core.wording import count, runs
from .. import rules
from ..proof.stages import FROM_RACES, RESULT, prove_result, unproved
from ..proof.wording import cited_lines
from .records import Header, Round, chunk_of, cite
from .simulation import simulate
from .wording import MOST_CITED

_MOST_RACES = 20
_NO_RANK = "Correct `src` or `dst`, or raise `ranks`."
_NO_CHUNK = "Correct `chunk` or `to_chunk`, or declare more `chunks` or `scratch`."
_RACE = "Move one of them to another round, or correct its `dst`, `to_chunk` or `op`."
_target = attrgetter("dst", "to_chunk")


def prove(header: Header, rounds: Sequence[Round]) -> list[Finding]:
    if findings := list(_out_of_range(header, rounds)):
        findings.append(unproved(FROM_RACES, findings)._replace(pointer=findings[0].pointer))
    elif findings := list(_races(rounds)):
        findings.append(unproved(RESULT, findings)._replace(pointer=findings[0].pointer))
    else:
        findings, _ = prove_result(simulate(header, rounds), header.root, judge_order=False)
    return [each._replace(pointer=each.pointer or ("rounds",)) for each in findings]


def _out_of_range(header: Header, rounds: Sequence[Round]) -> Iterator[Finding]:
    """Report the transfers that name no such rank, and those that name no such chunk."""
    ranks, chunks = header.ranks, header.chunks + header.scratch
    no_rank, no_chunk = [], []
    for number, transfers in enumerate(rounds):
        for position, (src, dst, chunk, to_chunk, _) in enumerate(transfers):
            if not (0 <= src < ranks and 0 <= dst < ranks):
                no_rank.append((dst if 0 <= src < ranks else src, number, position))
            if not (0 <= chunk < chunks and 0 <= to_chunk < chunks):
                no_chunk.append((to_chunk if 0 <= chunk < chunks else chunk, number, position))

    def report(rule: Rule, faults: list[tuple[int, int, int]], cause: str, cure: str) -> Finding:
        cited = [cite((n, at), rounds[n][at]) for _, n, at in faults[:MOST_CITED]]
        lines = [cause, *cited_lines("named by", "likewise", cited, len(faults))]
        finding = rules.at_steps(rule, "\n".join(lines), cited[:1], cure)
        return finding.identified(Identity(str(rounds[n][at])) for _, n, at in faults)

    if no_rank:
        cause = f"there is no rank {no_rank[0][0]}: the ranks are {runs(range(ranks))}"
        yield report(rules.STRUCTURE, no_rank, cause, _NO_RANK)
    if no_chunk:
        scratch = f" and {header.scratch:,} of scratch" if header.scratch else ""
        stated = f"each rank has {count(header.chunks, 'chunk')}{scratch}, numbered from 0"
        cause = f"there is no chunk {no_chunk[0][0]}: {stated}"
        yield report(rules.BOUNDS, no_chunk, cause, _NO_CHUNK)


class _Race(NamedTuple):
    round: int
    target: str
    writers: list[int]
    """The positions of the transfers that write the target. The first one is a copy."""

    @property
    def identity(self) -> Identity:
        return Identity(self.target, amounts=amounts(missed_by=len(self.writers) - 2))


def _races(rounds: Sequence[Round]) -> Iterator[Finding]:
    races = [
        race
        for number, transfers in enumerate(rounds)
        if len(transfers) > 1 and len(set(map(_target, transfers))) < len(transfers)
        for race in _races_in(number, transfers)
    ]
    for race in races[:_MOST_RACES]:
        number, writers = race.round, race.writers
        cited = [cite((number, at), rounds[number][at]) for at in writers[:MOST_CITED]]
        lines = [
            f"{len(writers):,} transfers of round {number} write {race.target}, "
            "and not all of them reduce",
            *cited_lines("written by", "and by", cited, len(writers)),
        ]
        finding = rules.at_steps(rules.RACE, "\n".join(lines), cited[:2], _RACE)
        yield finding.identified([race.identity])
    if rest := races[_MOST_RACES:]:
        message = f"{count(len(rest), 'more race')}, from round {rest[0].round} on"
        finding = rules.RACE.finding(message, pointer=("rounds", rest[0].round), cure=_RACE)
        yield finding.identified(race.identity for race in rest)


def _races_in(number: int, transfers: Round) -> Iterator[_Race]:
    by_target = group_by(range(len(transfers)), lambda at: _target(transfers[at]))
    for target, writers in by_target.items():
        if len(writers) > 1 and any(transfers[at].op == "copy" for at in writers):
            writers.sort(key=lambda at: transfers[at].op != "copy")
            yield _Race(number, chunk_of(*target), writers)
