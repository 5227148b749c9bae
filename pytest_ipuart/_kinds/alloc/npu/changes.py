"""What changed in the work that a model gives to its NPU."""

from collections import Counter
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from ...._core.changes import Change, Edit, Scale, grouped
from ...._core.form import Form, Record
from ...._core.groups import match
from ...._core.jsontext import encode
from ...._core.wording import count, excerpt, figure
from ..recorded import texts

ACCELERATOR, KERNELS, TRAFFIC = "npu.accelerator", "npu.kernels", "npu.traffic"


class _Operator(NamedTuple):
    position: int
    name: str
    """That of its first output."""
    record: Record
    content: bytes

    @property
    def title(self) -> str:
        made = f" ({excerpt(self.name, 60)})" if self.name else ""
        return f"NPU operator {self.position + 1}{made}"


_Pairs = Sequence[tuple[_Operator, _Operator]]


def npu_changes(old: Form, new: Form) -> Iterator[Change]:
    before, after = _operators(old), _operators(new)
    by_name = [attrgetter("name", "content"), attrgetter("name")]
    pairs, gone, came = match(before, after, by_name, lambda was, _: bool(was.name))
    clues = ("content", "position") if len(before) == len(after) else ("content",)
    others, gone, came = match(gone, came, map(attrgetter, clues))
    pairs += others
    pairs.sort(key=lambda pair: pair[1].position)
    yield from grouped(ACCELERATOR, "other accelerators", _accelerator_edits(old, new, pairs))
    kernels = [edit for was, now in pairs for edit in _kernel_edits(was, now)]
    kernels += [_whole("is new", each) for each in came]
    kernels += [_whole("is gone", each) for each in gone]
    order = [was.position for was, _ in pairs]
    if order != sorted(order) and old.sections["npu"] != new.sections["npu"]:
        kernels.append(Edit("the NPU's operators run in another order"))
    yield from grouped(KERNELS, "the NPU's kernels changed", kernels)
    # More traffic is often the price of a smaller arena, so it is neither a loss nor a gain.
    traffic = [edit for was, now in pairs for edit in _traffic_edits(was, now)]
    yield from grouped(TRAFFIC, "the NPU's traffic changed", traffic, Scale(unit="byte"))


def _operators(form: Form) -> list[_Operator]:
    both = zip(texts(form, "npu", "npu"), form.sections.get("npu", ()), strict=True)
    return [_Operator(at, name, record, encode(record)) for at, (name, record) in enumerate(both)]


def _accelerator_edits(old: Form, new: Form, pairs: _Pairs) -> list[Edit]:
    of_whole = (old.facts.get("accelerator"), new.facts.get("accelerator"))
    of_each = ((a.record.get("accelerator"), b.record.get("accelerator")) for a, b in pairs)
    return [
        Edit(
            f"compiled for {figure(now)}, was {figure(was)}; "
            "a driver refuses a model that is made for another accelerator than its own",
            "suspect",
            ("accelerator",),
        )
        for was, now in ([of_whole] if of_whole[0] != of_whole[1] else dict.fromkeys(of_each))
        if was and now and was != now
    ]


def _kernel_edits(old: _Operator, new: _Operator) -> Iterator[Edit]:
    subjects = (("npu", new.position),)
    if bool(old.record) != bool(new.record):
        state = "can now be read" if new.record else "can no longer be read"
        yield Edit(f"{new.title} {state}", "neutral" if new.record else "suspect", subjects)
        return
    was, now = (Counter[str](each.record.get("kernels", {})) for each in (old, new))
    for kernel in sorted({*was, *now}, key=lambda each: (now[each] < was[each], each)):
        if was[kernel] != now[kernel]:
            text = f"{new.title}: {excerpt(kernel)}: {was[kernel]:,} -> {now[kernel]:,}"
            yield Edit(text, subjects=subjects)


def _whole(verb: str, operator: _Operator) -> Edit:
    kernels = operator.record.get("kernels")
    size = "" if kernels is None else f", with {count(sum(kernels.values()), 'kernel')}"
    return Edit(f"{operator.title} {verb}{size}")


def _traffic_edits(old: _Operator, new: _Operator) -> Iterator[Edit]:
    for verb in ("reads", "writes") if old.record and new.record else ():
        if (was := old.record[verb]) != (now := new.record[verb]):
            text = f"{new.title} {verb} {was:,} -> {now:,} bytes of feature maps ({now - was:+,})"
            yield Edit(text, subjects=(("npu", new.position),), amount=now - was)
