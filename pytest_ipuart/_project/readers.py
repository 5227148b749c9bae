"""Running the project's own readers, which turn its compiler's files into documents."""

import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from pathlib import Path
from traceback import extract_tb
from typing import Any, TypeVar

from .._core.findings import UNREADABLE, InputError, UsageError
from .._core.wording import excerpt, inert, unknown_name
from .._formats.neutral import encoding
from .names import relative
from .settings import Settings

T = TypeVar("T")
_FIX_IT = "Fix the reader or the file. If it is no artifact, list it under `exclude`."
# The modules that readers have imported from their project, each with that project's folder.
_imported: dict[str, Path] = {}


def load(call: str, settings: Settings) -> Callable[[bytes, str], object]:
    """Import the function that a `call` names. Raises UsageError if there is none."""
    folder, (module_name, _, name) = _folder(settings), call.partition(":")

    def refusal(cause: str) -> UsageError:
        return UsageError(inert(f"{settings.file}: cannot import the reader '{call}': {cause}"))

    module = _run(folder, partial(import_module, module_name), refusal)
    own, found = folder.joinpath(*module_name.split(".")).with_suffix(".py"), repr(module)
    if own.is_file() and not _is_same_file(own, getattr(module, "__file__", None)):
        raise refusal(f"its name is taken by {found}; rename {own.name}")
    functions: dict[str, Any] = {key: each for key, each in vars(module).items() if callable(each)}
    if name not in functions:
        raise refusal(f"in {found}: {unknown_name('function', name, functions)}")
    function: Callable[[bytes, str], object] = functions[name]
    return function


def documents(call: str, settings: Settings, data: bytes, name: str) -> dict[str, object]:
    """Run a reader on one file. Gives each document by what its name adds to the file's."""

    def failure(cause: str) -> InputError:
        return InputError(UNREADABLE.finding(f"the reader '{call}' failed: {cause}", cure=_FIX_IT))

    returned = _run(_folder(settings), partial(load(call, settings), data, name), failure)
    try:
        return encoding.by_ending(returned)
    except InputError as error:
        (finding,) = error.findings
        cure = "Have the reader return a document, or a list with at most one of each kind."
        where = f"what '{call}' returned{finding.where if finding.pointer else ''}"
        raise InputError(finding._replace(where=where, cure=cure)) from None


def _folder(settings: Settings) -> Path:
    assert settings.file is not None
    return settings.file.parent


def _run(folder: Path, code: Callable[[], T], error_for: Callable[[str], Exception]) -> T:
    """Run the project's code, and turn whatever it raises into an error of ours with that cause.

    The code may import from the project's folder, and its prints are kept out of our output.
    It leaves no bytecode, which Python would go on using after an edit within the same second.
    Another project's modules are forgotten first, as they may have the same names.
    """
    for name in [name for name, home in _imported.items() if home != folder]:
        del _imported[name]
        sys.modules.pop(name, None)
    known = set(sys.modules)
    was_writing_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    sys.path.insert(0, str(folder))
    try:
        with redirect_stdout(sys.stderr):
            return code()
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise error_for(_cause(error, folder)) from None
    finally:
        sys.dont_write_bytecode = was_writing_none
        if str(folder) in sys.path:
            sys.path.remove(str(folder))
        for name in sys.modules.keys() - known:
            top = folder / name.partition(".")[0]
            if top.exists() or top.with_suffix(".py").exists():
                _imported[name] = folder


def _cause(error: BaseException, folder: Path) -> str:
    """Quote an exception, with the last line that it passed in the file that we called into."""
    ours = ("<frozen", __file__, str(import_module.__code__.co_filename))
    frames = [
        each for each in extract_tb(error.__traceback__) if not each.filename.startswith(ours)
    ]
    quoted = excerpt(f"{type(error).__name__}: {error}".removesuffix(": "), 400)
    if last := next((f for f in reversed(frames) if f.filename == frames[0].filename), None):
        return f"{quoted} (at {relative(Path(last.filename), folder)}:{last.lineno})"
    return quoted


def _is_same_file(path: Path, other: str | None) -> bool:
    return other is not None and os.path.realpath(path) == os.path.realpath(other)
