"""The names that the manual shows to programs. None of them may go."""

from pathlib import Path

import pytest

import pytest_ipuart
from pytest_ipuart import ArtifactError, Buffer, check, diff, extend, loads
from pytest_ipuart._core.source import source_of
from pytest_ipuart._formats import FORMATS
from pytest_ipuart._kinds import patch

from .samples import MORE_WORDS, OFF_THE_CHIP, SAMPLES

EXPORTS = {
    pytest_ipuart: """
        Alloc Artifact ArtifactError ArtifactWarning Buffer Change Collective Drift Finding
        Partition Patches alloc_from_buffers assert_alloc_legal assert_collective_complete
        assert_collectives assert_partition assert_patches_in_bounds check collectives_of diff
        from_dict load loads partition_from_session
    """,
    extend: """
        Artifact Change Fact Finding Form Format InputError Kind Rule Source bars heatmap table
    """,
}

_OF_REQUESTS = "first last size alignment span interleaved members conflicts stride name shape"
_OF_STEPS = "gpu tb line s type srcbuf srcoff dstbuf dstoff cnt depid deps hasdep"
_OF_KINDS = """
    name fixture facts rules recognise read check canonical changes change_names figures settings
    expectations unfit_to_replace formats
"""


def lacking(instance, names):
    return [name for name in names.split() if not hasattr(instance, name)]


def test_the_package_exports_just_these_names():
    folder = Path(pytest_ipuart.__file__).parent
    assert {path.name for path in folder.glob("[a-z]*")} - {"schemas"} == {"extend.py", "py.typed"}
    for module, names in EXPORTS.items():
        public = {name for name in dir(module) if name[0].isalpha()}
        assert public == set(module.__all__) == set(names.split())
        assert lacking(module, names) == []


@pytest.mark.parametrize(
    ("sample", "records", "fields"),
    [
        ("dump", "requests", _OF_REQUESTS),
        ("table", "requests", _OF_REQUESTS),
        ("plan", "requests", _OF_REQUESTS),
        ("patch", "calls", "tile phase epoch helper words address"),
        ("log", "fallbacks", "name type reason line"),
        ("log", "compilations", "facts fallbacks line"),
        ("schedule", "steps", _OF_STEPS),
        ("execution plan", "steps", _OF_STEPS),
    ],
)
def test_an_artifact_and_its_records_have_these_fields(sample, records, fields):
    artifact = loads(SAMPLES[sample])
    assert lacking(artifact, "kind facts name path") == []
    assert lacking(getattr(artifact, records)[0], fields) == []


def test_what_the_functions_take_and_give_has_these_fields():
    drift = diff(loads(SAMPLES["patch"]), loads(MORE_WORDS))
    assert lacking(drift, "facts changes") == []
    assert lacking(drift.changes[0], "change message tolerated effect") == []
    assert lacking(check(loads(OFF_THE_CHIP))[0], "rule severity message where line") == []
    assert lacking(Buffer("x", 0, 1, 8), "name first last size offset alignment") == []
    assert lacking(ArtifactError(""), "findings") == []


def test_what_an_added_kind_uses_has_these_fields():
    assert lacking(patch.KIND, _OF_KINDS) == []
    assert lacking(patch.KIND.rules[0], "finding") == []
    assert lacking(source_of(b"", "x"), "name start data head text has_json_key json") == []
    assert lacking(extend.Form({}, {}), "facts sections") == []
    assert extend.Fact._fields[:4] == ("name", "unit", "worse", "adds_up")
    assert lacking(FORMATS[0], "name kind recognise read is_binary") == []
    assert lacking(extend.Artifact, "measure") == []
