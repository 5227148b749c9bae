"""A patch table without its order."""

from ..._core.form import Form
from .model import Patches
from .records import Call


def canonical(patches: Patches) -> Form:
    calls = [
        {
            "tile": tile,
            "phase": phase,
            "epoch": epoch,
            "helper": helper,
            "words": words,
            "at": hex(at),
        }
        for tile, phase, epoch, helper, words, at in sorted(patches.calls)
    ]
    return Form(patches.facts, {"calls": calls})


def calls_of(form: Form) -> list[Call]:
    return [
        Call(r["tile"], r["phase"], r["epoch"], r["helper"], r["words"], int(r["at"], 16))
        for r in form.sections["calls"]
    ]
