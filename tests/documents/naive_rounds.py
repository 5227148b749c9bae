"""A slow and plain reading of collective documents, and random ones to try it on."""

from collections import Counter

from hypothesis import strategies as st

from generators.collective_documents import document, transfer

ROOTED = ("reduce", "gather", "broadcast", "scatter")
WITH_SHARES = ("reduce_scatter", "allgather", "alltoall", "gather", "scatter")
GOALS = ("allreduce", "reduce_scatter", "allgather", "alltoall", *ROOTED)


def start(doc):
    """Map each (rank, chunk) that holds its input to that one term."""
    goal, ranks, chunks = doc["goal"], doc["ranks"], doc["chunks"]
    cells = [(rank, chunk) for rank in range(ranks) for chunk in range(chunks)]
    if goal in ("allgather", "gather"):
        cells = [(rank, chunk) for rank, chunk in cells if chunk // (chunks // ranks) == rank]
    elif goal in ("broadcast", "scatter"):
        cells = [(rank, chunk) for rank, chunk in cells if rank == doc["root"]]
    return {cell: Counter([cell]) for cell in cells}


def wanted(doc):
    """Map each (rank, chunk) that matters at the end to the inputs that it must sum."""
    goal, ranks, chunks, root = doc["goal"], doc["ranks"], doc["chunks"], doc.get("root")
    share, result = max(chunks // ranks, 1), {}
    for rank in [root] if goal in ("reduce", "gather") else range(ranks):
        for chunk in range(chunks):
            owner = chunk // share
            if goal in ("reduce_scatter", "scatter") and owner != rank:
                continue
            if goal in ("allgather", "gather"):
                terms = [(owner, chunk)]
            elif goal == "alltoall":
                terms = [(owner, rank * share + chunk % share)]
            else:
                terms = [(r, chunk) for r in range(ranks) if goal[:6] in ("allred", "reduce")]
            result[rank, chunk] = Counter(terms or [(root, chunk)])
    return result


def source(each):
    return each["src"], each["chunk"]


def target(each):
    return each["dst"], each.get("to_chunk", each["chunk"])


def faults(doc):
    """Count the faults of each rule, in the first stage that has any."""
    ranks, chunks = range(doc["ranks"]), range(doc["chunks"] + doc.get("scratch", 0))
    found = Counter()
    for each in (each for transfers in doc["rounds"] for each in transfers):
        ends = source(each), target(each)
        found["collective.structure"] += any(rank not in ranks for rank, _ in ends)
        found["collective.bounds"] += any(chunk not in chunks for _, chunk in ends)
    if +found:
        return +found
    for transfers in doc["rounds"]:
        for cell in set(map(target, transfers)):
            ops = [each["op"] for each in transfers if target(each) == cell]
            found["collective.race"] += len(ops) > 1 and "copy" in ops
    if +found:
        return +found
    held, junk = start(doc), Counter(["junk"])
    for transfers in doc["rounds"]:
        before = dict(held)
        for each in transfers:
            reads = [source(each), target(each)] if each["op"] == "reduce" else [source(each)]
            found["collective.uninitialized"] += any(cell not in before for cell in reads)
            there = held.get(target(each), junk) if each["op"] == "reduce" else Counter()
            held[target(each)] = there + before.get(source(each), junk)
    found["collective.incomplete"] = sum(held.get(c) != terms for c, terms in wanted(doc).items())
    return +found


def facts(doc):
    sent = [[(t["src"], t["dst"]) for t in ts if t["src"] != t["dst"]] for ts in doc["rounds"]]
    links = [link for of_round in sent for link in of_round]
    return {
        "collective": doc["goal"],
        "gpus": doc["ranks"],
        "root": doc.get("root"),
        "scratch_chunks": doc.get("scratch", 0),
        "steps": sum(map(len, doc["rounds"])),
        "chunks_sent": len(links),
        "busiest_link_chunks": max(map(links.count, links), default=0),
        "longest_chain": sum(map(bool, sent)),
    }


def direct(goal, ranks, chunks, root=0, scratch=0):
    """A legal document of one round, in which each term goes straight to where it belongs."""
    doc = document(goal, ranks, chunks, [[]], scratch=scratch)
    if goal in ROOTED:
        doc["root"] = root
    for cell, terms in wanted(doc).items():
        op = "reduce" if len(terms) > 1 else "copy"
        doc["rounds"][0] += [
            transfer(rank, cell[0], chunk, op, cell[1])
            for rank, chunk in terms
            if (rank, chunk) != cell
        ]
    return doc


@st.composite
def documents(draw, goals=GOALS):
    """Legal documents after a few random edits, of which some are harmless."""
    goal, ranks = draw(st.sampled_from(goals)), draw(st.integers(1, 3))
    chunks = draw(st.integers(1, 2)) * (ranks if goal in WITH_SHARES else 1)
    doc = direct(goal, ranks, chunks, draw(st.integers(0, ranks - 1)), draw(st.integers(0, 2)))
    beyond = draw(st.sampled_from([0] * 5 + [1]))
    rank = st.integers(-beyond, ranks - 1 + beyond)
    chunk = st.integers(-beyond, chunks + doc["scratch"] - 1 + beyond)
    any_transfer = st.builds(
        transfer, rank, rank, chunk, st.sampled_from(["copy", "reduce"]), st.none() | chunk
    )
    rounds = doc["rounds"]
    for edit in draw(st.lists(st.sampled_from(["round", "add", "drop", "delay"]), max_size=4)):
        at = draw(st.integers(0, len(rounds) - 1))
        if edit == "round":
            rounds.insert(at + draw(st.booleans()), draw(st.lists(any_transfer, max_size=3)))
        elif edit == "add":
            rounds[at].append(draw(any_transfer))
        elif rounds[at]:
            taken = rounds[at].pop(draw(st.integers(0, len(rounds[at]) - 1)))
            rounds += [[taken]] if edit == "delay" else []
    return doc
