"""A patch table without its order."""

from ..._core.form import Form
from .model import Patches
from .records import Call


def canonical(patches: Patches) -> Form:
    calls = [
        {
            "tile": call.tile,
            "phase": call.phase,
            "epoch": call.epoch,
            "helper": call.helper,
            "words": call.words,
            "at": hex(call.address),
        }
        for call in sorted(patches.calls)
    ]
    return Form(patches.facts, {"calls": calls})


def calls_of(form: Form) -> list[Call]:
    return [
        Call(
            tile=record["tile"],
            phase=record["phase"],
            epoch=record["epoch"],
            helper=record["helper"],
            words=record["words"],
            address=int(record["at"], 16),
        )
        for record in form.sections["calls"]
    ]
