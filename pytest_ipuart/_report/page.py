"""Putting the report's data, style and scripts into one page."""

import json
import re
from base64 import b64encode
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from string import Template

from .._core.files import require_replaceable, write_atomically
from .._core.source import head_of
from .._run.outcome import Outcome
from .content import content
from .occasion import Occasion

_ASSETS = Path(__file__).parent / "assets"
# The page's scripts in order. Each may use those before it as it loads.
_SCRIPTS = (
    "dom", "data", "tips", "tables", "charts", "topics", "plot", "memory", "grid", "cards",
    "overview", "search", "address", "page",
)  # fmt: skip
_PAGE = re.compile(r"\s*<(?:!doctype\s+)?html\b", re.IGNORECASE)
_SIGN = "<title>ipuart report</title>"


def render_page(outcome: Outcome, occasion: Occasion) -> str:
    def asset(name: str) -> str:
        return (_ASSETS / name).read_text(encoding="utf-8")

    script = "\n".join(asset(f"{name}.js") for name in _SCRIPTS)
    # With no "<" in it, nothing from an artifact can end the element that holds the data.
    data = json.dumps(content(outcome, occasion), separators=(",", ":")).replace("<", "\\u003c")
    return Template(asset("page.html")).substitute(
        style=asset("page.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=data,
    )


def require_page(path: Path) -> None:
    require_replaceable(path, "a web page", lambda file: bool(_PAGE.match(head_of(file))))


def withdraw(path: Path, command: list[str], cause: str = "") -> None:
    """Replace an earlier report with a page that says this run did not finish. Other files stay."""
    if _PAGE.match(start := head_of(path)) and _SIGN in start:
        notes = [cause or "It was refused or stopped, or is still running. Its output says which."]
        occasion = Occasion(command, Path.cwd(), stop="The run did not finish")
        with suppress(OSError):  # the error shows when the report itself is written
            write_atomically(path, render_page(Outcome(notes=notes), occasion).encode())
