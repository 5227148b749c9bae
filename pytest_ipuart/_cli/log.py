"""``ipuart log``."""

from argparse import Namespace

from .._core.wording import inert
from .._drift.history import trace
from .._render.history import commit_lines, history_csv, history_data, plot_lines
from . import console


def run(arguments: Namespace) -> bool:
    project = console.project_here(arguments)
    history = trace(project, arguments.fact, arguments.pattern, console.with_progress)
    if arguments.format == "json":
        console.emit_json(history_data(history))
    elif arguments.format == "csv":
        console.emit(history_csv(history).encode())
    else:
        console.emit_lines(plot_lines(history))  # its bars are in no code page of Windows
        console.say(commit_lines(history, verbose=arguments.verbose))
    console.warn(f"ipuart: {inert(note)}" for note in history.notes)
    return False
