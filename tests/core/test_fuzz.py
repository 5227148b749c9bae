"""Any input gives findings, never a traceback. IPUART_HYPOTHESIS=long runs this at length."""

import re
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pytest_ipuart import ArtifactError, check, diff, loads
from pytest_ipuart._drift.compare import compare_with_golden
from pytest_ipuart._formats import kind_named, rule_named
from pytest_ipuart._project.build import File
from pytest_ipuart._project.settings import Settings
from pytest_ipuart._reading.evaluate import evaluate
from pytest_ipuart._reading.evaluation import Depth, Evaluation
from pytest_ipuart._render.drift import failure_lines
from pytest_ipuart._render.findings import finding_lines
from pytest_ipuart._render.markdown import markdown_lines
from pytest_ipuart._run.opening import open_project
from pytest_ipuart._store import git, golden_format

from ..samples import SAMPLES
from ..support import flat, form, golden_of

TOKEN = re.compile(r"-?\d+|\w+|\s+|.", re.DOTALL)
NUMBERS = [
    "-1",
    "0",
    "1",
    "2",
    "3",
    "72",
    "4294967295",
    str(2**53),
    str(2**63),
    "9" * 400,
    "1.5",
    "1e3",
]
ODD = [
    "null",
    "true",
    "[]",
    "{}",
    '""',
    '"',
    "<",
    "&",
    ",",
    "\n",
    "\r",
    "\0",
    "\x1b[2J",
    "é",
    "nop",
    "re",
    "s",
    "F",
    "custom",
    "gather",
    "",
]


@st.composite
def damaged(draw, text):
    tokens = TOKEN.findall(text)
    numbers = [at for at, token in enumerate(tokens) if token[-1].isdigit()]
    for _ in range(draw(st.integers(1, 3))):
        if numbers and draw(st.booleans()):
            tokens[draw(st.sampled_from(numbers))] = draw(st.sampled_from(NUMBERS))
        else:
            tokens[draw(st.integers(0, len(tokens) - 1))] = draw(st.sampled_from(ODD))
    return "".join(tokens)


@st.composite
def reordered(draw, text):
    lines = text.splitlines(keepends=True)
    start, end = sorted(draw(st.integers(0, len(lines))) for _ in range(2))
    return "".join(lines[:start] + lines[start:end] * draw(st.sampled_from([0, 2])) + lines[end:])


@cache
def sample(text):
    """A sound artifact and its form, which each example needs again."""
    artifact = loads(text)
    return artifact, form(artifact)


def digest(content, original):
    try:
        loaded = loads(content)
    except ArtifactError as error:
        found = error.findings
    else:
        found, its_form = check(loaded), form(loaded)
        clean, clean_form = sample(original)
        assert golden_format.dump(golden_format.parse(its_form.decode())) == its_form
        assert (
            bool(str(diff(clean, loaded))) == bool(diff(loaded, clean)) == (clean_form != its_form)
        )
        figures = flat(kind_named(loaded.kind).figures(loaded, found, None))
        assert all(figure["title"] for figure in figures)
    assert all(rule_named(finding.rule) for finding in found)
    assert not re.search(r"[\x00-\x1f\x7f-\x9f]", "".join(finding_lines("x", found)))


@pytest.mark.parametrize("text", SAMPLES.values(), ids=SAMPLES)
@given(data=st.data())
def test_damaged_artifacts(text, data):
    digest(data.draw(damaged(text) | reordered(text)), text)


@given(
    st.sampled_from(list(SAMPLES.values())),
    st.integers(0, 300),
    st.binary(),
    st.sampled_from(["utf-8", "utf-16", "utf-16-le"]),
)
def test_bytes_spliced_into_artifacts(text, at, junk, encoding):
    data = text.encode(encoding)
    digest(data[:at] + junk + data[at:], text)


@pytest.mark.parametrize("text", SAMPLES.values(), ids=SAMPLES)
@given(data=st.data())
def test_damaged_goldens(text, data):
    artifact, _ = sample(text)
    clean = golden_of(artifact).decode()
    stored = data.draw(damaged(clean) | reordered(clean))
    beside = Evaluation("golden", form=stored.encode())
    unit = {artifact._origin: evaluate(artifact, text, Depth.DRAW, (), beside)}
    old = Evaluation("golden", form=data.draw(st.sampled_from([stored, "<<<<<<< ours\n"])).encode())
    project, golden = open_project(Settings(), Path.cwd()), File("x.golden", Path("x.golden"))
    with patch.object(git, "merging", lambda _: (clean.encode(), stored.encode(), clean.encode())):
        comparison = compare_with_golden(project, "x", golden, old, unit, may_update=True)
    assert comparison.update is None or comparison.update.content == clean.encode()
    assert any(markdown_lines([comparison, comparison._replace(name="y")], verbose=False))
    assert comparison.status == "same" or failure_lines(comparison)
