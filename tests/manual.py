"""Follow a page of the manual as a reader would, in the working directory.

- A block is saved as a file if the sentence before it ends with the file's name and a colon.
- In a `console` block, each line that starts with `$` is run, and must print the lines below it.
  A line of three dots stands for any lines. A command that shows no output only has to succeed.
- `cd FOLDER` copies that folder of the checkout into the working directory.
"""

import os
import re
import shutil
import subprocess
from difflib import SequenceMatcher
from pathlib import Path

from .support import ROOT, write

NEED_A_COMPILER = ("onnx-runtime.md", "tflite.md", "xla.md")
"""The pages that `tests/live` follows."""
IS_WRITING = bool(os.environ.get("IPUART_WRITE_DOCS"))
BLOCK = re.compile(
    r"(?:`(?P<name>[\w./-]+\.(?:csv|json|log|map|py|toml|xml))`:\n\n)?"
    r"^```(?P<language>\w+)\n(?P<body>.*?)^```$",
    re.MULTILINE | re.DOTALL,
)
_COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
_ANSWER = re.compile(r"\[y,n,d,q,\?\]\? (.*\n)")
_PYTESTS_LAYOUT = re.compile(r"^(?:[=_-]{3}|FAILED |[.F]+ +\[).*\n", re.MULTILINE)
# With one author and one date, a commit has the same id everywhere.
_COMMITTER = {"NAME": "Example", "EMAIL": "example@example.org", "DATE": "2026-03-02T09:00:00Z"}
_ENVIRONMENT = {
    "COLUMNS": "88",
    "GIT_CONFIG_GLOBAL": os.devnull,
    **{f"GIT_{who}_{key}": v for who in ("AUTHOR", "COMMITTER") for key, v in _COMMITTER.items()},
}


def follow(page: Path, programs: Path) -> None:
    """Follow the page with the `python`, `pytest` and `ipuart` of the folder ``programs``.

    With IPUART_WRITE_DOCS=1, output that is no longer true is rewritten, and does not fail.
    """

    def follow_block(block):
        if block["name"]:
            write(block["name"], block["body"])
        if block["language"] != "console":
            return block[0]
        replayed = _COMMAND.sub(lambda each: _replay(*each.groups(), programs), block["body"])
        return block[0].replace(block["body"], replayed)

    text = BLOCK.sub(follow_block, page.read_text(encoding="utf-8"))
    if IS_WRITING:
        write(page, text)


def run(command, programs, typed=""):
    return subprocess.run(
        command,
        shell=True,
        env=os.environ | _ENVIRONMENT | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
        input=typed,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )


def _replay(command, shown, programs):
    if command.startswith("cd "):
        shutil.copytree(ROOT / command.removeprefix("cd "), ".", dirs_exist_ok=True)
        return f"$ {command}\n"
    ran = run(command, programs, typed="".join(_ANSWER.findall(shown)))
    printed = re.sub(r" in \d+\.\d+s\b", " in 0.05s", _PYTESTS_LAYOUT.sub("", ran.stdout))
    if shown and IS_WRITING and not _shows(shown, printed):
        shown = _rewritten(shown, printed)
    is_true = _shows(shown, printed) if shown else ran.returncode == 0
    assert is_true, f"{command} printed:\n{printed}"
    return f"$ {command}\n{shown}"


def _passages(shown):
    return re.split(r"^\.\.\.\n", shown, flags=re.MULTILINE)


def _shows(shown, printed):
    return bool(re.fullmatch(r"(?:.*\n)*".join(map(re.escape, _passages(shown))), printed))


def _rewritten(shown, printed):
    """Replace each passage between the dots with as many printed lines that are most like it."""
    lines = printed.splitlines(keepends=True)

    def closest(passage):
        runs = ("".join(lines[at:][: passage.count("\n")]) for at in range(len(lines)))
        return max(runs, key=lambda each: SequenceMatcher(None, passage, each, False).ratio())

    passages = _passages(shown)
    return "...\n".join(map(closest, passages)) if len(passages) > 1 else printed
