from copy import deepcopy

import pytest

from generators import collective as made
from generators.collective import block, step, to_xml

from ..support import (
    configure,
    errors,
    findings,
    form,
    refusal,
    says,
    structure,
    warnings_of,
    write,
)

BASE = made.allpairs_allreduce(3)


def changed(level, **values):
    algo = deepcopy(BASE)
    gpu = algo["gpus"][0]
    local, exchange = gpu["blocks"][:2]
    {
        "algo": algo,
        "gpu": gpu,
        "tb": exchange,
        "local": local,
        "send": exchange["steps"][0],
        "sum": local["steps"][1],
    }[level].update(values)
    return algo


def alone(*blocks, scratch=80, **header):
    return made.schedule(
        "broadcast", 1, (1, 1, scratch), [[block([step("cpy")]), *blocks]], **header
    )


def copies(number, **more):
    return block([step("cpy", dst=("s", 0), **more) for _ in range(number)])


def sums(*runs):
    """Runs of reductions that the parser fuses."""
    steps = [step("cpy", dst=("s", 0))]
    for length in runs:
        steps += [step("re", dst=("s", 0), signals=k == length - 1) for k in range(length)]
    return block(steps)


@pytest.mark.parametrize(
    ("algo", "words"),
    [
        (changed("algo", ngpus=4), "3 missing"),
        (changed("algo", coll=None), "'coll' is missing"),
        (changed("algo", coll="allsum"), 'coll="allsum" is not among'),
        (
            changed("algo", coll="allgather", nchunksperloop=14),
            "cannot share nchunksperloop=14 among 3",
        ),
        (changed("algo", nchunksperloop=0), "must be positive"),
        (changed("algo", coll="allgather", ngpus=0), "ngpus ... 0 ... positive"),
        (changed("algo", nchannels=-1), "nchannels ... -1 ... negative"),
        (changed("algo", minBytes=-1), "minBytes ... negative"),
        (changed("algo", maxBytes=-1), "maxBytes ... negative"),
        *((changed("gpu", **{f"{b}_chunks": -1}), "s_chunks ... negative") for b in "ios"),
        (changed("gpu", id=1), "0 missing; 1 repeated"),
        (changed("tb", id=5), "1 missing ... 5 ... range"),
        (changed("tb", send=0), "send=0 ... another GPU"),
        (changed("tb", recv=3), "recv=3 ... another GPU"),
        (changed("tb", send=2), "both send ... gpu 2 ... channel 0"),
        (changed("tb", send=-1), "lacks a peer"),
        (changed("tb", chan=1), "never connected"),
        (changed("local", chan=-1), "negative"),
        (changed("send", type="ra"), "no kernel runs"),
        (changed("send", s=256), "s=256"),
        (changed("sum", depid=3), "no tb 3"),
        (changed("sum", deps=4), "tb 2 has 4 steps"),
        (changed("sum", depid=0, deps=99), "tb 0 has"),
        (changed("sum", depid=-1), "needs ... depid"),
        (changed("sum", cnt=2), "fused"),
    ],
)
def test_malformed_schedules(algo, words):
    assert structure(BASE) == ""
    assert says(structure(algo), words)


@pytest.mark.parametrize(
    ("runtime", "limit", "make"),
    [
        *(
            (r, n, lambda n: alone(copies(n)))
            for r, n in ((None, 256), ("msccl", 256), ("azure", 64), ("rccl", 64))
        ),
        *(
            (r, n, lambda n: alone(*[block([])] * (n - 1)))
            for r, n in ((None, 1024), ("msccl", 216), ("rccl", 64))
        ),
        *((r, n, lambda n: alone(nchannels=n)) for r, n in ((None, 128), ("azure", 32))),
        ("azure", 16, lambda n: alone(sums(16, n))),
        (None, 71, lambda n: alone(copies(1, cnt=n))),
        (None, 32767, lambda n: alone(block([step("cpy", dst=("s", n))]), scratch=40_000)),
        (
            None,
            32767,
            lambda n: alone(block([step("cpy", ("s", n), ("s", 0))]), scratch=40_000),
        ),
        (None, 127, lambda n: alone(*[copies(1, signals=True)] * 128, copies(1, after=(n, 0)))),
        (None, 32, lambda n: made.rooted("broadcast", n + 1)),
        (None, 4095, lambda n: alone(*[copies(255)] * 15, copies(n - 3845))),
    ],
)
def test_limits(runtime, limit, make):
    configure(f'collective = {{ runtime = "{runtime}" }}' if runtime else "")
    assert structure(make(limit)) == ""
    assert f"{limit:,}" in structure(make(limit + 1))


