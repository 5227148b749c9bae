"""The three parts of a plan, whether one file holds them or three do."""

import re
from itertools import pairwise
from typing import NamedTuple

from ..._core.findings import UNREADABLE, Finding, InputError, Rule
from ..._core.source import Source
from ..._core.wording import excerpt
from . import files

OPENINGS = {
    files.ADDRESSES: "BufferAssignment:",
    files.USES: "Total bytes used:",
    files.LIVE_RANGES: "HloLiveRange",
}
_WITHHELD = "HloLiveRange not available"
DUMP_AGAIN = "Dump the program again into an empty folder, and keep all of its files."


class PlanPart(NamedTuple):
    text: str
    first_line: int = 1
    companion: str = ""
    """The name of the file that holds the part, or empty if that is the artifact's own."""

    def finding(self, rule: Rule, message: str, line: int | None = None) -> Finding:
        if not self.companion:
            return rule.finding(message, line=line, cure=DUMP_AGAIN)
        where = excerpt(self.companion, 160) + (f", line {line}" if line else "")
        return rule.finding(message, where, cure=DUMP_AGAIN)

    def refusal(self, message: str, line: int | None = None) -> InputError:
        return InputError(self.finding(UNREADABLE, message, line))

    def line_at(self, position: int) -> int:
        return self.first_line + self.text.count("\n", 0, position)


class Parts(NamedTuple):
    addresses: PlanPart
    uses: PlanPart | None
    live_ranges: PlanPart | None
    are_ranges_withheld: bool
    """Whether XLA wrote, in place of the live ranges, that it no longer had them."""
    report: Source | None


def plain(text: str) -> str:
    """Make line ends and spaces plain. A plan pasted from a bug report may have no-break spaces."""
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")


def parts_of(source: Source) -> Parts:
    found = _split(PlanPart(plain(source.text)))
    for companion in source.companions:
        for name in files.COMPANIONS:
            if name not in found and files.stem(companion.name, name) is not None:
                found[name] = _of_companion(companion, OPENINGS[name])
    if files.ADDRESSES not in found:
        raise PlanPart("").refusal(
            f"the buffer assignment is cut short within '{OPENINGS[files.ADDRESSES]}'", 1
        )
    ranges = found.get(files.LIVE_RANGES)
    is_withheld = ranges is not None and ranges.text.lstrip().startswith(_WITHHELD)
    reports = (c for c in source.companions if files.stem(c.name, files.REPORT) is not None)
    return Parts(
        addresses=found[files.ADDRESSES],
        uses=found.get(files.USES),
        live_ranges=None if is_withheld else ranges,
        are_ranges_withheld=is_withheld,
        report=next(reports, None),
    )


def _split(whole: PlanPart) -> dict[str, PlanPart]:
    text, starts = f"\n{whole.text}", {}
    for name, opening in OPENINGS.items():
        places = [each.start() for each in re.finditer(rf"\n[ \t]*+{re.escape(opening)}", text)]
        if len(places) > 1:
            second = f"a second buffer assignment starts here, with '{opening}'"
            message = f"{second}; keep each in a file of its own"
            raise whole.refusal(message, whole.line_at(places[1]))
        starts.update(dict.fromkeys(places, name))
    return {
        starts[start]: PlanPart(whole.text[start:end], whole.line_at(start))
        for start, end in pairwise([*sorted(starts), len(whole.text)])
    }


def _of_companion(source: Source, opening: str) -> PlanPart:
    part = PlanPart("", companion=source.name)
    try:
        text = plain(source.text)
    except InputError as error:
        raise InputError(
            *(f._replace(where=excerpt(source.name, 160)) for f in error.findings)
        ) from None
    if source.is_lfs_pointer:
        raise part.refusal("this is a git-lfs pointer, not the file itself; run `git lfs pull`")
    if not plain(source.head).lstrip().startswith(opening):
        raise part.refusal(f"the file is empty, cut short or another: it lacks '{opening}'")
    return part._replace(text=text)
