"""Putting the report's data, style and scripts into one page."""

import json
from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from string import Template

from .._engine.outcome import Outcome
from .content import content

_ASSETS = Path(__file__).parent / "assets"
_SCRIPTS = ("dom.js", "charts.js", "memory.js", "grid.js", "page.js")


def render_page(outcome: Outcome, folder: str) -> str:
    def asset(name: str) -> str:
        return (_ASSETS / name).read_text(encoding="utf-8")

    script = "\n".join(map(asset, _SCRIPTS))
    # With no "<" in it, nothing from an artifact can end the element that holds the data.
    data = json.dumps(content(outcome, folder), separators=(",", ":")).replace("<", "\\u003c")
    return Template(asset("page.html")).substitute(
        style=asset("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=data,
    )
