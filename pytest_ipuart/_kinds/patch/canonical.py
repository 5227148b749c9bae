"""A patch table without its order."""

from ..._core.form import Form
from ..._core.secrecy import masked
from .model import Patches
from .records import Call


def canonical(patches: Patches) -> Form:
    helpers = {name: masked(name) for name in {call.helper for call in patches.calls}}
    calls = [
        {
            "tile": call.tile,
            "phase": call.phase,
            "epoch": call.epoch,
            "helper": helpers[call.helper],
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
