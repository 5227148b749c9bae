"""Operator types: which follow others, and what each can become on its way to the CPU."""

import re
from fnmatch import fnmatchcase
from functools import cache

from .records import DOCUMENT, Compilation, Fallback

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
RENAMED = {
    "FusedConv": ("Conv",),
    "NhwcFusedConv": ("Conv",),
    "NhwcConv": ("Conv",),
    "ConvInteger": ("Conv",),
    "NhwcMaxPool": ("MaxPool",),
    "FusedGemm": ("Gemm",),
    "QGemm": ("Gemm",),
    "FusedMatMul": ("MatMul",),
    "TransposeMatMul": ("MatMul",),
    "MatMulInteger": ("MatMul",),
    "MatMulNBits": ("MatMul",),
    "MatMulIntegerToFloat": ("MatMul", "MatMulInteger"),
    "DynamicQuantizeMatMul": ("MatMul", "MatMulInteger"),
    "Upsample": ("Resize",),
    "BiasGelu": ("Gelu",),
    "FastGelu": ("Gelu",),
    "SkipLayerNormalization": ("LayerNormalization",),
    "EmbedLayerNormalization": ("LayerNormalization",),
    "SimplifiedLayerNormalization": ("RMSNormalization",),
    "SkipSimplifiedLayerNormalization": ("RMSNormalization", "SimplifiedLayerNormalization"),
}
# The same, where only a mark in the node's name tells.
_MARKED = {
    "MatMulAddFusion": "MatMul",
    "MatMulBnFusion": "MatMul",
    "GatherSliceToSplitFusion": "Gather",
    "_bn_nchwc": "BatchNormalization",
    "_mul_nchwc": "Mul",
}
_DECORATION = re.compile(r"\Afused |(?:/[A-Za-z]+Fusion/?|_token_\d++){1,8}+\Z")


def is_follower(operator_type: str, listing: str | None) -> bool:
    """Whether such an operator goes where others go. Nothing is known of a document's types."""
    return listing != DOCUMENT and operator_type.lstrip(":") in _FOLLOWERS


def matches(fallback: Fallback, pattern: str, run: Compilation) -> bool:
    """Whether the operator has this name or type, or was made from one of this type."""
    if run.is_document:
        is_spelled_out = pattern in (fallback.name, fallback.type)
        is_of_type = fnmatchcase(fallback.type.lower(), pattern.lower())
        return is_spelled_out or is_of_type or fnmatchcase(fallback.name, pattern)
    if any(pattern == name or fnmatchcase(name, pattern) for name in names(fallback.name)):
        return True
    actual = fallback.type.lstrip(":")
    if any(is_type(each, pattern) for each in origins(actual, fallback.name)):
        return True
    # A matrix product that became a convolution shows it only in its name.
    was_product = pattern in ("Gemm", "MatMul") and "conv" in actual and pattern in fallback.name
    return not run.session and (was_product or _is_xir_form(actual, pattern))


def origins(kind: str, name: str) -> tuple[str, ...]:
    """A node's type, and those that the runtime may have renamed to it."""
    marked = (origin for mark, origin in _MARKED.items() if mark in name)
    return kind, kind.removeprefix("QLinear"), *RENAMED.get(kind, ()), *marked


def names(name: str) -> set[str]:
    """A node's name, also as it was before the runtime added to it."""
    return {name, _DECORATION.sub("", name)}


def has_lost_its_name(name: str) -> bool:
    """Such a node is called after its output."""
    return "_nchwc" in name


@cache
def is_type(actual: str, pattern: str) -> bool:
    return fnmatchcase(actual.lower(), pattern.lstrip(":").lower())


@cache
def _is_xir_form(actual: str, pattern: str) -> bool:
    if not pattern.isalnum():
        return False
    bare = re.sub(r"[^a-z0-9]", "", re.sub(r"^.*:|^qlinear|-fix$", "", actual.lower()))
    wanted = pattern.lower()
    renamed = (types for name, types in RENAMED.items() if name.lower() == bare)
    if wanted in (bare, *map(str.lower, next(renamed, ()))):
        return True
    return bool(re.fullmatch(_XIR_FORMS.get(wanted, wanted), bare))
