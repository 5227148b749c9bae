"""Messages of VAIML, Vitis AI's BF16 compiler, and of a crash. A new wording is one more row."""

import re

from .stamps import MOST_QUOTED, Message, is_quoted
from .wording import Table, Understood, Wording, row

_LEVEL = r"(?i:DEBUG\d?|INFO|WARNING|CRITICAL[ -]WARNING|(?P<is_error>ERROR|FATAL|CRITICAL)) ?: *+"
_TAG = r"(?P<tag>\[(?:VAIML|VAIP-VAIML|aiecompiler)[^\]]{0,40}+\]) *+"
# With its level, a tag is plain under any prefix.
_TAGGED = re.compile(f"{_LEVEL}{_TAG}")
_OPENING = re.compile(rf"(?:{_LEVEL})?(?:{_TAG})?")
_SUBGRAPH = r"(?P<subgraph>vaiml_par_\w++)"
_NUMBER_OF = r"Number of {}: *+(?P<count><n>)"

# These messages are known with or without a tag.
_PLAIN = Table(
    row("failed_subgraph", rf"Failed to compile subgraph {_SUBGRAPH}.*"),
    row("failed_subgraph", rf"{_SUBGRAPH} failed to compile.*"),
    row("partial", rf"Subgraph {_SUBGRAPH} .*It will fall back to CPU\."),
    row("final", r"(?:.{0,200}?-- ?)?Final Summary of [\w ]{0,20}VAIML Pass ?-*+"),
    row("preliminary", r"(?:.{0,200}?-- ?)?Preliminary Summary of [\w ]{0,20}VAIML Pass ?-*+"),
    row("model", _NUMBER_OF.format("operators in the model")),
    row("offloaded", _NUMBER_OF.format("operators offloaded by VAIML") + r" ?\(.*"),
    row("offloaded_subgraphs", _NUMBER_OF.format("subgraphs offloaded by VAIML")),
    row("failed_subgraphs", _NUMBER_OF.format(r"subgraphs with compilation errors[^:]*+") + ".*"),
    row("noise", r"Number of subgraphs (?:below|above) .*"),
    row("device", r"(?:Target )?Device: *+(?P<target>\S++).*"),
    row("failed", r"(?:Model c|C)ompilation (?:[Ff]ailed|completed with errors)\.?"),
    row("failed", r"\(WARNING:\d++, CRITICAL-WARNING:\d++, ERROR:[1-9]\d*+\)"),
    row("failed", r"catch exception ?:.*|unknown? exception"),
    row("crash", r"Exception Code: 0x[0-9A-Fa-f]{8}\b.*|Windows fatal exception: (?!code 0x).*"),
    row("crash", r"(?:LLVM ERROR: |terminate called ).*"),
    row("crash", r"Fatal Python error: (?:Segmentation|Aborted|Bus|Illegal).*"),
    row("crash", r"(?:.{0,200}: (?:line )?\d++: ++\d++ |\[\d++\]\+? ++(?:\d++ )?)?"
        r"(?i:Segmentation fault|Bus error|Illegal instruction|Aborted(?= ++\(core))(?: .*)?"),
    row("crash", r"Process finished with exit code (?:13[49]|-1073\d{6}|3221\d{6})\b.*"),
    row("frame", r"(?:#\d++ ++)?(?:0x[0-9A-Fa-f]{8}.{0,600}?)?[\w-]*?"
        r"(?:vitisai|vaip|vaiml|flexml|xcompiler)[\w-]*+\.(?:dll|so)(?:[(!+].*)"),
)  # fmt: skip
_UNDER_A_TAG = Table(
    row("operators", r"No\. of Operators ?:(?P<counts>.*)"),
    row("subgraphs", r"No\. of Subgraphs ?:(?P<counts>.*)"),
    row("partitioned", r"vaiml_get_capability\w*+::total completed.*"),
    row("partial", r"Full offloading is not achieved.*"),
    row("plan", r"[\d.]++% of operations will run on AIE(?:, (?P<on_cpu>[\d.]++)%)?.*"),
    row("plan", r"Partition completed with .*"),
    row("unsupported", r"Node: (?P<name>.*) \((?P<type>[\w.:]++)\) - in unsupported_ops list"),
    *_PLAIN,
    row("failed", r"(?i:.*\bfailed to compile.*)"),
    row("failed", r"(?i:.*\bcompil(?:e|ation|ing)\b.{0,60}?(?<!\b0) failed.*)"),
    row("other", r".*"),
)  # fmt: skip
_ERROR: Wording = row("error", r".*")

# Every message above has one of these.
CLUE = re.compile(
    r"VAIML|vaiml|\[aiecompiler|ompilation |Number of (?:op|sub)|Device: |ERROR|[Ee]xception"
    r"|Fatal Python|terminate called|egmentation fault|[Bb]us error|llegal instruction|Aborted"
    r"|exit code|\.dll|\.so[(!+]"
)


def understand_vaiml(message: Message) -> Understood | None:
    """Look a message up among VAIML's wordings.

    Two fields are added: "tag", which may be empty, and "text", the message from its tag on.
    """
    if message.level == "F" or not CLUE.search(message.text):
        return None
    opening = _TAGGED.search(message.text, 0, MOST_QUOTED)
    if not opening or is_quoted(message.text[: opening.start()]):
        opening = _OPENING.match(message.text)
        assert opening is not None
    tag, rest = " ".join((opening["tag"] or "").split()), message.text[opening.end() :]
    known = (_UNDER_A_TAG if tag else _PLAIN).understand(rest)
    is_error = tag and (opening["is_error"] or message.level == "E")
    if is_error and known and known.wording.event != "failed_subgraph":
        known = Understood(_ERROR, {})
    return known and known._replace(
        fields={**known.fields, "tag": tag, "text": f"{tag} {rest}".strip()}
    )
