"""Putting the report's data, style and scripts into one page."""

import json
import re
from base64 import b64encode
from contextlib import suppress
from graphlib import TopologicalSorter
from hashlib import sha256
from pathlib import Path
from string import Template

from .._core.files import require_replaceable, write_atomically
from .._core.source import head_of
from .._run.outcome import Outcome
from .content import content
from .occasion import Occasion

_ASSETS = Path(__file__).parent / "assets"
_IMPORT = re.compile(r'^import {[^}]*} from "\./(.*)";$|^export ', re.MULTILINE)
_PAGE = re.compile(r"\s*<(?:!doctype\s+)?html\b", re.IGNORECASE)
_SIGN = "<title>ipuart report</title>"


def render_page(outcome: Outcome, occasion: Occasion) -> str:
    script = _script()
    # With no "<" in it, nothing from an artifact can end the element that holds the data.
    data = json.dumps(content(outcome, occasion), separators=(",", ":")).replace("<", "\\u003c")
    return Template(_assets("html")["page.html"]).substitute(
        style="".join(_assets("css").values()),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        data=data,
    )


def _assets(ending: str) -> dict[str, str]:
    return {path.name: path.read_text("utf-8") for path in sorted(_ASSETS.glob(f"*.{ending}"))}


def _script() -> str:
    """Join the modules into one, each after those that it imports. Their names must differ."""
    modules = _assets("js")
    imports = {name: filter(None, _IMPORT.findall(text)) for name, text in modules.items()}
    return _IMPORT.sub(
        "", "\n".join(map(modules.__getitem__, TopologicalSorter(imports).static_order()))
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
