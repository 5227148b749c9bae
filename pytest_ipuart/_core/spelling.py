"""Telling a typo from another word."""


def is_misspelling(typed: str, word: str) -> bool:
    """Whether one letter was added, dropped or changed, or two neighbours were swapped.

    Another first letter or digit makes another word, as in `RRelu` and `Conv3D`.
    """
    if typed[:1] != word[:1]:
        return False
    wrong, right = _from_first_difference(typed, word)
    wrong, right = _from_first_difference(wrong[::-1], right[::-1])
    longest = max(len(wrong), len(right))
    return (wrong + right).isalpha() and (longest == 1 or (longest == 2 and wrong == right[::-1]))


def _from_first_difference(one: str, other: str) -> tuple[str, str]:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    start = next(differences, min(len(one), len(other)))
    return one[start:], other[start:]
