"""The verdict on a small plan, by trying the interleavings of its threads. It shares no code with
the proof, and knows no happens-before: a race is a state in which two accesses that conflict could
both come next.

Each element has a thread of its own, except that thread 0 has the first element of every move and
the first id of every signal. The caller is a thread that writes the input and the output between
kernels, and the proxy has a thread for each element of each request.
"""

from collections import Counter, defaultdict
from itertools import count
from typing import NamedTuple

ELEMENTS = 2
"""In the smallest piece that an operation works on."""
GARBAGE = "garbage"
PACKET_SOURCES = {"upkt": 0, "rppkt": 0, "gstorepkt": 0} | dict.fromkeys(
    ("repkt", "respkt", "recpkt", "recspkt"), 1
)
PACKET_DESTINATIONS = {"cpkt": 0, "ppkt": 0, "rppkt": 0, "gstorepkt": 0} | dict.fromkeys(
    ("respkt", "recpkt", "recspkt"), 1
)


class Place(NamedTuple):
    gpu: int
    space: str
    at: int
    is_packet: bool = False

    def covered(self):
        ats = (self.at, self.at + 1) if self.is_packet else (self.at,)
        return {(self.gpu, self.space, at) for at in ats}


class Access(NamedTuple):
    call: int
    reads: tuple
    writes: tuple
    awaits: bool = True
    is_callers: bool = False


class Step(NamedTuple):
    does: str
    what: object


