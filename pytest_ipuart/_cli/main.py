"""``ipuart``: the arguments, and the exit status."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from .._collector import collect_seldom, set_aside_all_that_exists
from .._core.findings import UsageError
from .._core.wording import inert
from .._version import VERSION

_DEFAULT = "(default: the artifacts folder)"
_INTERRUPTED = 130


def as_process() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed, and no other file must take its number
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
            os.set_inheritable(getattr(sys, name).fileno(), True)
    if isinstance(sys.stdin, io.TextIOWrapper):  # PowerShell pipes UTF-8, with a byte order mark
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    collect_seldom()
    status = main()
    if status == _INTERRUPTED:
        os._exit(status)  # a solver that is still searching would fill the screen as Python ends
    set_aside_all_that_exists()  # or Python would look through it all as it ends
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        arguments = _parse(words)
    except SystemExit as refusal:
        if refusal.code and "report" in words:
            import_module(f"{__package__}.report").withdraw_after_refusal(words)
        raise
    arguments.words = words
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # Only the command in use is imported: a pre-commit hook must start fast.
    command = import_module(f"{__package__}.{arguments.command}")
    from .console import warn

    try:
        return 1 if command.run(arguments) else 0
    except (UsageError, OSError) as error:
        warn(f"ipuart: {inert(line)}" for line in str(error).split("\n"))
    except SystemExit as ending:  # its status must not pass for a verdict
        warn([f"ipuart: an added kind ended the run with {ending!r}; fix it"])
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 2


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse the arguments, with the paths that argparse leaves over after an option."""
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    if rest and ("paths" not in arguments or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        arguments.paths += map(Path, rest)
    return arguments


def _positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive integer")
    return int(text)


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 1e6:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="ipuart",
        description="Check accelerator compiler artifacts, and say what changed in their meaning.",
        epilog="Exit status: 0 all well; 1 an error, drift or no fit; 2 a wrong call or setting.",
    )

    def add_config(to: argparse.ArgumentParser, default: object) -> None:
        meaning = "the settings (default: the nearest ipuart.toml or pyproject.toml)"
        to.add_argument("--config", type=Path, metavar="FILE", default=default, help=meaning)

    parser.add_argument("--version", action="version", version=f"ipuart {VERSION}")
    add_config(parser, None)
    parser.set_defaults(golden=None, is_cached=False, jobs=1)  # for a command with no such option
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, purpose: str, *formats: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        add_config(added, argparse.SUPPRESS)  # it may stand before the command too
        if formats:
            added.add_argument("--format", choices=formats, default=formats[0])
            add_verbose(added)
        return added

    def add_verbose(to: argparse.ArgumentParser) -> None:
        to.add_argument("-v", "--verbose", action="store_true", help="cut nothing short")

    def add_golden(to: argparse.ArgumentParser, meaning: str = "where the goldens are") -> None:
        to.add_argument("--golden", type=Path, metavar="DIR", help=meaning)

    def add_paths(
        to: argparse.ArgumentParser, meaning: str = f"files or folders {_DEFAULT}"
    ) -> None:
        to.add_argument("paths", nargs="*", type=Path, metavar="PATH", help=meaning)

    check = command("check", "check schemas, rules and expectations", "text", "json", "github")
    add_paths(check)
    check.add_argument("--schema-only", action="store_true", help="apply no rule or expectation")
    check.add_argument(
        "--skip-others", action="store_true", help="for hooks: no file fails for being no artifact"
    )

    show = command("show", "print an artifact's canonical form")
    show.add_argument("file", type=Path, metavar="FILE")

    diff = command(
        "diff", "compare files or folders, of artifacts or goldens", "text", "json", "markdown"
    )
    add_paths(diff, f"the old and the new; with --rev, only the new {_DEFAULT}")
    diff.add_argument("--rev", metavar="REV", help="compare with the goldens at this git revision")
    add_golden(diff)

    review = command("review", "go through the changes, the riskiest first, and accept some")
    add_paths(review)
    add_golden(review)
    add_verbose(review)

    accept = command("accept", "update the goldens of the artifacts that have no errors")
    add_paths(accept)
    accept.add_argument(
        "--only",
        action="append",
        metavar="CHANGE",
        help="just artifacts whose changes are all named, such as alloc.resized; may be repeated",
    )
    accept.add_argument("--prune", action="store_true", help="delete goldens that have no artifact")
    add_golden(accept)
    add_verbose(accept)

    baseline = command("baseline", "record today's errors, so that only new ones fail")
    baseline.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help=f"the build {_DEFAULT}"
    )
    baseline.add_argument(
        "--tighten", action="store_true", help="only take out fixed errors; fail on new ones"
    )
    add_verbose(baseline)

    facts = command("facts", "list the facts of artifacts or goldens", "text", "csv", "json")
    add_paths(facts, f"files or folders, of artifacts or goldens {_DEFAULT}")
    add_golden(facts)

    log = command("log", "show the commits in which a fact moved", "text", "csv", "json")
    log.add_argument("fact", metavar="FACT", help="such as headroom_bytes or offload")
    log.add_argument(
        "pattern", nargs="?", metavar="PATTERN", help="just these artifacts, as in .gitignore"
    )
    add_golden(log)

    reduce = command("reduce", "write a small file that has the same error")
    reduce.add_argument("file", type=Path, metavar="FILE")
    reduce.add_argument("--rule", metavar="RULE", help="of the error (default: the first new one)")
    reduce.add_argument("-o", "--output", type=Path, metavar="OUT", required=True)
    reduce.add_argument(
        "--time-limit", type=_seconds, default=60, metavar="SECONDS", help="(default: 60)"
    )
    add_verbose(reduce)

    fit = command("fit", "decide whether an allocation problem has a placement", "text", "json")
    fit.add_argument("file", type=Path, metavar="FILE")
    fit.add_argument(
        "--time-limit", type=_seconds, metavar="SECONDS", help="for the solver (default: 30)"
    )
    fit.add_argument("-o", "--output", type=Path, metavar="PLACED", help="write the placement here")

    report = command("report", "write the HTML report")
    report.add_argument(
        "path", nargs="?", type=Path, metavar="PATH", help=f"a folder, or one artifact {_DEFAULT}"
    )
    report.add_argument("-o", "--output", type=Path, metavar="FILE.html", required=True)
    add_golden(report, "where the goldens are, or another build to compare with")

    for of_build in (check, diff, review, accept, baseline, facts, report):
        of_build.add_argument(
            "--jobs",
            type=_positive_integer,
            metavar="N",
            help="processes (default: all cores, on a large build)",
        )
        of_build.add_argument(
            "--no-cache",
            dest="is_cached",
            action="store_false",
            help="neither read nor write .ipuart_cache/",
        )

    rules = command("rules", "list the rules, or explain one")
    rules.add_argument("rule", nargs="?", metavar="RULE")
    return parser
