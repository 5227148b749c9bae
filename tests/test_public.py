"""All that a program can reach without an underscore. A new name here is a decision."""

import inspect
from dataclasses import replace
from pathlib import Path

import pytest

import pytest_ipuart
from generators import partition
from pytest_ipuart import Alloc, ArtifactError, Buffer, check, diff, extend, loads
from pytest_ipuart._core.source import source_of
from pytest_ipuart._kinds import patch

from .samples import MORE_WORDS, OFF_THE_CHIP, SAMPLES

EXPORTS = {
    pytest_ipuart: """
        Alloc Artifact ArtifactError ArtifactWarning Buffer Change Collective Drift Finding
        Partition Patches alloc_from_buffers assert_alloc_legal assert_collective_complete
        assert_partition assert_patches_in_bounds check diff load loads partition_from_session
    """,
    extend: "Artifact Change Finding Form InputError Kind Rule Source bars heatmap table",
}

_OF_ARTIFACTS = "kind facts measure name path"
# By class: what a release had, or the manual offers. None of it may go.
PROMISED = {
    "Alloc": f"{_OF_ARTIFACTS} requests memory state tile",
    "Request": """
        first last size alignment span interleaved members conflicts stride member_spans name
        pieces line shape
    """,
    "Piece": "first last low high",
    "Memory": """
        ranges boundary element_bytes interleaved_offset scratch capacity element_size elements
        is_flat
    """,
    "Patches": f"{_OF_ARTIFACTS} calls",
    "Call": "tile phase epoch helper words address end",
    "Partition": f"{_OF_ARTIFACTS} compilations fallbacks",
    "Compilation": """
        line graph target inputs outputs xir_ops devices device_subgraphs running_subgraphs
        compiled_subgraphs providers listing verbose ending fallbacks also_named fatals
        unrecognized facts
    """,
    "Fallback": "name type reasons line reason",
    "Quote": "text line",
    "Schedule": f"{_OF_ARTIFACTS} steps header gpus",
    "Plan": f"{_OF_ARTIFACTS} steps",
    "Header": """
        name coll proto ngpus nchunksperloop nchannels inplace outofplace min_bytes max_bytes
        nthreads line placements
    """,
    "Gpu": "id i_chunks o_chunks s_chunks line blocks",
    "Block": "gpu id send recv chan line steps",
    "Step": "gpu tb s type srcbuf srcoff dstbuf dstoff cnt depid deps hasdep line",
    "Buffer": "name first last size offset alignment",
    "Finding": "rule severity message where line pointer marks",
    "Drift": "facts changes",
    "Change": "change message tolerated facts",
    "ArtifactError": "findings",
    "ArtifactWarning": "",
    "InputError": "findings",
    "Form": "facts sections",
    "Rule": "name severity broken_when cause cure finding",
    "Source": "name head text has_json_key json",
    "Kind": """
        name fixture facts rules recognise read check canonical changes change_names figures
        settings expectations unfit_to_replace
    """,
}

# For our own code, and free to change. A named tuple cannot put an underscore before a field.
NOT_PROMISED = {
    "Piece": "size",
    "Memory": "arenas element_start",
    "Compilation": "failures session may_omit_cpu",
    "Quote": "source",
    "Plan": "header gpus",
    "Finding": """
        cure behind waiver identities hides_more is_known is_excused identified hiding_more remedies
    """,
    "Change": "part edits scale",
    "Source": """
        start data opening mapped mentions stretches companions is_binary is_lfs_pointer
        is_searched_in_part
    """,
    "Kind": """
        formats settings_faults gauge footprint across parts earlier is_proved all_formats
        declared_facts
    """,
}


def names_on(instance):
    inherited = {*dir(tuple), *dir(Exception)}
    return {name for name in dir(instance) if name[0].isalpha()} - inherited


def reached_from(values):
    """The instances of our classes among them, and behind each name that is promised."""
    for value in values:
        if type(value).__module__.startswith("pytest_ipuart."):
            yield value
            promised = PROMISED.get(type(value).__name__, "").split()
            yield from reached_from(getattr(value, name) for name in promised)
        elif isinstance(value, list | tuple):
            yield from reached_from(value)


def test_the_package_exports_just_these_names():
    folder = Path(pytest_ipuart.__file__).parent
    assert {path.name for path in folder.glob("[a-z]*")} - {"schemas"} == {"extend.py", "py.typed"}
    for module, names in EXPORTS.items():
        assert names_on(module) == set(module.__all__) == set(names.split())
        assert all(getattr(module, name) for name in module.__all__)


def test_each_class_that_a_program_can_reach_has_just_these_attributes():
    fatal = partition.render(partition.swallowed_fatal())
    instances = [
        *map(loads, [*SAMPLES.values(), fatal]),
        *check(loads(OFF_THE_CHIP)),
        diff(loads(SAMPLES["patch"]), loads(MORE_WORDS)),
        Buffer("x", 0, 1, 8),
        ArtifactError(""),
        pytest_ipuart.ArtifactWarning(),
        extend.InputError(),
        extend.Form({}, {}),
        source_of("", "x"),
        replace(patch.KIND, name="added", facts=("calls",)),
    ]
    reached = list(reached_from(instances))
    assert {type(each).__name__: names_on(each) for each in reached} == {
        name: {*promised.split(), *NOT_PROMISED.get(name, "").split()}
        for name, promised in PROMISED.items()
    }
    exported = (getattr(module, name) for module in EXPORTS for name in module.__all__)
    for class_ in filter(inspect.isclass, exported):
        assert any(isinstance(each, class_) for each in reached), class_


@pytest.mark.parametrize("sample", ["dump", "table"])
def test_a_program_can_make_an_allocation_of_requests_that_it_has_edited(sample):
    alloc = loads(SAMPLES[sample])
    first, *others = alloc.requests
    assert Alloc(alloc.requests, alloc.memory, alloc.state, alloc.tile) == alloc
    edited = replace(alloc, requests=(first._replace(size=first.size + 8), *others))
    assert edited.requests[0].size == first.size + 8
    assert "alloc.size" in {finding.rule for finding in check(edited)}


def test_a_compiled_program_refuses_other_requests():
    plan = loads(SAMPLES["plan"])
    with pytest.raises(TypeError, match="compiled program"):
        replace(plan, requests=plan.requests)


def test_a_program_can_make_a_collective_of_the_records_of_a_schedule():
    schedule = loads(SAMPLES["schedule"])
    assert pytest_ipuart.Collective(schedule.header, schedule.gpus) == schedule
    assert check(pytest_ipuart.Collective(schedule.header, schedule.gpus[:-1])) != []
