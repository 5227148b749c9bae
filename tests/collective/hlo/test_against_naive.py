"""Random programs in random spellings, against a model that runs them step by step."""

from hypothesis import given
from hypothesis import strategies as st

from pytest_ipuart import check, diff, loads

from . import naive
from .programs import neighbours, programs
from .spelling import text_of

SEEDS = st.integers(0, 2**32)


@given(programs(), SEEDS)
def test_any_spelling_is_legal_and_has_the_models_facts(program, seed):
    module, facts = loads(text_of(program, seed)), naive.facts(program)
    assert dict(module.facts) == facts
    expected = {"collective.uncounted"} if facts["unknown_loops"] else set()
    assert {finding.rule for finding in check(module)} == expected


@given(programs(), SEEDS)
def test_two_spellings_have_no_drift(program, seed):
    one, other = loads(text_of(program, seed)), loads(text_of(program, seed + 1))
    assert not diff(one, other)
    assert (one, hash(one)) == (other, hash(other))


@given(programs(), SEEDS, st.data())
def test_there_is_drift_exactly_if_the_models_forms_differ(program, seed, data):
    other = data.draw(neighbours(program) if seed % 5 else programs())
    old, new = loads(text_of(program, seed)), loads(text_of(other, seed + 1))
    is_same = naive.form(program) == naive.form(other)
    assert (old == new) == is_same
    for drift in (diff(old, new), diff(new, old)):
        assert bool(drift) == bool(drift.changes) == (not is_same)


@given(programs(), SEEDS, st.data())
def test_more_bytes_sent_are_never_only_better(program, seed, data):
    sides = [program, data.draw(neighbours(program))]
    sides.sort(key=lambda side: naive.facts(side)["sent_bytes"])
    drift = diff(*(loads(text_of(side, seed)) for side in sides))
    is_counted = not any(naive.facts(side)["unknown_loops"] for side in sides)
    if is_counted and "sent_bytes" in drift.facts:
        assert {change.effect for change in drift.changes} & {"worse", "suspect"}
