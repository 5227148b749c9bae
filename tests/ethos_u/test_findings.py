"""What a finding on a command stream tells, and how a baseline knows it."""

from generators.ethos_u import CONSTANTS, SCRATCH, Map, conv, dma, elementwise, words
from generators.tflite import Subgraph, Tensor, c_array, model

from ..support import artifact, errors, findings, says, write
from . import Step, graph, on_the_cpu, on_the_npu

SHAPE = (4, 4, 8)
IMAGE, SKIP, RESULT, LAST = (
    Tensor(name, 128 * n, (1, *SHAPE)) for n, name in enumerate(("image", "skip", "result", "last"))
)


def copy(source, target, shape=SHAPE):
    return elementwise(Map(source, shape), Map(target, shape))


def offset_of(*stream):
    """Where the last command stands."""
    return f"{4 * len(words(stream)) - 4:#x}"


def with_skip(stream):
    steps = [on_the_cpu([IMAGE], [SKIP]), on_the_npu(stream, [IMAGE], [RESULT])]
    return model(graph(*steps, on_the_cpu([RESULT, SKIP], [LAST])))


def test_a_clobber_names_the_operation_the_bytes_the_tensor_and_who_wrote_it():
    stream = [copy(0, 256), copy(0, 240, (1, 2, 8))]
    (finding,) = findings(with_skip(stream))
    assert says(finding.where, "step 2")
    headline, *rest = finding.message.split("\n")
    assert says(headline, f"abs ... {offset_of(stream)} ... 1x2x8 ... 16 bytes ... skip")
    for told in ("operator 1 ... subgraph 0 ... result", "[0xf0, 0x100)", "SOFTMAX in step 1"):
        assert says("\n".join(rest), told)


def test_a_race_names_both_operations():
    load = dma((CONSTANTS, 0), 1024, 48)
    use = conv(Map(0, SHAPE), Map(256, SHAPE), [(1040, 32)], weight_region=SCRATCH)
    (finding,) = findings(with_skip([load, use]))
    told = f"conv ... {offset_of(load, use)} ... 32 bytes ... weights ... DMA ... {offset_of(load)}"
    assert says(finding.message, told)


def test_a_tensor_between_the_bytes_at_fault_is_not_named():
    around = Map(1024 - 8, (2, 1, 8), strides=(136, 8, 1))
    between = Tensor("between", 1024, (128,))
    stream = [copy(0, 256), elementwise(around, Map(2048, (2, 1, 8)))]
    (finding,) = findings(model(graph(on_the_npu(stream, [IMAGE, between], [RESULT]))))
    assert says(finding.message, "16 bytes")
    assert "between" not in finding.message


def test_many_faults_are_cut_and_the_other_rules_still_hold():
    found = findings(with_skip([[copy(2048, 256)] * 150, copy(0, 128)]))
    assert [each.rule for each in found].count("npu.uninitialized") == 101
    assert "npu.clobber" in {each.rule for each in found}


def test_a_known_fault_passes_until_it_grows(ipuart):
    write("build/a.tflite", with_skip([copy(0, 256), copy(0, 240, (1, 2, 8))]))
    assert ipuart("baseline", "build").status == 0
    write("build/a.tflite", with_skip([copy(0, 256), copy(0, 256), copy(0, 240, (1, 2, 8))]))
    assert ipuart("check", "build").status == 0
    write("build/a.tflite", with_skip([copy(0, 256), copy(0, 248, (1, 2, 8))]))
    assert ipuart("baseline", "build").status == 0
    write("build/a.tflite", with_skip([copy(0, 256), copy(0, 240, (1, 2, 8))]))
    assert ipuart("check", "build").status == 1


def test_a_model_in_a_c_source_has_the_same_findings():
    content = with_skip([copy(2048, 256)])
    source = artifact("\n\n" + c_array(content), "model.cc")
    assert [(f.message, f.line) for f in findings(source)] == [(findings(content)[0].message, 3)]


