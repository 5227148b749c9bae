"""A fault in a program's plan, told by what the program does with the values."""

from collections.abc import Iterator, Sequence

from ..._core.wording import excerpt
from .handovers import allowed_reuse
from .program import Program
from .records import Request, label


def story(program: Program, culprits: Sequence[Request]) -> Iterator[str]:
    if len(culprits) == 2:
        old, new = sorted(culprits, key=lambda request: (request.first, request.last))
        yield from _clash(program, old, new)
    yield from filter(None, (_life(program, request) for request in culprits))


def operation(program: Program, step: int) -> str:
    return f"{excerpt(program.operations.get(step, 'an operation'), 60)} in step {step}"


def _life(program: Program, request: Request) -> str:
    if not (use := request.use):
        return ""
    phrases = []
    # XLA calls a value after the instruction that writes it, which then says nothing new.
    instruction, _, _ = (request.name or "").partition("{")
    if use.made_at is not None and program.operations.get(use.made_at) != instruction:
        phrases.append(f"written by {operation(program, use.made_at)}")
    if use.read_at:
        phrases.append(f"last read by {operation(program, max(use.read_at))}")
    if use.is_kept:
        phrases.append("kept as a variable" if use.role else "kept as a result")
    told = ", ".join(filter(None, [excerpt(use.origin), *phrases]))
    return f"{label(request)}: {told}" if told else ""


def _clash(program: Program, old: Request, new: Request) -> Iterator[str]:
    if old.last == new.first and new.use and new.use.made_at == new.first:
        maker = operation(program, new.first)
        match allowed_reuse(old, new):
            case "same start":
                yield f"to take over from {label(old)}, {maker} must write at the same offset"
            case "same span":
                yield f"to work in place, {maker} needs the same offset and size for both"
            case _:
                yield f"{maker} cannot work in place, over {label(old)}"
