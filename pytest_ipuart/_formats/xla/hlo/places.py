"""The operation and the line of Python that a collective's arrays come from.

A collective's own metadata says so, unless the compiler has combined several. Such an instruction
has no metadata, or that of just one of them. Each of its arrays then goes by what made its value.
"""

import re
from functools import cache, lru_cache

from ...._core.wording import excerpt
from ...._kinds.collective.modules.records import Place
from .calls import Calls
from .collectives import Collective
from .shapes import arrays, operand_shapes
from .syntax import STRING, Computation, Document, Instruction

_FIELD = re.compile(rf"(?<!\w)(\w++)=({STRING}|[^\s}}]++)")
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{2})|([\\'\"]))")
_LIBRARY = re.compile(r"[/\\](?:site|dist)-packages[/\\]")
_MERGED = re.compile(r":[^()]*+\)\Z")
_WITH_STATE = ("while", "conditional")
_NOWHERE = Place("", "", "")
_MOST_FRAMES, _MOST_STEPS_BACK, _LONGEST = 200, 16, 200


class Places:
    def __init__(self, document: Document, calls: Calls) -> None:
        @cache
        def table(heading: str) -> dict[str, str]:
            lines = document.tables.get(heading, "").split("\n")
            return {n: text for n, _, text in (line.strip().partition(" ") for line in lines)}

        self._table, self._computations, self._callers = table, document.computations, calls.caller
        self._of_frame, self._of_metadata = cache(self._innermost_of_user), cache(self._stated)
        self._arguments_of = cache(self._arguments)
        self._values: dict[tuple[str, str], Place] = {}

    def of(self, instruction: Instruction, within: Computation) -> Place:
        return self._completed(self._own(instruction), instruction, within)

    def of_arrays(self, collective: Collective, within: Computation) -> list[Place]:
        instruction, number = collective.instruction, len(collective.moved)
        own = self._of_metadata(collective.attributes.get("metadata", ""))
        places = [own] * number
        if number > 1 or _MERGED.search(own.op_name) or not any(own):
            for position, name in enumerate(instruction.operands[:number]):
                made = self._of_value(name, within)
                if any(made) or number > 1:
                    places[position] = made._replace(beside="" if made.at == own.at else own.at)
        return [self._completed(each, instruction, within) for each in places]

    def _completed(self, place: Place, instruction: Instruction, within: Computation) -> Place:
        """Make up for a missing line with that of the wrapper or loop, or with the text's own."""
        if place.at or place.beside:
            return place
        around = self._own(call.by) if (call := self._callers.get(within.name)) else _NOWHERE
        at = around.at or f"line {instruction.line} of the HLO"
        return (place if any(place) else around)._replace(at=at)

    def _of_value(self, name: str, within: Computation) -> Place:
        """Go back from a value to the nearest instruction with a place."""
        place, passed = _NOWHERE, list[tuple[str, str]]()
        while len(passed) < _MOST_STEPS_BACK and (maker := within.instruction(name)):
            if known := self._values.get(key := (within.name, maker.name)):
                place = known
                break
            passed.append(key)
            if (own := self._own(maker)).op_name:
                place = own._replace(is_of_value=True)
                break
            name, within = self._step_back(maker, within)
        self._values |= dict.fromkeys(passed, place)
        return place

    def _step_back(self, maker: Instruction, within: Computation) -> tuple[str, Computation]:
        """Give the value that this one is mostly made of, also into a fusion and out of it."""
        call, operands = self._callers.get(within.name), maker.operands
        if maker.opcode == "parameter" and call and call.by.opcode not in _WITH_STATE:
            return self._arguments_of(within.name).get("".join(operands), ""), call.within
        if maker.opcode in (*_WITH_STATE, "tuple", "parameter", "constant") or not operands:
            return "", within
        fused = self._computations.get(dict(maker.callees).get("calls", ""))
        if fused and (root := fused.instruction(fused.root)) and self._own(root).op_name:
            return fused.root, fused
        if len(operands) == 1:
            return operands[0], within
        sizes = [sum(a.bytes for a in arrays(each)) for each in operand_shapes(maker, within)]
        return operands[sizes.index(max(sizes))], within

    def _arguments(self, callee: str) -> dict[str, str]:
        """Give the caller's operands by the numbers of the parameters."""
        return {str(n): name for n, name in enumerate(self._callers[callee].by.operands)}

    def _own(self, instruction: Instruction) -> Place:
        return self._of_metadata(instruction.attributes.get("metadata", ""))

    def _stated(self, metadata: str) -> Place:
        fields = _fields(metadata)
        function, at = self._of_frame(fields.get("stack_frame_id", ""))
        at = at or _at(fields.get("source_file", ""), fields.get("source_line", ""))
        return Place(_shown(fields.get("op_name", "")), function, at)

    def _innermost_of_user(self, frame: str) -> tuple[str, str]:
        """Give the function and the line of the innermost frame outside installed packages.

        If all frames are inside them, give the innermost of all.
        """
        innermost = "", ""
        for _ in range(_MOST_FRAMES):
            if not (fields := _fields(self._table("StackFrames").get(frame, ""))):
                break
            at = _fields(self._table("FileLocations").get(fields.get("file_location_id", ""), ""))
            function = self._table("FunctionNames").get(at.get("function_name_id", ""), "")[1:-1]
            file = self._table("FileNames").get(at.get("file_name_id", ""), "")[1:-1]
            if file and not _LIBRARY.search(file):
                return _shown(function), _at(file, at.get("line", ""))
            if not any(innermost):
                innermost = _shown(function), _at(file, at.get("line", ""))
            # XLA prints a parent's number one too high.
            parent = fields.get("parent_frame_id", "")
            frame = str(int(parent) - 1) if re.fullmatch("[0-9]{1,9}", parent) else ""
        return innermost


def _fields(text: str) -> dict[str, str]:
    return {key: value[1:-1] if value[0] == '"' else value for key, value in _FIELD.findall(text)}


def _at(file: str, line: str) -> str:
    return _shown(f"{file}:{line}" if file and line else file)


@lru_cache(2**12)
def _shown(text: str) -> str:
    """Undo the escapes of quotes, backslashes and the bytes of UTF-8, and make the text safe."""
    if "\\" in text:
        data = _ESCAPE.sub(lambda found: found[2] or bytes([int(found[1], 8)]), text.encode())
        text = data.decode(errors="replace")
    return excerpt(text, _LONGEST)
