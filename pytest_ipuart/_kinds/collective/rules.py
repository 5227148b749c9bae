"""The rules for collectives: those of a proof in its order, and last those of XLA's modules."""

from collections.abc import Sequence

from ..._core.findings import Finding, Rule
from .records import Cited

STRUCTURE = Rule(
    "collective.structure",
    "error",
    "ids, ranks, peers, groups, waits or limits make a runtime refuse or misread the file",
    "The generator targets another runtime, or numbered something wrongly.",
    "Correct the element named. The setting `collective.runtime` says whose limits apply.",
)
BOUNDS = Rule(
    "collective.bounds",
    "error",
    "a step or a transfer reaches outside a buffer",
    "An offset or count is wrong, or too few chunks are declared.",
    "Correct the offset or the count, or declare more chunks.",
)
UNMATCHED = Rule(
    "collective.unmatched",
    "error",
    "sends and receives, starts and dones, or the users of a counter, barrier or packet disagree",
    "A send or receive is missing, or has the wrong count, peer or channel.",
    "Give each send a receive with the same count, in the same order, on the same channel.",
)
DEADLOCK = Rule(
    "collective.deadlock",
    "error",
    "steps wait for each other, or for a flag that is never raised",
    "Both ends receive first, a `hasdep` is missing, or messages outgrow the FIFO.",
    "Reorder one of the steps listed, or set the missing `hasdep`.",
)
RACE = Rule(
    "collective.race",
    "error",
    "two steps or transfers touch one chunk, one of them writing, and nothing orders them",
    "A dependency is missing, or the schedule is not safe in place.",
    "Make one step wait for the other, with `depid`, `deps` and `hasdep`.",
)
UNINITIALIZED = Rule(
    "collective.uninitialized",
    "error",
    "a step or a transfer reads a chunk that nothing has written",
    "A reduction stands where a copy belongs, or a copy is missing (`<copy>` copies nothing).",
    "Write the chunk first, or read the right one.",
)
INCOMPLETE = Rule(
    "collective.incomplete",
    "error",
    "an output chunk does not end with what the collective promises",
    "An offset is wrong, a step is missing, or a copy and a reduction are mixed up.",
    "Follow the steps listed back to the first that is wrong.",
)
UNPROVED = Rule(
    "collective.unproved",
    "error",
    "the proof cannot decide, or a fault that stops it is waived or demoted",
    "A plan has rival waits or breaks an assumption, or a waived fault may hide others.",
    "Fix the fault named. To use the schedule with no proof, waive `collective.unproved` too.",
)
SUM_ORDER = Rule(
    "collective.sum_order",
    "warning",
    "the GPUs of an allreduce sum in different orders, so their floats can differ",
    "Each GPU reduces everything itself, starting from its own input.",
    "Sum each chunk on one GPU and send the result, or sum in the same order everywhere.",
)
INPUT_OVERWRITTEN = Rule(
    "collective.input_overwritten",
    "warning",
    "an out-of-place schedule overwrites the caller's input",
    "The input buffer is used as scratch.",
    "Reduce into the output or into scratch.",
)
UNCHECKED = Rule(
    "collective.unchecked",
    "warning",
    "the file does not say what the result should be, so the result was not checked",
    "Its collective is one with no fixed result, such as custom, sendrecv or alltoallv.",
    "Name the collective in an `expect` entry, or in `assert_collective_complete`.",
)
NEVER_CHOSEN = Rule(
    "collective.never_chosen",
    "warning",
    "no call can match the file, so a runtime would never use it",
    "Neither placement is offered, or the byte range is empty.",
    "Correct `inplace`, `outofplace`, `minBytes` or `maxBytes`.",
)
NOT_PORTABLE = Rule(
    "collective.not_portable",
    "warning",
    "no runtime is named, and a schedule is beyond the limits of one, hangs on one, or suits none",
    "The runtimes differ in their limits, their FIFOs and their dialects.",
    "Name yours in the setting `collective.runtime`, and the schedule is proved for that one.",
)
RELAXED_PUBLISH = Rule(
    "collective.relaxed_publish",
    "warning",
    "in an MSCCL++ plan, only a relaxed signal or a packet stands between a write and its use",
    "Relaxed operations and packets order execution, and fence no other memory.",
    "Use `signal` and `wait` after the write. Relaxed ones can say that a buffer is ready.",
)
SHARED_COUNTER = Rule(
    "collective.shared_counter",
    "warning",
    "in an MSCCL++ plan, the signals or the waits of one counter are not ordered among themselves",
    "Several blocks or threads use one channel or semaphore, so any signal may end a wait.",
    "Give each signalling and each waiting block a channel or a semaphore of its own.",
)
SCRATCH_WRAPS = Rule(
    "collective.scratch_wraps",
    "error",
    "an MSCCL++ plan admits messages at which it fails, as scratch or the count of turns wraps",
    "With `reuse_resources`, all scratch chunks share 64 MiB. A pipeline has at most 65,535 turns.",
    "Lower `max_message_size` to the safe size, or state your size in `collective.max_bytes`.",
)
SHAPE = Rule(
    "collective.shape",
    "error",
    "in an XLA module, a collective's result does not fit its operands and its groups",
    "The text was edited or damaged, as XLA's verifier refuses such a module.",
    "Dump the program again.",
)
UNCOUNTED = Rule(
    "collective.uncounted",
    "warning",
    "some of what an XLA module sends cannot be counted, so no limit on it holds",
    "It lies in a loop whose length depends on the data, or the back end states no trip count.",
    "Give the loop a fixed length, as `scan` has, or set limits only on the largest sizes.",
)
RULES = (
    STRUCTURE, BOUNDS, UNMATCHED, DEADLOCK, RACE, UNINITIALIZED, INCOMPLETE, UNPROVED,
    SUM_ORDER, INPUT_OVERWRITTEN, UNCHECKED, NEVER_CHOSEN, NOT_PORTABLE,
    RELAXED_PUBLISH, SHARED_COUNTER, SCRATCH_WRAPS, SHAPE, UNCOUNTED,
)  # fmt: skip


def at_steps(rule: Rule, message: str, steps: Sequence[Cited], cure: str = "") -> Finding:
    """A finding that stands at the first of the steps, and marks them all."""
    first, marks = steps[0], tuple(each.step for each in steps)
    line, pointer = first.step.line or None, first.pointer
    return rule.finding(message, first.place, line=line, pointer=pointer, marks=marks, cure=cure)
