"""Giving summaries back to their models, where a buffer on stdout has delayed them.

Models are announced on stderr, and their summaries are printed to stdout. Each stream keeps its
order. So a model that was given no summary, and a later summary that was given no model, show a
delay. If there are as many of the one as of the other, models and summaries pair up in order.
"""

from collections.abc import Sequence
from itertools import groupby

from ..document import Document
from .stamps import Message

_SUMMARY = ("devices", "device_subgraphs", "running_subgraphs", "may_omit_cpu")


def paired(compilations: Sequence[Document], messages: Sequence[Message]) -> list[Document]:
    if len(compilations) < 3:
        return list(compilations)
    printed = {
        message.line
        for message in messages
        if not message.logger and ("No. of " in message.text or "VAIML" in message.text)
    }

    def is_stray(each: Document) -> bool:
        is_bare = each["line"] in printed and not (each["listing"] or each["providers"])
        return is_bare and _has_summary(each)

    result: list[Document] = []
    since_stray: list[Document] = []
    for are_strays, group in groupby(compilations, is_stray):
        if not are_strays:
            since_stray = list(map(dict, group))
            result += since_stray
        elif not _pair(since_stray, strays := list(group)):
            result += strays
    return result


def _has_summary(compilation: Document) -> bool:
    return bool(compilation["devices"] or compilation["device_subgraphs"])


def _pair(models: Sequence[Document], strays: Sequence[Document]) -> bool:
    """Deal all the summaries to the models in order, if there is one for each, and say if so."""
    summaries = [_printed_part(each) for each in (*models, *strays) if _has_summary(each)]
    if len(summaries) != len(models):
        return False
    for model, summary in zip(models, summaries, strict=True):
        if _has_summary(model):
            model["fatals"] = [each for each in model["fatals"] if not _is_of_vaiml(each)]
        elif model["ending"] == "truncated":
            model["ending"] = None
        model |= summary | {"fatals": [*model["fatals"], *summary["fatals"]]}
    for stray in strays:
        models[-1]["fatals"] += [each for each in stray["fatals"] if not _is_of_vaiml(each)]
        for field in ("also_named", "unrecognized"):
            models[-1][field] = [*models[-1][field], *stray[field]]
    return True


def _printed_part(compilation: Document) -> Document:
    """Return what a compilation printed to stdout: its summary, and VAIML's failures."""
    fatals = list(filter(_is_of_vaiml, compilation["fatals"]))
    return {field: compilation[field] for field in _SUMMARY} | {"fatals": fatals}


def _is_of_vaiml(fatal: Document) -> bool:
    return fatal.get("source") == "vaiml"
