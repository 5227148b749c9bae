"""Keeping a log that says little from taking the place of a fuller record."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Any

from ..._core.form import Form
from . import explain
from .canonical import Recorded, recorded
from .pairing import pair_up
from .providers import LOG_PLACEMENTS, VITIS_PROVIDER


class _Detail(IntEnum):
    """How much a log says of a compilation."""

    MERE_LOAD = 0
    SUMMARY = 1
    COMPILER_RUN = 2


def unfit_to_replace(old: Form, new: Form) -> str | None:
    """A cache hit logs almost nothing, and so does ONNX Runtime at its default level."""

    def detail(run: Recorded) -> _Detail:
        return _detail(run.figures, run.head)

    if old.sections and new.sections:
        pairs, removed, _ = pair_up(old, new)
        details = [(detail(before.run), detail(after.run)) for before, after in pairs]
        if all(detail(run) == _Detail.MERE_LOAD for run in recorded(new)):
            details += [(detail(gone.run), _Detail.MERE_LOAD) for gone in removed]
    else:  # a brief golden has only its facts to go by
        details = [(_detail(old.facts, {}), _detail(new.facts, {}))]
    # Where a provider fails, the log says less because there is less: that is a regression.
    if _has_failures(new) or not any(before > after for before, after in details):
        return None
    if _is_of_session(new) or _is_of_session(old):
        cause = "this says less of where nodes run than was recorded before"
        remedy = f"{LOG_PLACEMENTS}, or profile a run, as before"
    else:
        cause = "this looks like a cache hit: the log lacks a compiler run that was recorded before"
        remedy = f"{explain.NO_CACHE} and run again"
    return f"{cause}; {remedy} (if the log is meant to say less, delete its golden)"


def _is_of_session(form: Form) -> bool:
    """Whether ONNX Runtime told it, and not Vitis AI."""
    providers = form.facts.get("providers")
    return _any_has("source", form) or bool(providers and VITIS_PROVIDER not in providers)


def _has_failures(form: Form) -> bool:
    return _any_has("failures", form) or bool(form.facts.get("failed_providers"))


def _any_has(key: str, form: Form) -> bool:
    return bool(form.sections) and any(key in run.head for run in recorded(form))


def _detail(facts: Mapping[str, Any], head: Mapping[str, Any]) -> _Detail:
    if head.get("listing") == "refusals" and facts["cpu_ops"] is None:
        return _Detail.MERE_LOAD
    has_spoken = any(
        head.get(key) not in (None, "planned") for key in ("listing", "ending", "fatals")
    )
    # With nothing on the accelerator there is no cache to hit: that is a regression.
    if has_spoken or facts.get("cpu_by_type") is not None or facts.get("accelerator_ops") == 0:
        return _Detail.COMPILER_RUN
    if facts.get("unit") is not None or facts.get("subgraphs") is not None:
        return _Detail.SUMMARY
    return _Detail.MERE_LOAD
