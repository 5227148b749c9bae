"""Legality checks and semantic snapshots for accelerator compiler artifacts."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._api import *  # noqa: F403

# ruff: noqa: F405
__all__ = [
    "Alloc",
    "Artifact",
    "ArtifactError",
    "ArtifactWarning",
    "Buffer",
    "Change",
    "Collective",
    "Drift",
    "Finding",
    "Partition",
    "Patches",
    "alloc_from_buffers",
    "assert_alloc_legal",
    "assert_collective_complete",
    "assert_collectives",
    "assert_partition",
    "assert_patches_in_bounds",
    "check",
    "collectives_of",
    "diff",
    "from_dict",
    "load",
    "loads",
    "partition_from_session",
]

if not TYPE_CHECKING:
    # Every pytest run in the environment imports this package, so the API loads at first use.
    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import _api

        return getattr(_api, name)

    def __dir__() -> list[str]:
        return list(__all__)
