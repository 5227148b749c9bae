"""A plan's allocations as arenas, and their values as requests."""

from collections import Counter
from collections.abc import Sequence

from ..._core import limits
from ..._core.wording import excerpt
from ..._kinds.alloc.records import HOST_COLOUR, NO_STEP, Arena, Request, Use, plain_shape
from .document import is_thread_local, key_of, spelled
from .syntax import Data

ROLES = {
    "preallocated-temp": "temp",
    "parameter": "argument",
    "maybe-live-out": "output",
    "constant": "constant",
}
# A dump states no alignment, but every back end keeps to a multiple of this.
_ALIGNMENT = 16
# The exception is a TPU's memory for flags, in which each of them takes just its own size.
_FLAG = "[]{:S(2)}"
_NEVER_IN_PLACE = ("dot", "convolution")
# These are scheduled after the code that they run, so their own step says nothing of their reads.
_RUNNING_OTHER_CODE = ("while", "conditional", "call")


class Values:
    def __init__(self, document: Data) -> None:
        self._uses = {key_of(each): each for each in document.get("uses", ())}
        self._ranges = {key_of(each): each for each in document.get("live_ranges", ())}
        self._steps = {each["name"]: each["step"] for each in document.get("schedule", ())}
        self._reading_steps = {
            name: self._steps[name]
            for (name, _), each in self._uses.items()
            if name in self._steps and not _runs_other_code(each["opcode"])
        }
        shared = [each for each in document["allocations"] if not is_thread_local(each)]
        held = [
            [self._request(value, position) for value in allocation["values"]]
            for position, allocation in enumerate(shared)
        ]
        self.arenas = tuple(map(_arena, shared, held))
        self.requests = tuple(request for within in held for request in within)
        _refuse_crowds(self.requests)
        every = (value for allocation in shared for value in allocation["values"])
        self.without_uses = sum(key_of(value) not in self._uses for value in every)
        self.operations = {step: name for name, step in self._steps.items()}

    def _request(self, value: Data, arena: int) -> Request:
        key, offset, size = key_of(value), value["offset"], value["size"]
        life, uses = self._ranges.get(key, {}), self._uses.get(key, {})
        steps = self._reading_steps
        return Request(
            first=life.get("first", 0),
            last=life.get("last", NO_STEP),
            size=size,
            alignment=(size or 1) if value["shape"].endswith(_FLAG) else _ALIGNMENT,
            span=(offset, offset + size),
            name=spelled(key),
            line=value["line"],
            # A tuple is a table of pointers. What it points to are values of their own.
            shape="tuple" if value["shape"].startswith("(") else value["shape"],
            arena=arena,
            use=Use(
                origin=_origin(uses.get("op_name", "")),
                made_at=self._steps.get(value["name"]),
                read_at=tuple(steps[name] for name in uses.get("readers", ()) if name in steps),
                over_input="never" if uses.get("opcode") in _NEVER_IN_PLACE else "same start",
                over_other="same start",
                is_judged=size > 0,
            ),
        )


def _refuse_crowds(requests: Sequence[Request]) -> None:
    """Refuse a plan with too many values at one offset for one step, as each pair takes time."""
    brief = (r for r in requests if r.first == r.last and r.size and r.span)
    places = Counter((r.arena, r.span and r.span[0], r.first) for r in brief)
    for (_, offset, step), number in places.most_common(1):
        if number > limits.VALUES_IN_ONE_PLACE:
            what = f"{number:,} values live in step {step} alone, all at offset {offset}"
            raise limits.beyond(what, limits.VALUES_IN_ONE_PLACE, "values")


def _runs_other_code(opcode: str) -> bool:
    return opcode in _RUNNING_OTHER_CODE or opcode.startswith("async-")


def _origin(op_name: str) -> str:
    return op_name.replace("\\'", "'").replace('\\"', '"')


def _arena(allocation: Data, held: Sequence[Request]) -> Arena:
    flags = {flag.partition(" ")[0]: flag for flag in allocation["flags"]}
    roles = tuple(role for flag, role in ROLES.items() if flag in flags) or ("other",)
    size, shape = allocation["size"], allocation["shape"]
    label, about = f"allocation {allocation['number']}", [roles[0]]
    # Other values borrow an allocation only after its argument, or before its result.
    filling = sorted((each for each in held if each.size == size), key=lambda each: each.first)
    name = ""
    if "argument" in roles:
        name = "".join(each.use.origin for each in filling[:1] if each.use)
        label, about = excerpt(flags["parameter"], 30), [*map(_known_as, filling[:1]), shape]
    elif filling and "temp" not in roles:
        about.append(plain_shape(filling[-1].shape))
    label += f" ({excerpt(' '.join(about).strip(), 80)})"
    if (colour := allocation["colour"]) == HOST_COLOUR:
        label += " on the host"
    return Arena(label, roles, size, limit=size, shape=shape, colour=colour, name=name)


def _known_as(argument: Request) -> str:
    return (argument.use and argument.use.origin) or argument.name or ""
