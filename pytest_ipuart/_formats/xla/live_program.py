"""The module of a program that JAX has just compiled. JAX is never imported."""

from dataclasses import replace
from typing import Any

from ..._core.findings import UNREADABLE, InputError
from ..._core.source import source_of
from ..._core.wording import excerpt
from ..._kinds.collective.modules.model import Module
from . import files, hlo


def read(compiled: Any) -> Module:
    """Read a `jax.stages.Compiled`. Only its `as_text` is called."""
    __tracebackhide__ = True
    if not hasattr(compiled, "as_text"):
        got = excerpt(repr(compiled), 80)
        needed = (
            "what `jax.jit(f).lower(...).compile()` returns, or a module from `load` or `loads`"
        )
        raise TypeError(f"this needs {needed}, and got {got}")
    if not isinstance(text := compiled.as_text(), str):
        message = "`as_text()` gives no text, as in old versions of jaxlib with no device"
        cure = f"Upgrade jaxlib, or dump the program and load its {files.OPTIMISED}."
        raise InputError(UNREADABLE.finding(message, cure=cure))
    source = source_of(text.encode(errors="replace"), "")
    if not hlo.recognise(source):
        message = hlo.dismisses(source) or f"`as_text()` gives no HLO: '{excerpt(source.head, 60)}'"
        raise InputError(UNREADABLE.finding(message, cure=hlo.COMPILE_IT))
    return replace(hlo.read(source, {}), _reader=hlo.FORMAT.name)
