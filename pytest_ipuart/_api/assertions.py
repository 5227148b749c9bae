"""Assertions for users' own tests."""

import warnings
from collections.abc import Collection, Mapping
from typing import Any

from .._core.artifact import Artifact
from .._core.wording import inert, unknown_name
from .._kinds.alloc.model import Alloc
from .._kinds.collective.modules.model import Module
from .._project.settings_reader import check_expectation
from .._render.findings import finding_lines
from .artifacts import checked, collectives_of
from .context import context_of

_PLACE_THEM = (
    "    next: Give each buffer its offset. To ask only whether a placement exists, "
    'assert that facts["verdict"] is "fits".'
)
_NO_STEPS = (
    "an XLA module has no steps, so nothing shows that its result is complete\n"
    "    next: Set limits on what it sends with `assert_collectives`."
)


class ArtifactWarning(UserWarning):
    """A finding of severity warning, passed on by an assertion helper."""


def assert_alloc_legal(artifact: Artifact) -> None:
    """Fail on all that would fail this allocation's ``::check``, and if nothing is placed."""
    __tracebackhide__ = True
    _assert_sound(artifact, "alloc", {})
    if not isinstance(artifact, Alloc) or artifact.state != "problem":
        return
    if artifact.tile is None:
        message = f"{inert(artifact.name)}: no buffer has an offset, so no address was checked"
        raise AssertionError(f"{message}\n{_PLACE_THEM}")
    # Such a dump has no key for addresses, so no allocator can have left them out.
    message = "a tile dump with no `version` has no addresses, so none was checked"
    warnings.warn(message, ArtifactWarning, stacklevel=2)


def assert_patches_in_bounds(artifact: Artifact) -> None:
    """Fail on all that would fail this patch table's ``::check``."""
    __tracebackhide__ = True
    _assert_sound(artifact, "patch", {})


def assert_partition(
    artifact: Artifact,
    *,
    min_offload: float | None = None,
    max_cpu_ops: int | None = None,
    max_subgraphs: int | None = None,
    not_on_cpu: Collection[str] | None = None,
    only_on_cpu: Collection[str] | None = None,
    allowed_reasons: Collection[str] | None = None,
    target: str | None = None,
    provider: str | None = None,
) -> None:
    """Fail on all that would fail ``::check``, and unless every compilation meets these too."""
    __tracebackhide__ = True
    expectation = {
        "min_offload": min_offload,
        "max_cpu_ops": max_cpu_ops,
        "max_subgraphs": max_subgraphs,
        "target": target,
        "provider": provider,
        "not_on_cpu": _as_list(not_on_cpu),
        "only_on_cpu": _as_list(only_on_cpu),
        "allowed_reasons": _as_list(allowed_reasons),
    }
    _assert_sound(artifact, "partition", expectation)


def assert_collective_complete(
    artifact: Artifact, collective: str | None = None, *, root: int | None = None
) -> None:
    """Fail on all that would fail ``::check``, and unless the schedule computes ``collective``."""
    __tracebackhide__ = True
    if isinstance(artifact, Module):
        raise AssertionError(f"{inert(artifact.name)}: {_NO_STEPS}")
    _assert_sound(artifact, "collective", {"collective": collective, "root": root})


def assert_collectives(
    compiled: Any, *, min: Mapping[str, float] | None = None, max: Mapping[str, float] | None = None
) -> None:
    """Fail unless a compiled JAX function, or a loaded module, is legal and within these limits."""
    __tracebackhide__ = True
    module = collectives_of(compiled)
    limits = {side: bounds for side, bounds in (("min", min), ("max", max)) if bounds}
    check_expectation(limits)
    if unknown := sorted({*(min or ()), *(max or ())} - module.facts.keys()):
        raise ValueError(unknown_name("fact", unknown[0], module.facts))
    _assert_sound(module, "collective", limits)


def _as_list(names: Collection[str] | None) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else list(names)


def _assert_sound(artifact: Artifact, kind: str, expectation: Mapping[str, Any]) -> None:
    __tracebackhide__ = True
    if not isinstance(artifact, Artifact) or artifact.kind != kind:
        is_session = hasattr(artifact, "get_providers")
        hint = "; pass partition_from_session(session)" if is_session else ""
        raise TypeError(f"this needs a loaded {kind} artifact, and got {artifact!r:.80}{hint}")
    stated = {key: value for key, value in expectation.items() if value is not None}
    check_expectation(stated)
    result = checked(artifact, [stated])
    known = [finding for finding in result.findings if finding.is_known]
    singly = [[f] for f in result.findings if f.severity == "warning" and not f.is_known]
    for findings in filter(None, [*singly, known]):
        message = "\n".join(finding_lines(result.path, findings))
        warnings.warn(message, ArtifactWarning, stacklevel=3)
    if result.errors:
        verbose = context_of(artifact).verbose
        raise AssertionError("\n".join(finding_lines(result.path, result.errors, verbose=verbose)))
