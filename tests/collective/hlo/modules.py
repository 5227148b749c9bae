"""Pieces of modules that the writer in `generators` has no word for, and ways to look at them."""

from typing import NamedTuple

from generators.hlo import RING, Collective, module
from pytest_ipuart import diff, loads

HALVES, EVENS_AND_ODDS = "{{0,1,2,3},{4,5,6,7}}", "{{0,2,4,6},{1,3,5,7}}"
ASYNC_TARGET = '%hidden = () custom-call(), custom_call_target="AsyncCollectiveStart"'
# Each is the inside of a string, escaped as XLA prints it.
HOSTILE = (
    "%x = f32[8]{0} all-reduce(%y), replica_groups={{0,1}}, to_apply=%nowhere",
    "}}) ((( {{ [[",
    r"a\", calls=%nowhere, b=\"",
    r"ends in a backslash\\",
    "/* opens a comment",
    "closes one */, channel_id=9, use_global_device_ids=true",
    r"\"known_trip_count\":{\"n\":\"99\"}",
    r"\n}\n\nENTRY %other {\n",
    "is_host_transfer=true, slice_sizes={{1}}, has_dynamic_root=true",
    "stack_frame_id=99 source_line=1 it's E(4) #3",
    "<script>alert(1)</script> `é` {0} %s",
)


class Compiled(NamedTuple):
    """Stands for what JAX's `compile()` returns."""

    text: str | None

    def as_text(self):
        return self.text


def facts(*steps, **header):
    return loads(module(*steps, **header)).facts


def drift(old_steps, new_steps):
    return diff(loads(module(*old_steps)), loads(module(*new_steps)))


def written(opcode, attributes, *shapes, result=None):
    """Return a collective with exactly these attributes, whose result is like its operands."""
    shapes = shapes or ("f32[8]",)
    result = result or (shapes[0] if len(shapes) == 1 else f"({', '.join(shapes)})")
    reducer = "add" if opcode.startswith(("all-reduce", "reduce-scatter")) else None
    return Collective(opcode, shapes, result, attributes, reducer)


def _routed(pairs, more):
    stated = f", frontend_attributes={{_xla_send_recv_source_target_pairs={pairs}}}"
    return f"channel_id=1{more}{stated if pairs else ''}"


def send(shape="f32[8]", pairs=RING, more="", name="send"):
    """Return the lines of a send, of which the last is its done."""
    return [
        f"%{name}.token = token[] after-all()",
        f"%{name}.data = {shape} constant({{...}})",
        f"%{name} = ({shape}, u32[], token[]) send(%{name}.data, %{name}.token), "
        + _routed(pairs, more),
        f"%{name}.done = token[] send-done(%{name}), channel_id=1{more}",
    ]


def recv(shape="f32[8]", pairs=RING, more="", name="recv"):
    """Return the lines of a recv, of which the last is its done."""
    return [
        f"%{name}.token = token[] after-all()",
        f"%{name} = ({shape}, u32[], token[]) recv(%{name}.token), {_routed(pairs, more)}",
        f"%{name}.done = ({shape}, token[]) recv-done(%{name}), channel_id=1{more}",
    ]
