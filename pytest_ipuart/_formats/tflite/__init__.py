"""The offline memory plan of TFLite Micro, which Arm's Vela writes into a .tflite model.

The model may be a file of its own, or an array in a C source.
"""

import re

from ..._core.findings import InputError
from ..._core.format import Format, Options
from ..._core.source import Source
from ..._kinds.alloc import fallbacks
from ..._kinds.alloc.model import MODEL_FACTS, NPU_FACTS, Alloc
from .arrays import is_c, models_in, planned_arrays
from .document import MARK, Planned, may_have_plan, planned_of
from .flatbuffer import damaged

FACTS = ("verdict", *MODEL_FACTS, *NPU_FACTS, "capacity_bytes", "headroom_bytes")
_SUMMARY = re.compile(r".+_summary_.+\.csv")
_NO_PLAN = "it is a TFLite model with no offline memory plan"
_NO_PLAN_FROM_VELA = f"{_NO_PLAN}, though Vela writes one into each of its models"
_NOT_COMPILED = f"{_NO_PLAN}; check the model that Vela makes of it"


def recognise(source: Source) -> bool:
    if not _has_mark(source):
        return _is_named(source, ".tflite")
    try:
        with source.mapped() as data:
            return may_have_plan(data)
    except InputError:
        return True


def resembles(source: Source) -> str | None:
    return _NO_PLAN_FROM_VELA if _is_named(source, "_vela.tflite") else None


def dismisses(source: Source) -> str | None:
    return _NOT_COMPILED if _has_mark(source) else None


def read(source: Source, options: Options) -> Alloc:
    if not _has_mark(source):
        raise damaged(f"bytes 4 to 7 are not '{MARK.decode()}'")
    with source.mapped() as data:
        planned = planned_of(data)
    return _allocation([planned], options)


def _allocation(models: list[Planned], options: Options) -> Alloc:
    from .reading import allocation_of  # most runs meet no model, and need not load all this

    return allocation_of(models, options.get("capacity"))


def _has_mark(source: Source) -> bool:
    return source.start[4:8] == MARK


def _is_named(source: Source, ending: str) -> bool:
    """Whether the name has this ending, and is not that of a ._ file, which macOS leaves about."""
    name = source.name.lower().removesuffix(".gz")
    return name.endswith(ending) and not name.startswith("._")


def _is_by_product(name: str) -> bool:
    return bool(_SUMMARY.fullmatch(name))


def _resembles_arrays(source: Source) -> str | None:
    is_near = "_vela" in source.name.lower() and is_c(source)
    return _NO_PLAN_FROM_VELA if is_near and (source.is_lfs_pointer or models_in(source)) else None


def _read_arrays(source: Source, options: Options) -> Alloc:
    return _allocation([array.planned() for array in planned_arrays(source)], options)


FORMAT = Format(
    name="tflite",
    kind="alloc",
    recognise=recognise,
    read=read,
    resembles=resembles,
    dismisses=dismisses,
    is_binary=True,
    is_by_product=_is_by_product,
    expectations=fallbacks.KEYS,
    facts=FACTS,
)
C_FORMAT = Format(
    name="tflite-c",
    kind="alloc",
    recognise=lambda source: bool(planned_arrays(source)),
    read=_read_arrays,
    resembles=_resembles_arrays,
    dismisses=lambda source: _NOT_COMPILED if models_in(source) else None,
    expectations=fallbacks.KEYS,
    facts=FACTS,
)
