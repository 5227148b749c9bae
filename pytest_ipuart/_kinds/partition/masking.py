"""Hiding what changes from one run to the next, in names and messages."""

import re
from functools import lru_cache

_COUNTER = re.compile(
    r"(_vaip_|_token_|_copy_|_replaced_input|ortshared_)(?:(?<=shared_)\d++(?:_\d++)*+|\d++)"
)
# Sixteen random letters and digits, unlike a word such as DequantizeLinear.
_RANDOM_SUFFIX = re.compile(r"_(?=[a-z\d]{0,15}[A-Z])(?=[A-Z\d]{0,15}[a-z])[A-Za-z\d]{16}\Z")
_WORDS = re.compile(r"_(?:[A-Z]?[a-z]{3,}+|[A-Z][a-z]|[A-Z]\d++|\d[dD]|\d++\Z)++")
# In free text only: an operator's name can look like a path.
_TEXT_MASKS = (
    (r"(?<![\w}])[A-Za-z]:[\\/][^\s\"']*+", "<path>"),
    (r"(?<![\w/.-])/(?:tmp|home|root|usr|opt|var|mnt|work\w*+|build\w*+|Users|proj|scratch|data"
     r"|srv|run|ci|media|nfs|lib|etc|dev|app|private)"
     r"/[^\s\"']*+", "<path>"),
    (r"(?<![\w/.\\-])(?=[\w.-]*+[/\\])[\w/.\\-]*"
     r"\.(?:xclbin|xmodel|onnx|json|bin|txt|so|dll|py)\b", "<path>"),
    (r"\b(\w++\.(?:cpp|cc|hpp|h)):\d++", r"\1"),
    (r"\b0x[0-9A-Fa-f]{12,}+", "<address>"),
    (r"\b[0-9a-f]{32}\b", "<hash>"),
    (r"\b\d++(?:\.\d++)? ?(?:[mun]s|sec|seconds)\b", "<time>"),
    (r"(?<!\w)@\d++", "@#"),
    (r"\s++", " "),
)  # fmt: skip


def mask_name(name: str) -> str:
    suffix = _RANDOM_SUFFIX.search(name, max(len(name) - 17, 0))
    if suffix and not _WORDS.fullmatch(suffix[0]):
        name = f"{name[: suffix.start()]}_#"
    return _COUNTER.sub(r"\1#", name)


@lru_cache(maxsize=1024)
def mask(text: str) -> str:
    parts = re.split(r"(xir::Op\{[^{}]*+\})", mask_name(text))
    for pattern, replacement in _TEXT_MASKS:
        parts[::2] = [re.sub(pattern, replacement, part) for part in parts[::2]]
    return "".join(parts).strip()
