"""Buffer tables: MiniMalloc's CSV, also as a spreadsheet saves it."""

from ..._core.division import Division
from ..._core.findings import Finding
from ..._core.format import Format, Options
from ..._core.source import Source
from ..._kinds.alloc.model import PROBLEM_FACTS, Alloc
from .search import Search, find, may_follow


def recognise(source: Source) -> bool:
    return _search(source).header is not None


def resembles(source: Source) -> str | None:
    return _search(source).resemblance


def read(source: Source, options: Options) -> Alloc:
    from .reading import allocation_of  # most runs meet no such file, and need not load all this

    return allocation_of(source, options)


def write(source: Source, placed: Alloc) -> str:
    from . import writing

    return writing.write(source, placed)


def divide(source: Source, alloc: Alloc, finding: Finding) -> Division[int]:
    from . import writing

    return writing.divide(source, alloc, finding)


def _search(source: Source) -> Search:
    found = find(source.opening)
    return find(source.text) if not found.header and may_follow(source.opening) else found


FORMAT = Format(
    name="table",
    kind="alloc",
    recognise=recognise,
    read=read,
    resembles=resembles,
    write=write,
    divide=divide,
    facts=PROBLEM_FACTS,
)
