"""From records to XML, in the plain form that every runtime's lexer reads."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

from ..._kinds.collective.schedules.records import Gpu, Header

_ATTRIBUTE_NAMES = {"min_bytes": "minBytes", "max_bytes": "maxBytes"}
_NO_ATTRIBUTES = ("gpu", "tb", "line", "blocks", "steps")


def to_xml(header: Header, gpus: Iterable[Gpu]) -> str:
    lines = [f"<algo{_attributes(header._asdict())}>"]
    for gpu in gpus:
        lines.append(f"  <gpu{_attributes(gpu._asdict())}>")
        for block in gpu.blocks:
            lines.append(f"    <tb{_attributes(block._asdict())}>")
            lines += [f"      <step{_attributes(step._asdict())}/>" for step in block.steps]
            lines.append("    </tb>")
        lines.append("  </gpu>")
    return "\n".join([*lines, "</algo>", ""])


def _attributes(fields: Mapping[str, Any]) -> str:
    return "".join(
        f' {_ATTRIBUTE_NAMES.get(name, name)}="{_spelled(value)}"'
        for name, value in fields.items()
        if value is not None and name not in _NO_ATTRIBUTES
    )


def _spelled(value: str | int) -> str:
    return escape(value) if isinstance(value, str) else str(int(value))
