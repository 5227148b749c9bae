"""Validation against the XSD. lxml decides, and xmlschema helps to word each refusal."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import Any

from ..._core.findings import SCHEMA, Finding
from ..._core.schema import SCHEMAS
from ..._core.wording import excerpt

SCHEMA_FILE = SCHEMAS / "collective.xsd"
SAFE_PARSING: dict[str, Any] = {"resolve_entities": False, "load_dtd": False, "no_network": True}
_MOST_ERRORS = 20


@cache
def validator() -> Any:
    from lxml import etree

    return etree.XMLSchema(etree.fromstring(SCHEMA_FILE.read_bytes()))


def attribute_names() -> set[str]:
    return set(re.findall(r'<xs:attribute name="(\w+)"', SCHEMA_FILE.read_text(encoding="utf-8")))


def explain(xml: str) -> list[Finding]:
    """Why the XML is not valid. Raises lxml's XMLSyntaxError if it is not even well formed."""
    from lxml import etree

    root = etree.fromstring(xml.encode(), etree.XMLParser(**SAFE_PARSING))
    validator().validate(root)
    findings = []
    for entry in islice(validator().error_log, _MOST_ERRORS):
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
def _wording_schema() -> Any:
    import xmlschema

    return xmlschema.XMLSchema(SCHEMA_FILE.read_text(encoding="utf-8"))
