import json
import pickle
import shutil
import subprocess

import jsonschema
import pytest
import tomli
import xmlschema
from hypothesis import given
from hypothesis import strategies as st

from generators import runtime, tflite
from pytest_ipuart import ArtifactError, loads
from pytest_ipuart._core import schema
from pytest_ipuart._core.source import source_of
from pytest_ipuart._formats.onnxruntime.document import as_data
from pytest_ipuart._formats.onnxruntime.log.reading import Log
from pytest_ipuart._formats.tflite import document as tflite_document
from pytest_ipuart._formats.xla import document as xla_document
from pytest_ipuart._formats.xla.parts import parts_of

from ..samples import SAMPLES
from ..support import ROOT, form, write

SCHEMAS = ROOT / "schemas"
SETTINGS = """
exclude = ["cache/**"]
patch = { tiles = 4, executable = [0, 64] }
expect = [{ path = "*.log", min = { offload = 0.9 }, not_on_cpu = ["Conv"] }]
tolerate = [{ changes = ["alloc.moved"], within = { peak_bytes = "+2%" } }]
"""
DOCUMENTS = [
    ("alloc", json.loads(SAMPLES["dump"])),
    (
        "alloc-table",
        {
            "buffers": [
                {"id": "x", "lower": 0, "upper": 2, "size": 8, "gaps": [{"lower": 0, "upper": 1}]}
            ]
        },
    ),
    ("alloc-xla", xla_document.document_of(parts_of(source_of(SAMPLES["plan"].encode(), "plan")))),
    ("alloc-tflite", tflite_document.document_of(tflite.model(*tflite.branching()))),
    ("golden", json.loads(form(tflite.compiled()))),
    ("patch", json.loads(SAMPLES["patch"])),
    *(
        ("partition", json.loads(json.dumps(data)))
        for log in (SAMPLES["log"], runtime.detector())
        for data in as_data(Log([log]).compilations())
    ),
    ("patch-document", json.loads(SAMPLES["patch document"])),
    ("partition-document", json.loads(SAMPLES["partition document"])),
    ("partition-profile", json.loads(runtime.profile([(runtime.CPU, "Det", "d", 5)], runs=1))),
    ("partition-report", json.loads(SAMPLES["report"])),
    ("settings", tomli.loads(SETTINGS)),
    *(
        ("golden", json.loads(form(SAMPLES[name])))
        for name in ("dump", "plan", "patch", "patch document", "log", "schedule")
    ),
]
each_document = pytest.mark.parametrize(
    ("name", "document"), DOCUMENTS, ids=[n for n, _ in DOCUMENTS]
)
VALUES = st.sampled_from(
    [None, True, False, -1, 0, 1, 3, 2.0, 2.5, 2**32, 2**64, "", "7", "x", [], [1, 2], {}]
)


@pytest.mark.parametrize("file", sorted(SCHEMAS.glob("*.json")), ids=lambda file: file.name)
def test_each_schema_is_valid_described_and_has_a_stable_id(file):
    document = schema.read_schema(file)
    jsonschema.Draft202012Validator.check_schema(document)
    assert document["$id"] == f"urn:pytest-ipuart:schema:{file.name.partition('.')[0]}:1"
    assert document["description"]


@each_document
@given(data=st.data())
def test_the_two_json_validators_agree(name, document, data):
    parent = document = json.loads(json.dumps(document))
    while True:
        key = data.draw(
            st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent)))
        )
        if not (
            isinstance(parent[key], dict | list) and parent[key] and data.draw(st.integers(0, 5))
        ):
            break
        parent = parent[key]
    if data.draw(st.booleans()):
        parent[key] = data.draw(VALUES)
    else:
        del parent[key]
    file = SCHEMAS / f"{name}.schema.json"
    assert schema.is_valid(document, file) == (
        not schema.explain(document, schema.read_schema(file))
    )


@pytest.fixture(scope="module")
def xsd():
    return xmlschema.XMLSchema(str(SCHEMAS / "collective.xsd"))


@given(data=st.data())
def test_the_two_xml_validators_agree(xsd, data):
    parts = SAMPLES["schedule"].split('"')
    at = data.draw(st.integers(0, len(parts) // 2 - 1))
    if data.draw(st.booleans()):
        parts[2 * at + 1] = data.draw(
            st.sampled_from(["", "0", "1", "-1", "01", " 1", "+1", "s", "LL", "9" * 20])
        )
    else:
        parts[2 * at] = parts[2 * at][:-1] + "x="
    text = '"'.join(parts)
    try:
        loads(text)
    except ArtifactError as error:
        rules = {finding.rule for finding in error.findings}
    else:
        rules = set()
    assert rules == (set() if xsd.is_valid(text) else {"input.schema"})


@each_document
def test_check_jsonschema_can_use_the_schemas(name, document, capsys):
    main = pytest.importorskip("check_jsonschema").main
    files = SCHEMAS / f"{name}.schema.json", write("good.json", document), write("bad.json", "7")
    with pytest.raises(SystemExit) as ended:
        main(["--schemafile", *map(str, files)])
    out = capsys.readouterr().out
    assert (ended.value.code, "bad.json::" in out, "good.json" in out) == (1, True, False)


@pytest.mark.skipif(not shutil.which("xmllint"), reason="xmllint is not installed")
def test_xmllint_can_use_the_xsd():
    def status(text):
        command = [
            "xmllint",
            "--noout",
            "--schema",
            SCHEMAS / "collective.xsd",
            write("a.xml", text),
        ]
        return subprocess.run(command, capture_output=True, check=False).returncode

    assert status(SAMPLES["schedule"]) == 0
    assert status(SAMPLES["schedule"].replace("Simple", "Fast")) != 0


@pytest.mark.parametrize("text", SAMPLES.values(), ids=SAMPLES)
def test_artifacts_are_immutable(text):
    loaded = loads(text)
    with pytest.raises(AttributeError):
        loaded.kind = "other"
    with pytest.raises(TypeError):
        loaded.facts["new"] = 1
    assert json.loads(json.dumps(loaded.facts)) == pickle.loads(pickle.dumps(loaded.facts))