class Machine:
    """The threads of several calls in a row, each as a list of steps."""

    def __init__(self, source, *, in_lockstep=False):
        self.header, self.source = source["header"], source
        self.gpus = range(len(source["blocks"]))
        operations = [each for own in source["blocks"] for block in own for each in block]
        self.turns = 2 if any("ops" in each for each in operations) else 1
        self.chunk = ELEMENTS * self.turns * (2 if any(e.get("share") for e in operations) else 1)
        self.calls = 3 if self.header.get("use_double_scratch_buffer") else 2
        self.in_lockstep, self.requests = in_lockstep, count()
        self.threads, self.request_threads = defaultdict(list), defaultdict(list)
        self.needed, self.met_by = {}, defaultdict(set)
        for gpu in self.gpus:
            self._gpu(gpu)

    def place(self, gpu, buffer, at):
        inner = {"allgather": "i", "reducescatter": "o"}.get(self.header["collective"])
        if not self.header["inplace"]:
            return Place(gpu, buffer, at)
        share = min(self.source["sizes"][:2]) * self.chunk
        return Place(gpu, "io", at + (gpu * share if buffer == inner else 0))

    def whole(self, gpu, buffer):
        size = self.source["sizes"]["io".index(buffer)] * self.chunk
        return [self.place(gpu, buffer, at) for at in range(size)]

    def _gpu(self, gpu):
        timelines = [
            [
                step
                for call in range(self.calls)
                for step in (
                    (None, Step("meet", ("start", gpu, call))),
                    *self._block(gpu, tb, block, call),
                    (None, Step("meet", ("end", gpu, call))),
                )
            ]
            for tb, block in enumerate(self.source["blocks"][gpu])
        ]
        for tb, timeline in enumerate(timelines):
            for thread in {0} | {thread for thread, _ in timeline if thread is not None}:
                steps = [step for owner, step in timeline if owner in (None, thread)]
                self.threads[gpu, tb, thread] = steps
        buffers = tuple(self.whole(gpu, "i") + self.whole(gpu, "o"))
        for call in range(self.calls + 1):
            own = self.threads[gpu, "caller"]
            own.append(Step("access", Access(call, (), buffers, is_callers=True)))
            if call < self.calls:
                own += [Step("meet", (edge, gpu, call)) for edge in ("start", "end")]

    def _block(self, gpu, tb, block, call):
        syncs, barriers = count(), Counter()
        for outer in block:
            for turn in range(self.turns) if "ops" in outer else [None]:
                for operation in outer.get("ops", [outer]):
                    if operation["name"] == "barrier":
                        barriers[operation["barrier_id"]] += 1
                        key = (
                            gpu,
                            call,
                            operation["barrier_id"],
                            barriers[operation["barrier_id"]],
                        )
                        self.needed[key] = operation["num_threadblocks"]
                        self.met_by[key].add(tb)
                        yield None, Step("meet", key)
                        continue
                    steps = [*self._operation(gpu, operation, call, turn)]
                    for step in steps + ["sync"] * self.in_lockstep:
                        if step == "sync":
                            yield None, Step("meet", ("nop", gpu, tb, call, next(syncs)))
                        else:
                            yield step

    def _operation(self, gpu, operation, call, turn):
        name, via = operation["name"], operation.get("via")
        if name == "nop":
            yield "sync"
        for thread, number in enumerate(operation.get("semaphore_ids", ())):
            yield (
                thread,
                Step("wait" if "acquire" in name else "signal", ("semaphore", gpu, number)),
            )
        for thread, (peer, number) in enumerate(operation.get("links", ())):
            if name.endswith("wait"):
                yield thread, Step("wait", (via, peer, gpu, number))
            elif name != "flush":
                signal = Step("signal", key := (via, gpu, peer, number))
                yield thread, self._post(key, [signal]) if via == "port" else signal
        if "src" in operation:
            yield from self._moves(gpu, operation, call, turn)

    def _post(self, port, steps):
        request = next(self.requests)
        for number, step in enumerate(steps):
            self.threads["proxy", request, number] = [Step("turn", (port, request)), step]
            self.request_threads[request].append(("proxy", request, number))
        return Step("post", (port, request))

    def _moves(self, gpu, operation, call, turn):
        name, sources, targets = operation["name"], operation["src"], operation["dst"]
        if name not in ("put", "pws", "pwsf", "ppkt", "get"):
            yield from self._flow(gpu, operation, sources, targets, 0, call, turn)
            return
        for thread, (source, target) in enumerate(zip(sources, targets, strict=True)):
            if name == "get":
                indexes = [{"index": each["index"]} for each in (target, source)]
                source, target = source | indexes[0], target | indexes[1]
            elif operation["via"] == "memory":
                source = source | {"buffer": sources[0]["buffer"]}
            yield from self._flow(gpu, operation, [source], [target], thread, call, turn)

    def _flow(self, gpu, operation, sources, targets, thread, call, turn):
        name, is_port = operation["name"], operation["via"] == "port"
        first_packet = 0 if name == "ppkt" and is_port else PACKET_SOURCES.get(name, 99)
        sources = [(each, at >= first_packet) for at, each in enumerate(sources)]
        targets = [(e, at >= PACKET_DESTINATIONS.get(name, 99)) for at, e in enumerate(targets)]
        number, of = operation["share"] or (0, 1)
        length = sources[0][0]["size"] * self.chunk // of
        elements = range(number * length, (number + 1) * length)
        if turn is not None and "pkt" not in name:
            unit = self.chunk // self.turns
            elements = elements[turn * unit : (turn + 1) * unit]

        def accesses(sources, targets, **options):
            for element in elements:
                reads, writes = (
                    [p for use in side for p in self._places(gpu, *use, element, call, is_port)]
                    for side in (sources, targets)
                )
                writes = [place for place in writes if [place] != reads]
                yield Step("access", Access(call, tuple(reads), tuple(writes), **options))

        def dealt(steps):
            family = "pkt" if "pkt" in name else name == "glres"
            return (((family, at) if at else 0, step) for at, step in enumerate(steps))

        if not is_port:
            yield from dealt(accesses(sources, targets))
            return
        if name == "rppkt":
            yield from (*dealt(accesses(sources, [])), "sync")
        ((target, _),) = targets
        port = ("port", gpu, target["gpu"], 0)
        yield thread, self._post(port, list(accesses(sources, targets, awaits=False)))
        if name in ("pws", "pwsf"):
            yield thread, (posted := self._post(port, [Step("signal", port)]))
        if name == "pwsf":
            yield thread, Step("flush", posted.what[1])

    def _places(self, gpu, operand, is_packet, element, call, is_port):
        at, buffer = operand["index"] * self.chunk + element, operand["buffer"]
        is_direct = not (is_port or "gpu" in operand or "group" in operand)
        for owner in operand.get("group", [operand.get("gpu", gpu)]):
            if buffer == "s":
                changes = self.calls == 3 and (is_packet or is_direct)
                half = call % 2 if changes else 0
                yield Place(owner, f"s{half}", 2 * at if is_packet else at, is_packet)
            else:
                sought_on = owner if is_direct else gpu if "gpu" in operand or not is_port else 0
                yield self.place(sought_on, buffer, at)._replace(gpu=owner)


