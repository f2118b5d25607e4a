"""What must hold for every rule, whatever is missing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from delirium_rules.values import Span, is_exact
from tests.rules.test_engine import POINTS, RULEBOOK, UNKNOWN, rule

RULES = [*RULEBOOK.rules.values(), rule(POINTS)]
every_rule = pytest.mark.parametrize("tested", RULES, ids=lambda tested: tested.id)


def point_in(name, value):
    if not isinstance(value, Span):
        return st.sampled_from(sorted(value)).map(lambda level: frozenset({level}))
    # Values cluster where the rules have their cut-offs, and where real patients are.
    usual = [0, 1, 2, 3, 4, 17, 25, 29, 40, 60, 61, 64, 65, 72, 73, 74, 75, 80, 140, 290, 300, 340, 341]
    whole = RULEBOOK.vocabulary[name].kind == "integer"
    anywhere = st.integers(int(value.low), int(value.high)) if whole else st.floats(*value)
    near = st.sampled_from([n for n in usual if value.low <= n <= value.high] or [value.low])
    return (near | anywhere).map(lambda n: Span(n, n))


@st.composite
def partly_known(draw, tested):
    """Mostly eligible, or nearly every case would end as not applicable."""
    cues = dict(UNKNOWN)
    for name in tested.cues:
        one, other = draw(point_in(name, cues[name])), draw(point_in(name, cues[name]))
        both = Span(min(one.low, other.low), max(one.low, other.low)) if isinstance(one, Span) else one | other
        cues[name] = draw(st.sampled_from([one, both, cues[name]]))
    for condition in tested.eligibility:
        if condition.test(cues[condition.cue]) is not True and draw(st.integers(0, 9)) < 8:
            cues[condition.cue] = condition.one_of or condition.comparison[1]
    return cues


@every_rule
@settings(max_examples=150)
@given(data=st.data())
def test_filling_in_the_missing_cues_gives_an_outcome_inside_the_reported_set(tested, data):
    cues = data.draw(partly_known(tested))
    filled = cues | {name: data.draw(point_in(name, cues[name])) for name in tested.cues}
    before, after = tested.evaluate(cues.__getitem__), tested.evaluate(filled.__getitem__)
    assert after.possible <= before.possible
    if after.trace.score:
        assert before.trace.score.low <= after.trace.score.low <= after.trace.score.high <= before.trace.score.high


@every_rule
@settings(max_examples=150)
@given(data=st.data())
def test_learning_a_cue_never_widens_the_set(tested, data):
    cues, name = data.draw(partly_known(tested)), data.draw(st.sampled_from(tested.cues))
    learnt = cues | {name: data.draw(point_in(name, cues[name]))}
    assert tested.evaluate(learnt.__getitem__).possible <= tested.evaluate(cues.__getitem__).possible


@every_rule
@given(data=st.data())
def test_needs_are_inexact_cues_of_an_undetermined_result(tested, data):
    cues = data.draw(partly_known(tested))
    result = tested.evaluate(cues.__getitem__)
    assert not any(is_exact(cues[name]) for name in result.needs)
    assert result.outcome == "undetermined" or not result.needs


@every_rule
def test_an_empty_record_is_never_not_flagged(tested):
    assert tested.evaluate(UNKNOWN.__getitem__).outcome == "undetermined"
