"""Operator types: which follow others, and what each can become on its way to the CPU."""

import re
from fnmatch import fnmatchcase
from functools import cache

from .records import Fallback

BRANCHING = frozenset({"If", "Loop", "Scan"})
# Constants, copies and changes of number format or layout go wherever their neighbours go.
_FOLLOWERS = frozenset({
    "const", "const-fix", "fix", "fix2float", "float2fix", "quantize-linear", "dequantize-linear",
    "Constant", "QuantizeLinear", "DequantizeLinear", "ReorderInput", "ReorderOutput",
    "MemcpyFromHost", "MemcpyToHost",
})  # fmt: skip
# What an ONNX type can become in XIR, in lower case and without punctuation or "-fix".
_XIR_FORMS = {
    "conv": r"(depthwise|transposed|transposeddepthwise)?conv([123]d)?",
    "convtranspose": r"transposed(depthwise)?conv[123]d",
    "gemm": r"matmul",
    "add": r"eltwise",
    "mul": r"eltwise",
    "maxpool": r"(max)?pool([12]d)?",
    "averagepool": r"(avg)?pool([12]d)?",
    "globalaveragepool": r"(avg)?pool([12]d)?",
    "reducemean": r"reductionmean",
    "reducemax": r"reductionmax",
    "reducesum": r"reductionsum",
    "batchnormalization": r"batchnorm",
    "resize": r"upsample",
    "slice": r"stridedslice",
}
# The ONNX types that a type of ONNX Runtime's, or a quantised one, stands for.
_RENAMED = {
    "FusedConv": ("Conv",),
    "NhwcFusedConv": ("Conv",),
    "NhwcConv": ("Conv",),
    "ConvInteger": ("Conv",),
    "NhwcMaxPool": ("MaxPool",),
    "FusedGemm": ("Gemm",),
    "QGemm": ("Gemm",),
    "FusedMatMul": ("MatMul",),
    "MatMulInteger": ("MatMul",),
    "MatMulNBits": ("MatMul",),
    "MatMulIntegerToFloat": ("MatMul", "MatMulInteger"),
    "DynamicQuantizeMatMul": ("MatMul", "MatMulInteger"),
    "Upsample": ("Resize",),
    "BiasGelu": ("Gelu",),
    "FastGelu": ("Gelu",),
    "SkipLayerNormalization": ("LayerNormalization",),
    "EmbedLayerNormalization": ("LayerNormalization",),
}
# The same, where only a mark in the node's name tells.
_MARKED = {
    "MatMulAddFusion": "MatMul",
    "MatMulBnFusion": "MatMul",
    "_bn_nchwc": "BatchNormalization",
}
_ACTIVATIONS = (
    "Relu", "LeakyRelu", "ThresholdedRelu", "Clip", "Sigmoid", "HardSigmoid", "HardSwish", "Tanh",
    "ScaledTanh", "Elu", "Selu", "Softplus", "ParametricSoftplus", "Softsign",
)  # fmt: skip
_OF_GELU = ("Add", "Mul", "Div", "Erf", "Pow", "Tanh")
_OF_NORM = ("Add", "Mul", "Div", "Sub", "Pow", "Sqrt", "ReduceMean")
# The types that ONNX Runtime's optimiser may have folded, without a trace, into a node of a type
_HIDDEN_BY_TYPE = {
    "FusedConv": (*_ACTIVATIONS, "Add"),
    "NhwcFusedConv": (*_ACTIVATIONS, "Add"),
    "FusedGemm": _ACTIVATIONS,
    "FusedMatMul": (*_ACTIVATIONS, "Mul", "Div", "Transpose"),
    "MatMulIntegerToFloat": ("Add", "Mul", "Cast"),
    "DynamicQuantizeMatMul": ("Add", "Mul", "Cast", "DynamicQuantizeLinear"),
    "QuickGelu": ("Sigmoid", "Mul"),
    "BiasGelu": _OF_GELU,
    "FastGelu": _OF_GELU,
    "SkipLayerNormalization": _OF_NORM,
    "EmbedLayerNormalization": (*_OF_NORM, "Gather"),
    "Attention": ("MatMul", "Add", "Div", "Softmax", "Reshape", "Transpose"),
}
# or with a mark in its name.
_HIDDEN_BY_MARK = {
    "_nchwc": (*_ACTIVATIONS, "Add", "Sum"),
    "MatMulAddFusion": ("Add",),
    "GeluFusion": _OF_GELU,
    "LayerNormFusion": _OF_NORM,
}
_TYPE = re.compile(r"[A-Z][A-Za-z\d]*[A-Za-z]|ReduceL[12]")


def is_follower(operator_type: str) -> bool:
    return operator_type.lstrip(":") in _FOLLOWERS


def is_copy(operator_type: str) -> bool:
    return operator_type.startswith("Memcpy")


def matches(fallback: Fallback, pattern: str, *, may_be_xir: bool) -> bool:
    """Whether the operator has this name or type, or was made from one of this type."""
    if pattern == fallback.name or fnmatchcase(fallback.name, pattern):
        return True
    actual = fallback.type.lstrip(":")
    marked = [origin for mark, origin in _MARKED.items() if mark in fallback.name]
    if any(_is_type(each, pattern) for each in (*origins(actual), *marked)):
        return True
    # A matrix product that became a convolution shows it only in its name.
    was_product = pattern in ("Gemm", "MatMul") and "conv" in actual and pattern in fallback.name
    return may_be_xir and (was_product or _is_xir_form(actual, pattern))


def may_hide(fallback: Fallback, pattern: str) -> bool:
    """Whether a node that matches could have vanished into this one, and its name with it."""
    marked = (types for mark, types in _HIDDEN_BY_MARK.items() if mark in fallback.name)
    hidden = _HIDDEN_BY_TYPE.get(fallback.type) or next(marked, ())
    if _TYPE.fullmatch(pattern):
        return any(_is_type(each, pattern) for each in hidden)
    return bool(hidden)


def origins(actual: str) -> tuple[str, ...]:
    """This type, and those that the runtime renames to it."""
    return actual, actual.removeprefix("QLinear"), *_RENAMED.get(actual, ())


@cache
def _is_type(actual: str, pattern: str) -> bool:
    return fnmatchcase(actual.lower(), pattern.lstrip(":").lower())


@cache
def _is_xir_form(actual: str, pattern: str) -> bool:
    if not pattern.isalnum():
        return False
    bare = re.sub(r"[^a-z0-9]", "", re.sub(r"^.*:|^qlinear|-fix$", "", actual.lower()))
    wanted = pattern.lower()
    renamed = (types for name, types in _RENAMED.items() if name.lower() == bare)
    if wanted in (bare, *map(str.lower, next(renamed, ()))):
        return True
    return bool(re.fullmatch(_XIR_FORMS.get(wanted, wanted), bare))
