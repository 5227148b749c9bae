"""Finding the schedule's XML in a text, and holding it to the XSD."""

import io
import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from ..._core.findings import SCHEMA, UNREADABLE, Finding, InputError
from ..._core.schema import SCHEMAS
from ..._core.wording import excerpt

SCHEMA_FILE = SCHEMAS / "collective.xsd"
_MOST_ERRORS = 20
_MOST_JUNK = 65536
_ROOT_OR_COMMENT = re.compile(r"<!--|<algo(?=\s++\w++\s*+=|\s*+>\s*+<gpu)")
_DECLARATION = re.compile(r"<\?xml[^<>]*+>")
_ELSEWHERE = re.compile(r"""<[A-Za-z][\w:-]*+[\s>/]|```|\"{3}|'{3}|["'`(]\Z""")
_KEPT_ATTRIBUTES = 16
_SAFE: dict[str, Any] = {"resolve_entities": False, "load_dtd": False, "no_network": True}


class Markup(NamedTuple):
    xml: str
    """The root element, after as many empty lines as stood before it."""
    dropped: list[tuple[int, str]]


def find_root(text: str) -> int | None:
    """Where ``algo`` starts, unless it is inside another document or quoted in source code."""
    if "<algo" not in text:
        return None
    position = 0
    while found := _ROOT_OR_COMMENT.search(text, position):
        if found[0] != "<!--":
            junk = _without_comments(text[: found.start()])
            is_root = "<!DOCTYPE algo" in junk or not _ELSEWHERE.search(junk[:_MOST_JUNK])
            return found.start() if is_root and len(junk.strip()) <= _MOST_JUNK else None
        if (position := text.find("-->", found.end())) < 0:
            break
    return None


def extract(text: str) -> Markup:
    start = find_root(text) or 0
    before = _DECLARATION.sub("", _without_comments(text[:start]))
    if "<!DOCTYPE" in before:
        message = (
            "the file has a DTD; none is read, as entities can expand without bound or open files"
        )
        raise InputError(UNREADABLE.finding(message, line=_line(text, text.find("<!DOCTYPE"))))
    closing = text.rfind("</algo>")
    end = len(text) if closing < 0 else closing + len("</algo>")
    after = _without_comments(text[end:])
    if find_root(after) is not None:
        raise InputError(UNREADABLE.finding("a second schedule starts here", line=_line(text, end)))
    outside = ((1, before.strip()), (_line(text, end), after.strip()))
    # The runtimes know nothing of namespaces, and allow "--" inside a comment.
    xml = "\n" * (_line(text, start) - 1) + _without_comments(text[start:end])
    if "xmlns" in xml:
        xml = re.sub(r' xmlns="[^"]*+"', "", xml)
    return Markup(xml, [(line, junk) for line, junk in outside if junk])


def lexer_faults(text: str, *, is_plain: bool) -> Iterator[tuple[int, str]]:
    """Valid XML that the hand-written lexer of the Azure and RCCL runtimes cannot read."""
    if not is_plain:
        yield 1, "a byte-order mark or wide characters"
    bare = _without_comments(text)
    for pattern, what in (
        (r"<\?xml", "an XML declaration"),
        (r"\t", "a tab"),
        (r"""<\w++(?:[^<>"']|"[^"]*+")*+'""", "single quotes"),
        (r"<\w[^<>\n]*+\n", "a line break inside a tag"),
        (
            rf'<\w++(?: ++[\w:.-]++="[^"]*+"){{{_KEPT_ATTRIBUTES},}}? ++(?:{_attribute_names()})=',
            f"an attribute that it needs after the {_KEPT_ATTRIBUTES} that it keeps",
        ),
    ):
        if found := re.search(pattern, bare):
            yield _line(bare, found.start()), what


def is_valid(xml: str) -> bool:
    from lxml import etree

    stream = io.BytesIO(xml.encode())
    try:
        # One GPU at a time: the whole tree would take twenty times the file's size.
        for _, element in etree.iterparse(stream, tag="gpu", schema=_fast_schema(), **_SAFE):
            element.clear()
    except etree.XMLSyntaxError:
        return False
    return True


def explain(xml: str) -> list[Finding]:
    """Why well-formed XML is not valid. lxml finds the elements, and xmlschema the causes."""
    from lxml import etree

    try:
        root = etree.fromstring(xml.encode(), etree.XMLParser(**_SAFE))
    except etree.XMLSyntaxError as error:
        return [UNREADABLE.finding(f"not valid XML: {excerpt(error.msg)}", line=error.lineno)]
    validator = _fast_schema()
    validator.validate(root)
    findings = []
    for entry in islice(validator.error_log, _MOST_ERRORS):
        tag = re.match(r"Element '(algo|gpu|tb|step)'", entry.message)
        elements: Any = root.xpath(entry.path) if tag and ":" not in entry.path else []
        causes = [cause for element in elements for cause in _causes(element.tag, element.attrib)]
        where = f"<{tag[1]}>" if tag else ""
        findings += [
            SCHEMA.finding(c, where, line=entry.line) for c in causes or [excerpt(entry.message)]
        ]
    return list(dict.fromkeys(findings))


def _causes(tag: str, attributes: Any) -> Iterator[str]:
    for name, attribute in _wording_schema().elements[tag].attributes.items():
        if name is None:
            continue
        if name not in attributes:
            if attribute.use == "required":
                yield f"the attribute '{name}' is missing"
        elif not attribute.type.is_valid(attributes[name]):
            yield f'{name}="{excerpt(attributes[name], 40)}" is not {attribute.type.annotation}'


@cache
def _fast_schema() -> Any:
    from lxml import etree

    return etree.XMLSchema(etree.fromstring(SCHEMA_FILE.read_bytes()))


@cache
def _wording_schema() -> Any:
    import xmlschema

    return xmlschema.XMLSchema(SCHEMA_FILE.read_text(encoding="utf-8"))


def _attribute_names() -> str:
    schema = SCHEMA_FILE.read_text(encoding="utf-8")
    return "|".join(
        sorted({*re.findall(r'<xs:attribute name="(\w+)"', schema)} - {"name", "nthreads"})
    )


def _without_comments(text: str) -> str:
    """Line numbers stay as they are."""
    return re.sub(
        r"<!--.*?(?:-->|\Z)", lambda found: "\n" * found[0].count("\n"), text, flags=re.DOTALL
    )


def _line(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1
