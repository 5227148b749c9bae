"""What is sent in ways that cannot be counted, and spellings that are rare."""

import pytest

from generators.hlo import all_reduce, module
from pytest_ipuart import ArtifactWarning, assert_collectives, check, loads

from .modules import send

DATA = "%x = f32[8] constant({...})"
GROUPS = "channel_id=1, replica_groups={}"
FOR_THE_HOST = send(pairs="", more=", is_host_transfer=true")
BETWEEN_SLICES = ', frontend_attributes={_xla_megascale_transfer_type="ALL_REDUCE"}'
GAPS = {
    "between slices": [*FOR_THE_HOST[:2], FOR_THE_HOST[2] + BETWEEN_SLICES, FOR_THE_HOST[3]],
    "an unknown kind": [DATA, f"%y = f32[8] collective-reduce(%x), {GROUPS}"],
    "a late operand": [
        DATA,
        f"%start = ((), (), s32[]) all-to-all-start(), {GROUPS}, dimensions={{0}}",
        "%update = ((f32[8]), f32[8], s32[]) all-to-all-update(%start, %x)",
        "%done = f32[8] all-to-all-done(%update)",
    ],
    "a late result": [
        DATA,
        f"%start = ((f32[8]), (), s32[]) all-gather-start(%x), {GROUPS}, dimensions={{0}}",
        "%done = f32[64] all-gather-done(%start)",
    ],
}


@pytest.mark.parametrize("fact", ["sent_bytes", "all_reduce_count", "largest_bytes"])
@pytest.mark.parametrize("steps", GAPS.values(), ids=GAPS)
def test_what_is_not_counted_meets_no_maximum(steps, fact):
    found = loads(module(*steps))
    assert [each.rule for each in check(found)] == ["collective.uncounted"]
    with pytest.warns(ArtifactWarning), pytest.raises(AssertionError, match=r"expect\.failed"):
        assert_collectives(found, max={fact: 2**40})


def test_a_send_to_the_host_is_no_gap():
    assert_collectives(loads(module(*FOR_THE_HOST)), max={"sent_bytes": 0})


@pytest.mark.parametrize("between", [",\n", ", table={\n}\n,\n"])
def test_a_header_may_go_on_in_the_next_line(between):
    text = module(all_reduce("f32[8]"))
    assert loads(text.replace("\n", f"{between}debug_attributes={{\n}}\n", 1)) == loads(text)


def test_a_send_and_a_recv_may_be_asynchronous():
    pairs = "channel_id=1, frontend_attributes={_xla_send_recv_source_target_pairs={{0,1}}}"
    result = "(f32[8], u32[], token[])"
    found = loads(
        module(
            DATA,
            "%token = token[] after-all()",
            f"%send = ((f32[8], token[]), {result}, s32[]) send-start(%x, %token), {pairs}",
            f"%sent = {result} send-done(%send)",
            f"%recv = ((token[]), {result}, s32[]) recv-start(%token), {pairs}",
            f"%received = {result} recv-done(%recv)",
        )
    )
    assert (check(found), found.facts["sent_bytes"]) == ([], 32)