class Search:
    """A state is how far each thread has come, and the order in which requests were posted."""

    def __init__(self, machine):
        self.machine = machine
        names = {name: number for number, name in enumerate(machine.threads)}
        self.threads = list(machine.threads.values())
        self.of_request = {r: [names[n] for n in own] for r, own in machine.request_threads.items()}
        self.where = defaultdict(list)
        self.touched = {}
        for thread, steps in enumerate(self.threads):
            for at, (does, what) in enumerate(steps):
                self.where[does, what[0] if does == "post" else what].append((thread, at))
                if does == "access":
                    self.touched[thread, at] = [
                        set().union(*(place.covered() for place in side))
                        for side in (what.reads, what.writes)
                    ]
                    for place in what.writes:
                        self.where["packet", what.call, place].append((thread, at))
        self.values = {}

    def done(self, positions, *key):
        return sum(positions[thread] > at for thread, at in self.where[key])

    def has_ended(self, positions, request):
        return all(positions[thread] == 2 for thread in self.of_request[request])

    def can_go(self, positions, posted, thread):
        if positions[thread] == len(self.threads[thread]):
            return False
        does, what = self.threads[thread][positions[thread]]
        if does == "meet":
            is_full = len(self.machine.met_by[what]) == self.machine.needed.get(what, 0)
            return is_full and all(positions[each] >= at for each, at in self.where[does, what])
        if does == "wait":
            initial = self.machine.source["semaphores"][what[2]] if what[0] == "semaphore" else 0
            return initial + self.done(positions, "signal", what) > self.done(positions, does, what)
        if does == "turn":
            ahead = posted[: posted.index(what)] if what in posted else None
            return ahead is not None and all(
                self.has_ended(positions, request) for port, request in ahead if port == what[0]
            )
        if does == "access" and what.awaits:
            packets = (place for place in what.reads if place.is_packet)
            return all(self.done(positions, "packet", what.call, place) for place in packets)
        return does != "flush" or self.has_ended(positions, what)

    def is_choice(self, thread, at, with_accesses):
        """Any other step only ever enables more, so nothing is lost by taking it at once."""
        does, what = self.threads[thread][at]
        if does in ("wait", "post"):
            users = self.where[does, what[0] if does == "post" else what]
            return len({user for user, _ in users}) > 1
        return does == "access" and with_accesses

    def after(self, state, thread, with_accesses, on_access=None):
        """The state after this thread's step and all that need no choice, and the choices then."""
        positions, posted = list(state[0]), state[1]
        ready = [] if thread is None else [thread]
        while True:
            for each in ready:
                does, what = self.threads[each][positions[each]]
                if does == "post":
                    posted = tuple(sorted((*posted, what), key=lambda request: request[0]))
                elif does == "access" and on_access:
                    on_access((each, positions[each]), what)
                positions[each] += 1
            able = [t for t in range(len(positions)) if self.can_go(positions, posted, t)]
            if not (
                ready := [t for t in able if not self.is_choice(t, positions[t], with_accesses)]
            ):
                return (tuple(positions), posted), able

    def states(self, *, with_accesses):
        pending = [self.after(((0,) * len(self.threads), ()), None, with_accesses)]
        seen = set()
        while pending:
            state, able = pending.pop()
            yield state[0], able
            for thread in able:
                onward = self.after(state, thread, with_accesses)
                if onward[0] not in seen:
                    seen.add(onward[0])
                    pending.append(onward)

    def can_hang(self):
        ends = tuple(map(len, self.threads))
        return any(not able and at != ends for at, able in self.states(with_accesses=False))

    def is_unbalanced(self):
        """A signal is left over for the next call, or a port forwards packets that never exist."""
        counters = [key[1] for key in self.where if key[0] in ("signal", "wait")]
        accesses = [key[1] for key in self.where if key[0] == "access"]
        return any(
            len(self.where["signal", each]) != len(self.where["wait", each]) for each in counters
        ) or any(
            place.is_packet and not self.where["packet", access.call, place]
            for access in accesses
            for place in access.reads
        )

    def can_race(self):
        accesses = [key[1] for key in self.where if key[0] == "access"]
        plain = {place[:3] for each in accesses for place in each.writes if not place.is_packet}
        for positions, able in self.states(with_accesses=True):
            for thread, at in enumerate(positions):
                is_polling = (thread, at) in self.touched and thread not in able
                places = self.threads[thread][at].what.reads if is_polling else ()
                if any(place.is_packet and place.covered() & plain for place in places):
                    return True  # It can take the plain data for a packet's flag.
            steps = [(t, positions[t]) for t in able if (t, positions[t]) in self.touched]
            effects = [self.effects(positions, step) for step in steps]
            for one, (_, writes) in enumerate(effects):
                others = effects[:one] + effects[one + 1 :]
                if any(writes & touched for touched, _ in others):
                    return True
        return False

    def effects(self, positions, step):
        """All that it touches, and what it changes. A packet that is there already is no change."""
        reads, writes = self.touched[step]
        access = self.threads[step[0]][step[1]].what
        changed = set(writes)
        for place in (place for place in access.writes if place.is_packet):
            there = [w for w in self.where["packet", access.call, place] if positions[w[0]] > w[1]]
            if there and all(self.values[each] == self.values[step] for each in there):
                changed -= place.covered()
        return reads | writes, changed

    def computes_wrongly(self):
        """In some order of the rival waits. A value is a multiset of (GPU, input element)."""
        machine, memory, faults = self.machine, {}, []

        def on_access(step, access):
            if access.is_callers:
                gpu = access.writes[0].gpu
                if access.call:
                    held = [memory.get(p[:3]) for p in machine.whole(gpu, "o")]
                    promised = [(access.call - 1, False, v) for v in _promised(machine, gpu)]
                    faults.append(held != promised)
                for at, place in enumerate(machine.whole(gpu, "i")):
                    memory[place[:3]] = access.call, False, Counter([(gpu, at)])
                return
            value = Counter()
            for place in access.reads:
                call, is_packet, held = memory.get(place[:3], (None, None, None))
                is_whole = all(
                    memory.get(each) == memory.get(place[:3]) for each in place.covered()
                )
                is_good = (call, is_packet, is_whole) == (access.call, place.is_packet, True)
                faults.append(not is_good)
                value += held if is_good else Counter([GARBAGE])
            self.values[step] = value
            for place in access.writes:
                memory.update(dict.fromkeys(place.covered(), (access.call, place.is_packet, value)))

        pending, seen = [(((0,) * len(self.threads), ()), None, {})], set()
        while pending:
            state, thread, before = pending.pop()
            memory.clear()
            memory.update(before)
            state, able = self.after(state, thread, False, on_access)
            if (key := (state, repr(sorted(memory.items())))) not in seen:
                seen.add(key)
                pending += [(state, each, dict(memory)) for each in able]
        return any(faults)


def _promised(machine, gpu):
    collective, gpus = machine.header["collective"], machine.gpus
    inputs, outputs = (size * machine.chunk for size in machine.source["sizes"][:2])
    for at in range(outputs):
        if collective == "allgather":
            yield Counter([divmod(at, inputs)])
        elif collective == "alltoall":
            rank, within = divmod(at, share := inputs // len(gpus))
            yield Counter([(rank, gpu * share + within)])
        else:
            start = gpu * outputs if collective == "reducescatter" else 0
            yield Counter((rank, start + at) for rank in gpus)


def verdict(source):
    """The first of "stuck", "race" and "wrong" that applies, or "correct"."""
    # A warp may hold its threads together, so a plan must get through in that way too.
    search, held_together = Search(Machine(source)), Search(Machine(source, in_lockstep=True))
    if search.is_unbalanced() or held_together.can_hang() or search.can_hang():
        return "stuck"
    is_wrong = search.computes_wrongly()
    return "race" if search.can_race() else "wrong" if is_wrong else "correct"