def test_an_output_may_be_a_view_of_an_input_that_is_still_needed():
    def viewing(stream):
        view = RESULT._replace(offset=0, shape=(1, 128))
        return model(graph(on_the_npu(stream, [IMAGE], [view]), on_the_cpu([view, IMAGE], [LAST])))

    assert errors(viewing([])) == []
    assert errors(viewing([copy(0, 0)])) == ["alloc.overlap", "npu.clobber"]
    # The stream makes a result that the plan does not list, so the plan has moved the output.
    assert errors(viewing([copy(0, 256)])) == ["alloc.overlap"]
    assert errors(viewing([copy(0, 256, (3, 4, 8))])) == []


def test_a_scratch_with_no_size_and_no_place_leaves_the_operator_undecided():
    def rules(scratch_at):
        step = on_the_npu(copy(0, 256), [IMAGE], [RESULT])
        return {
            each.rule for each in findings(model(graph(step, scratch=0, scratch_at=scratch_at)))
        }

    assert (rules(-1), rules(0)) == ({"alloc.undecided"}, {"npu.bounds", "npu.incomplete"})


def test_a_view_lacks_what_its_original_lacks():
    def viewed(rows):
        view = RESULT._replace(name="view", shape=(1, 128))
        made = on_the_npu(copy(0, 256, (rows, 4, 8)), [IMAGE], [RESULT])
        return errors(model(graph(made, on_the_npu([], [RESULT], [view]))))

    assert (viewed(4), viewed(3)) == ([], ["npu.incomplete"])


def test_a_branch_that_hands_a_tensor_through_where_it_lies_writes_nothing():
    flag, passed = Tensor("flag", 1024, (1,), "bool"), RESULT._replace(name="passed")

    def through(offset):
        branch = Subgraph([RESULT._replace(name="inner", offset=offset)], [], [0], [0], "branch")
        steps = [
            on_the_npu([copy(0, 256), copy(0, 2048)], [IMAGE], [RESULT]),
            Step("IF", [flag, RESULT], [passed], subgraphs=(1, 1)),
            on_the_npu([copy(256, 384), copy(2048, 384)], [RESULT, passed], [LAST]),
        ]
        return errors(model(graph(*steps), branch))

    assert through(256) == []
    assert "npu.uninitialized" in through(2048)


def test_an_output_may_be_listed_under_a_second_name():
    def read_as(twin):
        steps = [on_the_npu(copy(0, 256), [IMAGE], [RESULT]), on_the_cpu([twin], [LAST])]
        subgraph = graph(*steps, kept=[RESULT])
        return errors(model(subgraph._replace(inputs=subgraph.inputs[:1])))

    assert read_as(RESULT._replace(name="result_cpu")) == []
    assert read_as(RESULT._replace(name="other", shape=(1, 2, 4, 8))) == ["alloc.overlap"]


def test_an_input_that_is_made_only_later_has_no_value():
    steps = [on_the_npu(copy(128, 256), [SKIP], [RESULT]), on_the_cpu([IMAGE], [SKIP])]
    assert errors(model(graph(*steps))) == ["npu.uninitialized"]
    assert errors(model(graph(*reversed(steps)))) == []


def test_the_cpu_may_work_in_the_part_of_an_output_that_is_filled_later():
    both = Tensor("both", 256, (2, *SHAPE))

    def concatenating(at, rest=384):
        lodger = Tensor("lodger", at, (1, *SHAPE))
        steps = [on_the_npu(copy(0, 256), [IMAGE], [both]), on_the_cpu([IMAGE], [lodger])]
        last = [copy(at, 128), copy(at, rest)]
        return model(graph(*steps, on_the_npu(last, [lodger], [SKIP]), kept=[both]))

    assert errors(concatenating(384)) == []
    assert "alloc.overlap" in errors(concatenating(368))
    assert errors(concatenating(384, rest=1024)) == ["alloc.overlap", "npu.incomplete"]
