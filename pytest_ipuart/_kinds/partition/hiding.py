"""What may have vanished into a node on the CPU, so that no list of nodes shows it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from . import onnx_types
from .operators import RENAMED, is_follower, is_type, origins
from .records import Compilation, Fallback

_ACTIVATIONS = (
    "Relu", "LeakyRelu", "ThresholdedRelu", "Clip", "Sigmoid", "HardSigmoid", "HardSwish", "Tanh",
    "ScaledTanh", "Elu", "Selu", "Softplus", "ParametricSoftplus", "Softsign",
)  # fmt: skip
_OF_GELU = ("Add", "Mul", "Div", "Erf", "Pow", "Tanh")
_OF_NORM = ("Add", "Mul", "Div", "Sub", "Pow", "Sqrt", "ReduceMean")
_QUANTISED = (
    "QLinearConv", "QLinearMatMul", "QGemm", "QLinearAdd", "QLinearMul", "QLinearAveragePool",
    "QLinearGlobalAveragePool", "QLinearConcat",
)  # fmt: skip
# ONNX Runtime's optimiser folds nodes into others, and leaves no trace of them. These tables
# say which types a node may hide. The first goes by the node's own type.
_HIDDEN_BY_TYPE = {
    "FusedConv": (*_ACTIVATIONS, "Add"),
    "NhwcFusedConv": (*_ACTIVATIONS, "Add"),
    "FusedGemm": _ACTIVATIONS,
    **dict.fromkeys(_QUANTISED, ("Relu", "Clip")),
    "FusedMatMul": (*_ACTIVATIONS, "Mul", "Div", "Transpose"),
    "TransposeMatMul": ("Transpose",),
    "MatMulIntegerToFloat": ("Add", "Mul", "Cast"),
    "DynamicQuantizeMatMul": ("Add", "Mul", "Cast", "DynamicQuantizeLinear"),
    "QuickGelu": ("Sigmoid", "Mul"),
    "BiasGelu": _OF_GELU,
    "FastGelu": _OF_GELU,
    "SkipLayerNormalization": _OF_NORM,
    "SimplifiedLayerNormalization": _OF_NORM,
    "SkipSimplifiedLayerNormalization": _OF_NORM,
    "EmbedLayerNormalization": (*_OF_NORM, "Gather"),
    "Attention": ("MatMul", "Add", "Div", "Softmax", "Reshape", "Transpose"),
}
# By a mark in its name.
_HIDDEN_BY_MARK = {
    "_nchwc": (*_ACTIVATIONS, "Add", "Sum", "Transpose"),
    "MatMulAddFusion": ("Add",),
    "MatMulBnFusion": ("BatchNormalization",),
    "GemmSumFusion": ("Sum",),
    "GemmTransposeFusion": ("Transpose",),
    "GatherSliceToSplitFusion": ("Slice",),
    "GeluFusion": _OF_GELU,
    "LayerNormFusion": _OF_NORM,
}
# By its type, if it has no name: the runtime made it of parts, or as a part of what it took apart.
_HIDDEN_BY_MADE = {
    "Gelu": _OF_GELU,
    "LayerNormalization": _OF_NORM,
    "Slice": ("Gather", "Range"),
    "HardSigmoid": ("HardSwish",),
    "Softplus": ("Mish",),
    "Sigmoid": ("Swish",),
    "ReduceMean": ("GroupNormalization",),
}
BASIC_OPTIMISER = "Level1_RuleBasedTransformer"
_POOLS = ("MaxPool", "AveragePool")
# By the optimiser that ran, and the type of a node that kept both its type and its name.
_HIDDEN_BY_OPTIMISER: dict[str, Mapping[str, Sequence[str]]] = {
    BASIC_OPTIMISER: {
        "Conv": ("Pad", "BatchNormalization", "Mul", "Add"),
        **dict.fromkeys(_POOLS, ("Pad",)),
        "Clip": ("Relu",),
        "Where": ("Not",),
        "Div": ("Mul",),
    },
    "MatMulNBitsFusion": {"MatMulNBits": ("Add",)},
    "SliceConcatToSpaceToDepthFusion": {"SpaceToDepth": ("Slice", "Concat")},
}
_HIDDEN_BY_XNNPACK = dict.fromkeys(("Conv", *_POOLS), ("Relu", "Clip"))
_NO_NAME = re.compile(r"(?:_token)?(?:_\d++)?|_inlfunc_.*")
_TYPE = re.compile(r"[A-Z][A-Za-z\d]*[A-Za-z]|ReduceL[12]")
_COUNTER = re.compile(r"_\d++\Z")


class Hidden(NamedTuple):
    """The operators that one node may stand for, besides itself."""

    types: frozenset[str]
    is_fused: bool
    """Whether the node shows that it was made of others, whose names are lost."""
    is_part: bool
    """Whether it may be a part of a function, which a model can define under any type."""
    is_unknown: bool
    """Whether its type is unknown, so that it may have been made of anything."""

    def may_be(self, pattern: str) -> bool:
        if self.is_unknown or (self.is_fused and not _TYPE.fullmatch(pattern)):
            return True
        if meant := _types_meant(pattern):
            return not meant.isdisjoint(self.types)
        return self.is_part if _TYPE.fullmatch(pattern) else bool(self.types) or self.is_part


def hidden_in(node: Fallback, run: Compilation) -> Hidden:
    fused = [*_HIDDEN_BY_TYPE.get(node.type, ())]
    fused += [
        each for mark, types in _HIDDEN_BY_MARK.items() if mark in node.name for each in types
    ]
    if _NO_NAME.fullmatch(node.name.removeprefix(node.type)):
        fused += _HIDDEN_BY_MADE.get(node.type, ())
    types = {*fused, *_folded_into(node, run)}
    # The parts of a function have no names, or marked ones. A profile numbers those with none.
    is_marked = "_inlfunc_" in node.name
    is_numbered = run.listing == "profile" and _COUNTER.fullmatch(node.name.removeprefix(node.type))
    is_part = bool(is_marked or is_numbered or not node.name)
    if is_part and node.type not in onnx_types.IN_NO_DEFINITION:
        types |= onnx_types.DEFINED_BY_OTHERS
        types |= {whole for whole, parts in onnx_types.PARTS_OF.items() if node.type in parts}
    is_known = node.type in known_types() or is_follower(node.type, run.listing)
    return Hidden(frozenset(types), bool(fused) or is_marked, is_part, not is_known)


def _folded_into(node: Fallback, run: Compilation) -> Iterator[str]:
    ran = run.session.optimisers if run.session else None
    tables = [table for name, table in _HIDDEN_BY_OPTIMISER.items() if ran is None or name in ran]
    if "XnnpackExecutionProvider" in (run.providers or ()):
        tables.append(_HIDDEN_BY_XNNPACK)
    for table in tables:
        for origin in origins(node.type, node.name):
            yield from table.get(origin, ())


@cache
def known_types() -> frozenset[str]:
    return onnx_types.KNOWN.union(RENAMED, _HIDDEN_BY_TYPE, _ACTIVATIONS)


@cache
def _types_meant(pattern: str) -> frozenset[str]:
    """The known types that a pattern fits. Exporters end a name with the type, as in /a/Pad_1."""
    ending = _COUNTER.sub("", pattern.rpartition("/")[2])
    if not any(map(str.isalpha, ending)):
        return frozenset()
    return frozenset(each for each in known_types() if is_type(each, ending))
