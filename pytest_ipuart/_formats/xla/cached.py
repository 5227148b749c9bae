"""Programs that JAX took from its cache. XLA does not compile those, and so writes no plan.

For each one it leaves the finished program, under a name with no back end in it, and the options.
Nothing else shows that the dump is incomplete, or that a plan of that name is an earlier run's.
"""

import re
from collections.abc import Iterator

from ..._core.findings import UNREADABLE, InputError
from ..._core.source import Source

_FINISHED = re.compile(r"((?:\d+\.)?module_\d+\.[^.]+\.)after_optimizations\.txt")
_OPTIONS = "debug_options"
# XLA writes this file whenever it compiles, also for a back end that adds no name of its own.
_UNCOMPILED = "before_optimizations.txt"
# JAX sets this option whenever it has a folder for its cache.
_CACHE_OPTION = "xla_gpu_per_fusion_autotune_cache_dir"
_CURE = (
    "Empty the folder, and dump again with JAX_ENABLE_COMPILATION_CACHE=false. If this program "
    "needs no check, list it under `exclude`."
)


def companions(name: str) -> Iterator[str]:
    if found := _FINISHED.fullmatch(name):
        yield from (found[1] + _OPTIONS, found[1] + _UNCOMPILED)


def is_from_cache(source: Source) -> bool:
    if not _FINISHED.fullmatch(source.name) or len(source.companions) != 1:
        return False
    (companion,) = source.companions
    return companion.name.endswith(_OPTIONS) and companion.mentions(_CACHE_OPTION)


def refusal() -> InputError:
    message = (
        "this program came from JAX's compilation cache, so XLA wrote no buffer assignment for it; "
        "any buffer assignment of its name in this folder is that of another compilation"
    )
    return InputError(UNREADABLE.finding(message, cure=_CURE))
