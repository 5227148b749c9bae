"""``ipuart``: the arguments, and the exit status."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from .._core.findings import UsageError
from .._core.wording import inert


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Only the command in use is imported: a pre-commit hook must start fast.
    command = import_module(f"{__package__}.{arguments.command}")
    try:
        has_failed = command.run(arguments)
        sys.stdout.flush()
    except UsageError as error:
        for line in str(error).split("\n"):
            print(f"ipuart: {inert(line)}", file=sys.stderr)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        print(f"ipuart: {inert(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 1 if has_failed else 0


def _positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def _seconds(text: str) -> float:
    try:
        if 0 <= float(text) <= 1e6:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ipuart",
        description="Check accelerator compiler artifacts, and say what changed in their meaning.",
        epilog="Exit status: 0 all well; 1 an error, drift or no fit; 2 a wrong call or setting.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, *formats: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        if formats:
            added.add_argument("--format", choices=formats, default=formats[0])
            added.add_argument("-v", "--verbose", action="store_true", help="cut nothing short")
        return added

    check = command("check", "check schemas, rules and expectations", "text", "json", "github")
    check.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files or folders")
    check.add_argument("--schema-only", action="store_true", help="apply no rule or expectation")
    check.add_argument(
        "--jobs",
        type=_positive_integer,
        metavar="N",
        help="processes (default: all cores, on large inputs)",
    )

    command("show", "print an artifact's canonical form").add_argument(
        "file", type=Path, metavar="FILE"
    )

    diff = command(
        "diff", "compare files or folders, of artifacts or goldens", "text", "json", "markdown"
    )
    diff.add_argument("old", type=Path, metavar="OLD")
    diff.add_argument("new", type=Path, metavar="NEW")

    fit = command("fit", "decide whether an allocation problem has a placement", "text", "json")
    fit.add_argument("file", type=Path, metavar="FILE")
    fit.add_argument(
        "--time-limit", type=_seconds, metavar="SECONDS", help="for the solver (default: 30)"
    )
    fit.add_argument("-o", "--output", type=Path, metavar="PLACED", help="write the placement here")

    report = command("report", "write the HTML report")
    report.add_argument("path", type=Path, metavar="PATH", help="a folder, or one artifact")
    report.add_argument("-o", "--output", type=Path, metavar="FILE.html", required=True)
    report.add_argument("--golden", type=Path, metavar="DIR", help="the goldens to compare with")

    command("rules", "list the rules, or explain one").add_argument(
        "rule", nargs="?", metavar="RULE"
    )
    return parser
