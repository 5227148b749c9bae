"""Rounds with their transfers in a fixed order, and with no numbers that an insertion shifts."""

from ...._core.form import Form, Record
from .model import Rounds
from .records import Transfer

_BARRIER = {"barrier": True}


def canonical(artifact: Rounds) -> Form:
    header = artifact.header._asdict()
    buffers = {"scratch": header.pop("scratch")}
    records: list[Record] = []
    for transfers in artifact.rounds:
        records += [
            {"src": src, "dst": dst, "chunk": chunk, "to_chunk": to_chunk, "op": op}
            for src, dst, chunk, to_chunk, op in sorted(transfers)
        ]
        records.append(_BARRIER)
    return Form(artifact.facts, {"header": [header], "buffers": [buffers], "rounds": records})


def is_document(form: Form) -> bool:
    return "rounds" in form.sections


def rounds_of(form: Form) -> list[tuple[Transfer, ...]]:
    rounds, transfers = [], list[Transfer]()
    for record in form.sections["rounds"]:
        if record == _BARRIER:
            rounds.append(tuple(transfers))
            transfers.clear()
        else:
            transfers.append(Transfer(**record))
    if transfers:
        raise ValueError("no barrier ends the last round")
    return rounds
