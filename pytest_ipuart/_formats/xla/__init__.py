"""XLA's buffer assignments, as `--xla_dump_to` writes them. `hlo` reads the programs."""

from ..._core.format import Format, Options
from ..._core.source import Source
from ..._core.wording import excerpt
from ..._kinds.alloc.model import Alloc
from . import cached, files, hlo
from .fact_names import FACTS
from .parts import OPENINGS, plain


def recognise(source: Source) -> bool:
    if cached.is_from_cache(source):
        return True
    first, _, rest = plain(source.head).lstrip().partition("\n")
    is_opening = first.strip() == OPENINGS[files.ADDRESSES]
    return is_opening and "allocation ".startswith(rest.lstrip()[: len("allocation ")])


def resembles(source: Source) -> str | None:
    for part in files.COMPANIONS:
        stem = files.stem(source.name, part)
        if stem is not None and source.head.lstrip().startswith(OPENINGS[part]):
            main = excerpt(stem + files.ADDRESSES, 160)
            lack = f"its main file {main} is missing or was not given"
            return f"it is a part of an XLA buffer assignment, and {lack}"
    if f"\n{OPENINGS[files.ADDRESSES]}" in source.head and "\nallocation 0: " in source.head:
        return "it holds an XLA buffer assignment, but does not start with it"
    return None


def dismisses(source: Source) -> str | None:
    if files.is_by_product(source.name) and not hlo.dismisses(source):
        return (
            "of an XLA dump, only the buffer assignment and the optimised module are checked, "
            f"whose names end in {files.ADDRESSES} and {files.OPTIMISED}; "
            "if you ask XLA for another form of dump, add --xla_dump_hlo_as_text to get them"
        )
    return None


def read(source: Source, options: Options) -> Alloc:
    from .reading import allocation_of  # most runs meet no such file, and need not load all this

    return allocation_of(source, options)


FORMAT = Format(
    name="xla-plan",
    kind="alloc",
    recognise=recognise,
    read=read,
    resembles=resembles,
    dismisses=dismisses,
    companions=lambda name: [*files.companions(name), *cached.companions(name)],
    belongs_to=files.belongs_to,
    naming=files.NAMING,
    is_by_product=files.is_by_product,
    facts=FACTS,
)