@pytest.mark.parametrize(
    ("algo", "where", "line"),
    [
        (changed("algo", minBytes=-1), "algo", 1),
        (changed("gpu", s_chunks=-1), "gpu 0", 2),
        (changed("tb", chan=1), "gpu 0 tb 1", 8),
        (changed("send", s=256), "gpu 0 tb 1 step 256", 9),
    ],
)
def test_a_flaw_stands_at_its_element(algo, where, line):
    assert (findings(algo)[0].where, findings(algo)[0].line) == (where, line)


def test_gpu_0_is_a_peer_like_any_other():
    algo = deepcopy(BASE)
    algo["gpus"][1]["blocks"][2]["recv"] = 0
    assert says(structure(algo), "both receive ... gpu 0 ... channel 0")


def test_a_reduction_that_waits_is_not_fused_with_the_one_before():
    def waiting_for(tb):
        second = step("re", ("s", 4), ("s", 0), cnt=2, after=(tb, 0))
        return alone(block([step("re", ("s", 2), ("s", 0)), second]))

    assert ("fused" in structure(waiting_for(-1)), structure(waiting_for(0))) == (True, "")


@pytest.mark.parametrize(
    ("runtime", "least", "is_chosen"),
    [("azure", 64, True), ("azure", 65, False), ("msccl", 63, True), ("msccl", 64, False)],
)
def test_an_empty_range_of_sizes_is_never_chosen(runtime, least, is_chosen):
    configure(f'collective = {{ runtime = "{runtime}" }}')
    warnings = warnings_of(alone(minBytes=least, maxBytes=64))
    assert warnings == ([] if is_chosen else ["collective.never_chosen"])


@pytest.mark.parametrize(("most", "limit"), [(64, 64), (None, 2**27), (0, 0)])
def test_msccl_refuses_minbytes_above_maxbytes(most, limit):
    assert structure(alone(minBytes=limit + 1, maxBytes=most)) == ""
    configure('collective = { runtime = "msccl" }')
    assert structure(alone(minBytes=limit, maxBytes=most)) == ""
    assert f"maxBytes is {limit}" in structure(alone(minBytes=limit + 1, maxBytes=most))


XML = to_xml(BASE)
ALL = ["msccl", "azure", "rccl"]
EXTRAS = " ".join(f'x{n}="1"' for n in range(7))


@pytest.mark.parametrize(
    ("text", "refused_by"),
    [
        ("<!-- a\tcomment's fine -->\n" + XML.replace("\n", "\r\n"), []),
        (XML.replace("<gpu", "<!-- gen.py --gpus 3 --><gpu"), []),
        (XML.replace("<algo", '<algo xmlns="urn:x"'), []),
        (XML.replace(' name="allreduce_3"', ""), ["msccl"]),
        (XML.replace(' minBytes="0"', ""), ["azure", "rccl"]),
        (XML.replace("<algo", '<algo nthreads="33"'), ["msccl"]),
        (XML.replace('i_chunks="3"', 'i_chunks="4"'), ["msccl"]),
        (to_xml(made.ring_reduce_scatter(2)), ["msccl"]),
        (to_xml(made.ring_reduce_scatter(2) | {"coll": "reduce_scatter"}), ["azure", "rccl"]),
        ('<?xml version="1.0"?>\n' + XML, ALL),
        (XML.encode("utf-8-sig"), ALL),
        (XML.replace("  ", "\t"), ALL),
        (XML.replace('"Simple"', "'Simple'"), ALL),
        (XML.replace(" proto", "\n proto"), ALL),
        (XML.replace(" proto=", " proto ="), ALL),
        (XML.replace(" hasdep=", " hasdep= "), ALL),
        (XML.replace("allreduce_3", "a = b"), []),
        (XML.replace("</tb>", "</tb >"), ALL),
        (XML.replace("</algo>", "</algo >"), ALL),
        (XML.replace("<step", f"<step {EXTRAS}"), ALL),
        (XML.replace("/>", f" {EXTRAS}/>"), []),
        ("Raw\n" + XML, ALL),
    ],
)
def test_which_runtimes_load_a_dialect(text, refused_by):
    assert errors(text) == []
    for runtime in ALL:
        configure(f'collective = {{ runtime = "{runtime}" }}')
        assert bool(structure(text)) == (runtime in refused_by)


