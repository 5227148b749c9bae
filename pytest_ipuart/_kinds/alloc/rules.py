"""The rules for allocations."""

from ..._core.findings import Rule

MISSING = Rule(
    "alloc.missing",
    "error",
    "the placement is said to be complete, but lacks a span or a lifetime",
    "A buffer was added after placement, or dropped from the allocator's result.",
    "Place every buffer, or report the placement as failed.",
)
GROUP = Rule(
    "alloc.group",
    "error",
    "the members of one group have different spans, or one starts beyond the group's end",
    "A member was moved or added alone, or was given its own address instead of the group's span.",
    "Make the group large enough for every member, and map each root to the group's whole span.",
)
SIZE = Rule(
    "alloc.size",
    "error",
    "a span's length is not the buffer's size (members x stride, if strided in region 1)",
    "The buffer was resized after placement, or the stride was left out.",
    "Compute the span's end from the final size and the region that it starts in.",
)
RANGE = Rule(
    "alloc.range",
    "error",
    "a span lies inside no single usable range, or not inside its arena",
    "The allocator ran past the end of memory, or across a hole that holds code or the stack.",
    "Test both ends of the span against one range.",
)
ALIGNMENT = Rule(
    "alloc.alignment",
    "error",
    "a start is no multiple of the alignment or, if strided, of the element size",
    "A free block was reused without rounding its start up.",
    "Round the start up to the alignment before testing whether the buffer fits.",
)
REGION = Rule(
    "alloc.region",
    "error",
    "a span crosses the region boundary, or interleaved data starts too low",
    "A range that covers both regions was treated as one, or the class was ignored.",
    "Split ranges at the boundary, and start interleaved data at boundary + offset or above.",
)
SCRATCH = Rule(
    "alloc.scratch",
    "error",
    "data that lives from step 0, or for ever, touches the host scratch range",
    "The host overwrites that range between runs, and this data must survive then.",
    "Keep such buffers out of the scratch range.",
)
OVERLAP = Rule(
    "alloc.overlap",
    "error",
    "two spans share a byte while both are alive, and neither hands over to the other",
    "Memory was reused too early. Often the last step is taken as exclusive; it is inclusive.",
    "Move one of the two, or free memory only after its last step.",
)
LIFETIME = Rule(
    "alloc.lifetime",
    "error",
    "an instruction reads a value outside its lifetime and those that carry it on",
    "The liveness analysis missed a use, so the memory may hold another value by then.",
    "Keep the value alive for all of its readers.",
)
BANK = Rule(
    "alloc.bank",
    "error",
    "two conflicting groups touch one memory element, whatever their lifetimes",
    "A conflict was honoured on one side only, or only while both groups are alive.",
    "Move one of the two to another element.",
)
UNPLACED = Rule(
    "alloc.unplaced",
    "error",
    "the dump says that the allocator failed",
    "The program is too large, or the allocator missed a placement. The verdict says which.",
    "Run `ipuart fit FILE -o PLACED` for a placement, or for the proof that none exists.",
)
INFEASIBLE = Rule(
    "alloc.infeasible",
    "error",
    "no placement exists, whether none is given or one leaves out auxiliary buffers",
    "The program needs more memory, or more elements, than the tile has.",
    "Shrink or reschedule the buffers named: no allocator can place them.",
)
REFUSED = Rule(
    "alloc.refused",
    "error",
    "a model has a tensor for which its runtime refuses to plan memory",
    "The model was converted for another runtime, such as full TensorFlow Lite.",
    "Convert the model again without such tensors.",
)
UNDECIDED = Rule(
    "alloc.undecided",
    "warning",
    "neither a placement nor a proof was found in time, or a file lacks what a rule needs",
    "The problem is tight, a document has `apart_from` and no `bank_bytes`, or an NPU operator "
    "cannot be proved.",
    "For a tight problem, run `ipuart fit FILE --time-limit 60`, which needs the `solve` extra.",
)
RULES = (
    MISSING, GROUP, SIZE, RANGE, ALIGNMENT, REGION, SCRATCH, OVERLAP, LIFETIME, BANK,
    UNPLACED, INFEASIBLE, REFUSED, UNDECIDED,
)  # fmt: skip
CURES_FOR_DOCUMENTS = {
    MISSING.name: "Give every buffer its `offset`. To have a placement found, write a table.",
    RANGE.name: "Keep the buffer from 0 to the capacity and off what is reserved, or spill it.",
    ALIGNMENT.name: "Round the offset up to the buffer's alignment, and to that of its memory.",
    LIFETIME.name: "Keep the buffer's memory from its first use to its last.",
    BANK.name: "Move one of the two to another bank.",
    UNDECIDED.name: "Give each memory that has banks its `bank_bytes`, or leave out `apart_from`.",
}
