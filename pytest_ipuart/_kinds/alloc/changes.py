"""What changed between two allocations, most important first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ..._core.changes import Change, Edit, Scale, field_edits, grouped, single
from ..._core.facts import Effect, is_number
from ..._core.form import Form
from ..._core.groups import group_by
from ..._core.wording import count
from .alignment import Shift
from .conflicts import conflict_changes
from .costs import cost_changes
from .edits import HEADLINES_FOR_DOCUMENTS, SORTS, RequestEdit, request_edits
from .memories import Memories
from .model import CAPACITY
from .naming import pair_up
from .npu import changes as npu
from .pairing import Pairing
from .recorded import RecordedPlan, is_document, noun_of
from .records import NO_STEP

_LAST = ("alloc.conflicts", "alloc.steps", "alloc.moved")
NAMES = (
    npu.ACCELERATOR,
    "alloc.placement",
    "alloc.memory",
    "alloc.donation",
    "alloc.host",
    "alloc.operators",
    npu.KERNELS,
    npu.TRAFFIC,
    *(name for name in SORTS if name not in _LAST),
    *_LAST,
)
# The worst first.
_STATES = {"failed": "the allocator failed", "problem": "no placement", "placed": "placed"}
_OF_LIFETIMES = {"alloc.shorter", "alloc.longer"}


def changes(old: Form, new: Form) -> list[Change]:
    found = list(npu.npu_changes(old, new))
    if _has_plan(old) == _has_plan(new):
        found += _placement_changes(old, new)
    else:
        found.append(_plan_change(does_fit=_has_plan(new)))
    return sorted(found, key=lambda change: NAMES.index(change.change))


def _placement_changes(old: Form, new: Form) -> list[Change]:
    was, now = (form.sections["memory"][0]["state"] for form in (old, new))
    found = [] if was == now else [_state_change(was, now)]
    memories = Memories(old, new)
    found += _memory_changes(old, new, memories)
    old = memories.with_new_names(old)
    if _names_memories(old) != _names_memories(new):
        old, new = _with_requests(old, memory=""), _with_requests(new, memory="")
    if is_program := "arenas" in old.sections and "arenas" in new.sections:
        if _has_lifetimes(old) != _has_lifetimes(new):
            found.append(_lifetimes_change(are_known=_has_lifetimes(new)))
            old, new = (_with_requests(form, first=0, last=NO_STEP) for form in (old, new))
        found += cost_changes(RecordedPlan(old), RecordedPlan(new))
    pairing = pair_up(old, new)
    boundary = int(old.sections["memory"][0].get("region_boundary", "0"), 16)
    edits = list(request_edits(pairing, memories, boundary, with_moves=was == now))
    by_name = group_by(_in_a_program(edits, pairing) if is_program else edits, lambda e: e.change)
    found += _step_changes(pairing.alignment.shifts, by_name.pop("alloc.steps", []))
    found += _request_changes(by_name, old, new)
    return found + conflict_changes(old, new, pairing)


def _request_changes(
    by_name: Mapping[str, list[RequestEdit]], old: Form, new: Form
) -> list[Change]:
    noun, headlines = noun_of(new), HEADLINES_FOR_DOCUMENTS if is_document(new) else {}
    wholes = {
        "byte": peak if is_number(peak := old.facts.get("peak_bytes")) else 0,
        "step": max((r["last"] or r["first"] for r in old.sections["requests"]), default=0),
    }
    found = []
    for name, of_name in by_name.items():
        of_name.sort(key=lambda each: -each.weight)
        sort = SORTS[name]
        headline = f"{count(len(of_name), noun)} {headlines.get(name, sort.headline)}"
        scale = Scale(noun, sort.unit, wholes.get(sort.unit, 0))
        found += grouped(name, headline, [each.edit for each in of_name], scale)
    return found


def _in_a_program(edits: list[RequestEdit], pairing: Pairing) -> Iterator[RequestEdit]:
    """In a program, only the arenas cost memory, so no placed value is a loss or a gain.

    A changed program is scheduled anew, and most lifetimes follow. A shorter one looks like a
    liveness bug only if the program is the same, and each value starts where it did.
    """
    sorts = {each.change for each in edits}
    is_reordered = any(was.first != now.first for was, now in pairing.pairs)
    is_another = is_reordered or sorts & {"alloc.added", "alloc.removed", "alloc.resized"}
    following = _OF_LIFETIMES if is_another or sorts >= _OF_LIFETIMES else set()
    for each in edits:
        if each.change in following:
            edit = each.edit._replace(effect="neutral", amount=None)
            yield each._replace(change="alloc.steps", edit=edit)
        elif each.change == "alloc.shorter" or each.is_unplaced:
            yield each
        else:
            yield each._replace(edit=each.edit._replace(effect="neutral"))


def _has_plan(form: Form) -> bool:
    """Whether its memory is known. That of a model is not, if its plan does not fit it."""
    return form.facts.get("arena_bytes", 0) is not None


def _has_lifetimes(form: Form) -> bool:
    return form.facts.get("peak_bytes") is not None


def _names_memories(form: Form) -> bool:
    return "peak_by_memory" in form.facts


def _with_requests(form: Form, **fields: object) -> Form:
    """Give all requests these fields, so that they are not compared."""
    alike = [{**each, **fields} for each in form.sections["requests"]]
    return replace(form, sections={**form.sections, "requests": alike})


def _plan_change(*, does_fit: bool) -> Change:
    if does_fit:
        return single("alloc.placement", Edit("the plan now fits the model", "better", ("state",)))
    text = "the plan no longer fits the model, so its memory is not compared"
    return single("alloc.placement", Edit(text, "worse", ("state",)))


def _lifetimes_change(*, are_known: bool) -> Change:
    if are_known:
        return single("alloc.placement", Edit("lifetimes are now known", "better", ("state",)))
    text = "lifetimes are no longer known, so no overlap can be found"
    return single("alloc.placement", Edit(text, "worse", ("state",)))


def _state_change(was: str, now: str) -> Change:
    text, order = f"was: {_STATES[was]}; now: {_STATES[now]}", list(_STATES)
    effect: Effect = "worse" if order.index(now) < order.index(was) else "better"
    return single("alloc.placement", Edit(text, effect, ("state",)))


def _memory_changes(old: Form, new: Form, memories: Memories) -> list[Change]:
    before, after = (
        {**form.sections["memory"][0], "state": None, "tile": form.facts.get("tile")}
        | {"named_memories": _names_memories(form)}
        for form in (old, new)
    )
    effect = CAPACITY.effect(old.facts.get(CAPACITY.name), new.facts.get(CAPACITY.name))
    edits = [edit._replace(effect=effect) for edit in field_edits(before, after)]
    return grouped("alloc.memory", "the usable memory changed", [*edits, *memories.edits()])


def _step_changes(shifts: Sequence[Shift], following: list[RequestEdit]) -> list[Change]:
    edits = []
    for before, steps in shifts:
        what = f"{count(abs(steps), 'step')} {'inserted' if steps > 0 else 'removed'}"
        text = f"{what} before step {before.old}; later ones follow"
        edits.append(Edit(text, "neutral", (("steps", before.new),), steps))
    edits += [each.edit for each in sorted(following, key=lambda each: -each.weight)]
    return grouped("alloc.steps", "the schedule changed", edits, Scale(unit="step"))
