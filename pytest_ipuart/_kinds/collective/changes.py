"""What changed between two collectives. A change that many GPUs share is said once."""

from collections.abc import Iterator, Sequence

from ..._core.changes import Change, Edit, Scale, by_cost, field_edits, grouped, single
from ..._core.facts import RISKIEST_FIRST
from ..._core.form import Form
from ..._core.groups import group_by
from ..._core.wording import excerpt, runs
from .change_names import OF_STEPS
from .edits import OnGpu, records_by_gpu
from .modules import changes as of_modules
from .modules.canonical import is_module
from .plans import changes as of_plans
from .plans.canonical import is_plan
from .rounds import changes as of_rounds
from .rounds.canonical import is_document
from .schedules import changes as of_schedules


def changes(old: Form, new: Form) -> Iterator[Change]:
    if (was := _language(old)) != (now := _language(new)):
        yield single("collective.header", Edit(f"{was} became {now}, so steps are not compared"))
        return
    if is_module(new):
        yield from of_modules.changes(old, new)
        return
    edits: dict[str, list[Edit]] = {name: [] for name in OF_STEPS}
    edits["collective.header"] += field_edits(old.sections["header"][0], new.sections["header"][0])
    if is_document(new):
        found = of_rounds.edits(old, new)
        of_steps = Scale(unit="transfer", whole=old.facts["steps"])
    else:
        steps = sum("step" in record for record in old.sections["program"])
        found = _edits_of_programs(old, new)
        of_steps = Scale(unit="step", whole=steps)
    for name, edit in found:
        edits[name].append(edit)
    for name, what in OF_STEPS.items():
        edits[name].sort(key=lambda edit: RISKIEST_FIRST.index(edit.effect))
        scale = Scale(unit="wait") if name == "collective.waits" else of_steps
        yield from grouped(name, f"{what} changed in {len(edits[name])} ways", edits[name], scale)


def _language(form: Form) -> str:
    if is_module(form):
        return "an XLA module"
    if is_document(form):
        return "a document"
    return "an MSCCL++ plan" if is_plan(form) else "an MSCCL schedule"


def _edits_of_programs(old: Form, new: Form) -> Iterator[tuple[str, Edit]]:
    """Yield the edits of two schedules or two plans, each with the name of its change."""
    found = [*_gpu_edits(old, new), *(of_plans if is_plan(new) else of_schedules).edits(old, new)]
    alike = group_by(found, lambda pair: (pair[1].change, pair[1].gist))
    for (name, _), group in sorted(alike.items(), key=lambda item: -len(item[1])):
        yield name, _say_once(group)


def _gpu_edits(old: Form, new: Form) -> Iterator[tuple[int, OnGpu]]:
    before, after = records_by_gpu(old), records_by_gpu(new)
    for gpu in sorted(before.keys() & after.keys()):
        was, now = before[gpu][0], after[gpu][0]
        for edit in field_edits(was, now):
            growth = now["scratch"] - was["scratch"] if "scratch" in edit.subjects else 0
            gist = f"chunks of {edit.text}"
            yield gpu, OnGpu("collective.buffers", gist, "", edit.subjects, by_cost(growth))
    for verb, gpus in (
        ("removed", before.keys() - after.keys()),
        ("added", after.keys() - before.keys()),
    ):
        yield from ((gpu, OnGpu("collective.connections", f"GPU {verb}")) for gpu in gpus)


def _say_once(group: Sequence[tuple[int, OnGpu]]) -> Edit:
    gpu, edit = group[0]
    gpus = {gpu for gpu, _ in group}
    where = f"gpu {gpu}" if len(gpus) == 1 else f"{len(gpus)} GPUs ({runs(gpus)})"
    times = f", {len(group):,} times" if len(group) > len(gpus) else ""
    example = f"; on gpu {gpu}, " if len(group) > 1 else "; "
    detail = example + excerpt(edit.detail, 240) if edit.detail else ""
    return Edit(
        f"{where}: {excerpt(edit.gist)}{times}{detail}",
        edit.effect,
        subjects=tuple((gpu, subject) for gpu, each in group for subject in each.subjects),
        amount=sum(each.amount for _, each in group) or None,
    )
