"""``ipuart rules``."""

from argparse import Namespace

from .. import _formats
from .._core.findings import UsageError
from .._core.wording import unknown_name
from .._render import tone
from . import console


def run(arguments: Namespace) -> bool:
    if arguments.config:
        console.project_here(arguments)  # the rules need no settings, but wrong ones are refused
    rules = list(_formats.rules())
    if arguments.rule is None:
        width = max(len(rule.name) for rule in rules)
        lines = [f"{rule.name:{width}}  {rule.severity:7}  {rule.broken_when}" for rule in rules]
        advice = "next: `ipuart rules RULE` gives the likely cause and the fix"
        console.say([*lines, tone.advice(advice)])
    elif rule := _formats.rule_named(arguments.rule):
        console.say([
            f"{rule.name} ({rule.severity})",
            f"  Broken when:  {rule.broken_when}.",
            f"  Likely cause: {rule.cause}",
            f"  Fix:          {rule.cure}",
        ])  # fmt: skip
    else:
        raise UsageError(unknown_name("rule", arguments.rule, (rule.name for rule in rules)))
    return False
