"""Binnings at the edge of their tolerance, and histories against a plain forward filter."""

import random
from fractions import Fraction as F

import pytest
from flint import fmpq

from tests.mdp.forged import model, rows
from verify.kernel.certificate import Certificate
from verify.kernel.errors import InputError, LimitError, Rejected
from verify.kernel.features import binning


def conclude(table, bins, rtol=0, **problem):
    return Certificate(
        "features.binning", {"model": table, "bins": bins, "rtol": rtol} | problem, {}
    ).conclusion


def loops(*rewards):
    return model(*([(reward, state)] for state, reward in enumerate(rewards)))


def test_each_state_needs_one_bin_of_any_number():
    assert conclude(loops(1, 2), [0, 10**14]).verdict == "certified"
    with pytest.raises(InputError, match="each of the 2"):
        conclude(loops(1, 2), [0, 1, 1])


@pytest.mark.parametrize("rewards", [(30, 40), (-40, -30)])
def test_the_gap_is_relative_to_the_larger_magnitude(rewards):
    table = loops(*rewards)
    assert conclude(table, [0, 0], "1/4").facts == {"gap": F(1, 4)}
    assert conclude(table, [0, 0], "1/4", start=[1, 1]).facts == {"gap": F(1, 4)}
    assert conclude(table, [0, 0], "0.2499").facts["values"] == list(rewards)


def test_histories_that_differ_within_rtol_decide_nothing():
    table = model([(3, 1)], [(4, 1)], [(100, 2)])
    assert conclude(table, [0, 0, 0], "0.2499", start=[1, 0, 0]).verdict == "refuted"
    for rtol in ("1/4", "1/2"):
        with pytest.raises(Rejected, match="proves nothing"):
            conclude(table, [0, 0, 0], rtol, start=[1, 0, 0])


def test_a_given_policys_actions_are_no_part_of_the_statement():
    table = model([(0, 0), (1, 0)])
    assert "earlier bins and actions." in conclude(table, [0], start=[1]).statement
    assert "action" not in conclude(table, [0], start=[1], policy=[rows(0)]).statement


def test_beliefs_of_different_mass_may_foretell_the_same():
    # Bin 1 is entered evenly at 1 and 2, or at 3. Either way the expected reward is 2.
    table = model([(0, {1: 1, 2: 1, 4: 3})], [(1, 0)], [(3, 0)], [(2, 0)], [(0, 3)])
    assert conclude(table, [0, 1, 1, 1, 2], start=[1, 0, 0, 0, 0]).verdict == "certified"


def test_the_most_work_on_histories(monkeypatch):
    # From state 0 there is one flow, of one bit, and each number costs 200 more than its bits.
    monkeypatch.setattr(binning, "MAX_HISTORY_WORK", 201)
    assert conclude(loops(0, 1), [0, 0], start=[1, 0]).verdict == "certified"
    monkeypatch.setattr(binning, "MAX_HISTORY_WORK", 200)
    with pytest.raises(LimitError):
        conclude(loops(0, 1), [0, 0], start=[1, 0])


def forecasts(P, R, bins, history, belief):
    """Each history of up to four bins, with the expected reward and the chance of each next bin."""
    if mass := sum(belief):
        after = [sum(x * row[t] for x, row in zip(belief, P, strict=True)) for t in range(4)]
        parts = {seen: [x * (b == seen) for x, b in zip(after, bins, strict=True)] for seen in (0, 1)}
        reward = sum(x * r for x, r in zip(belief, R, strict=True)) / mass
        yield history, {None: reward} | {seen: sum(part) / mass for seen, part in parts.items()}
        for seen, part in parts.items() if len(history) < 4 else ():
            yield from forecasts(P, R, bins, (*history, seen), part)


def test_histories_agree_with_a_forward_filter():
    rng, verdicts = random.Random(0), set()
    for _ in range(40):
        P = [
            [F(draws.count(t), 3) for t in range(4)] for draws in (rng.choices(range(4), k=3) for _ in "0123")
        ]
        R, bins = rng.choices([1, 1, 2], k=4), [0, 1, *rng.choices([0, 1], k=2)]
        table = model(*([(r, {t: p for t, p in enumerate(row) if p})] for r, row in zip(R, P, strict=True)))
        conclusion = conclude(table, bins, start=[1, 0, 0, 0])
        known, facts = dict(forecasts(P, R, bins, (0,), [F(1), 0, 0, 0])), conclusion.facts
        distinct = {(history[-1], *forecast.values()) for history, forecast in known.items()}
        assert (conclusion.verdict == "certified") == (len(distinct) == len({h[-1] for h in known}))
        if conclusion.verdict == "refuted":
            assert [known[tuple(h)][facts["next_bin"]] for h in facts["histories"]] == facts["values"]
        verdicts.add(conclusion.verdict)
    assert len(verdicts) == 2


def test_a_belief_is_new_only_outside_the_span_of_those_before():
    binned = binning._Binned({"model": loops(0, 0, 0), "bins": [0, 0, 0]})
    beliefs = [{0: 2, 1: 2}, {0: 1}, {1: 5}, {0: 1, 1: 7}, {0: 1, 2: 1}, {2: 3}]
    new = [binned._is_new({state: fmpq(x) for state, x in belief.items()}) for belief in beliefs]
    assert new == [True, True, False, False, True, False]