@pytest.mark.parametrize(
    ("inside", "outside", "words"),
    [
        (
            step("cpy", dst=("s", 79)),
            step("cpy", dst=("s", 80)),
            "s[80] ... 80",
        ),
        (step("cpy", dst=("s", 0)), step("cpy", dst=("s", -1)), "s[-1] leaves"),
        (step("nop", ("i", -1), cnt=0), step("cpy", dst=("s", 0), cnt=2), "i[0:2] leaves"),
    ],
)
def test_bounds(inside, outside, words):
    assert findings(alone(block([inside]))) == []
    (finding,) = findings(alone(block([outside])))
    assert (finding.rule, says(finding.message, words)) == ("collective.bounds", True)


def test_the_parser_tests_offsets_against_declared_sizes():
    assert findings(changed("send", dstbuf="o", dstoff=999)) == []
    assert "as o_chunks is 0" in findings(changed("send", srcbuf="o"))[0].message


def test_ends_that_disagree_name_both_steps():
    (finding,) = findings(changed("send", cnt=2))
    assert finding.rule == "collective.unmatched"
    assert says(finding.message, "message 1 ... sent ... cnt=2 ... received ... cnt=1")
    assert says(finding.message, "sent ... gpu 0 tb 1 step 0")


@pytest.mark.parametrize(
    ("algo", "words", "line"),
    [
        (changed("send", cnt="010"), 'cnt="010" ... decimal', 9),
        (changed("send", type="mul"), 'type="mul" ... step type', 9),
        (changed("send", hasdep=None), "'hasdep' is missing", 9),
        (changed("algo", proto="Fast"), "Simple, LL or LL128", 1),
    ],
)
def test_schema_errors_give_the_line_and_the_value(algo, words, line):
    finding = refusal(algo)
    assert (finding.rule, finding.line, says(finding.message, words)) == (
        "input.schema",
        line,
        True,
    )


def test_pasted_text_is_salvaged_and_keeps_its_line_numbers():
    def pasted(text):
        return "Some Author\n38 KiB\n" + text.replace("\n", "\n|\n|\n") + "Footer"

    assert (form(pasted(XML)), warnings_of(pasted(XML))) == (form(XML), ["input.salvaged"])
    assert "'Some Author 38 KiB', '|'" in findings(pasted(XML))[0].message
    assert findings(pasted(to_xml(changed("send", srcoff=9))))[0].line == 2 + 3 * 8 + 1


def test_a_second_schedule_is_named_with_advice_that_fits(ipuart):
    ran = ipuart("check", write("two.xml", XML + XML))
    line = XML.count("\n") + 1
    assert says(ran.out, f"two.xml:{line} ... input.unreadable ... second schedule")
    assert says(ran.out, "next: ... one schedule")


@pytest.mark.parametrize("chatter", ["Chunk <0, 1> is wrong", "wrote <algo>...</algo>"])
def test_a_compilers_chatter_after_the_schedule_is_dropped_with_advice_that_fits(ipuart, chatter):
    ran = ipuart("check", write("chatty.xml", f"{XML}\n{chatter}\n"))
    line = XML.count("\n") + 2
    assert (ran.status, f"chatty.xml:{line}: warning input.salvaged" in ran.out) == (0, True)
    assert says(ran.out, "next: ... XML")


def test_unknown_elements_are_skipped_with_all_that_they_hold():
    extra = '<copy i_off="0">text<note/></copy><tb'
    assert (form(XML.replace("<tb", extra)), findings(XML.replace("<tb", extra))) == (form(XML), [])


@pytest.mark.parametrize(
    "text",
    ['<system version="1"><cpu/></system>', f"<msccl>{XML}</msccl>", f'TEXT = """\n{XML}"""'],
)
def test_other_documents_are_no_schedules(text):
    assert "known kind" in refusal(text).message
