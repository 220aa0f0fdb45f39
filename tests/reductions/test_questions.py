"""Each kind of question against brute force, and against bad evidence."""

import random
from fractions import Fraction
from itertools import combinations, product

import pytest

from tests.reductions import helpers
from verify import InputError, LimitError
from verify.kernel.certificate import Certificate, to_json
from verify.kernel.errors import Rejected
from verify.kernel.reduction.boolean import Satisfiable, Solvable
from verify.kernel.reduction.rup import check_refutation
from verify.reductions import Episodic, decide_zero_variance, gadget, partition_gadget, random_formulas
from verify.reductions.mdps import feasible, zero_variance
from verify.reductions.search import Search
from verify.reductions.zero_variance import decide


def formula(rng):
    clauses = helpers.random_clauses(rng, 4, rng.randint(0, 12))
    return Satisfiable(4, clauses, None), helpers.satisfiable(4, clauses)


def linear(rng):
    rows = []
    for _ in range(rng.randint(1, 3)):
        terms = [(rng.randint(1, 5), Fraction(rng.randint(-6, 6), 2)) for _ in range(rng.randint(0, 6))]
        low = Fraction(rng.randint(-6, 4), 2)
        rows.append((terms, low, low + rng.randint(0, 3)))
    points = product((0, 1), repeat=5)
    truth = any(all(a <= sum(w * x[i - 1] for i, w in terms) <= b for terms, a, b in rows) for x in points)
    return Solvable(5, rows), truth


def certain(rng):
    model, mean = helpers.random_model(rng), rng.choice((None, 1, 2))
    policies = rng.choice(("markov", "markov", "reward-aware", "history"))
    markov = policies == "markov"
    totals = (
        helpers.certain_markov_returns(model) if markov else helpers.forcible_returns(model, 0, model.start)
    )
    truth = any(mean is None or total >= mean for total in totals)
    return zero_variance(model, policies, rng.random() < 0.5, mean), truth


def constrained(rng):
    model = helpers.random_model(rng)
    pairs = [(s, a) for s, offered in enumerate(model.actions) for a in range(len(offered)) if offered[a]]
    tables = [({pair: rng.randint(-2, 3) for pair in rng.sample(pairs, 3)}, rng.randint(-1, 2)) for _ in "ab"]

    def cost(policy, costs):
        runs = helpers.paths(model, policy)
        return sum(p * model.discount**t * costs.get((s, a), 0) for p, steps in runs for t, s, a, _ in steps)

    truth = any(all(cost(policy, c) <= b for c, b in tables) for policy in helpers.markov_policies(model))
    return feasible(model, [([(*pair, c) for pair, c in costs.items()], b) for costs, b in tables]), truth


KINDS = [formula, linear, certain, constrained]


@pytest.mark.parametrize("kind", KINDS)
def test_answers_match_brute_force_and_survive_a_file(kind):
    rng, seen = random.Random(1), []
    for _ in range(120):
        question, truth = kind(rng)
        result = decide(question)
        assert result.verdict == "certified"
        assert result.facts[question.answer_name] is truth
        assert helpers.replayed(helpers.document(result)).statement == result.statement
        seen.append(truth)
    assert min(seen.count(True), seen.count(False)) >= 15


@pytest.mark.parametrize("kind", KINDS)
def test_swapped_and_corrupted_evidence_never_gives_the_wrong_answer(kind):
    rng = random.Random(2)
    cases = [kind(rng) for _ in range(30)]
    evidence = [to_json(decide(question).certificate.evidence) for question, _ in cases]
    evidence += [helpers.corrupted(rng.choice(evidence), rng) for _ in range(60)]
    rejected = 0
    for (question, truth), reason in product(cases, evidence):
        try:
            facts = Certificate("reduction.decision", {"question": question}, reason).conclusion.facts
        except Rejected:
            rejected += 1
        else:
            assert facts[question.answer_name] is truth
    assert rejected > 1000


@pytest.mark.parametrize("kind", [formula, linear])
def test_the_listed_witnesses_are_exactly_those_of_the_definition(kind):
    rng = random.Random(3)
    for _ in range(40):
        question, _ = kind(rng)
        subsets = (s for n in range(6) for s in combinations(range(1, question.choices + 1), n))
        expected = {subset for subset in subsets if question.fault(subset) is None}
        assert set(map(tuple, Search(question, 10).witnesses(100))) == expected


def test_a_cut_holds_exactly_when_no_completion_keeps_the_budget():
    rng = random.Random(4)
    for _ in range(40):
        question, _ = constrained(rng)
        options = [list(point.values()) for point in question.points.values()]
        partial = {rng.choice(point) for point in options if rng.random() < 0.5}
        completions = (set(full) for full in product(*options) if partial <= set(full))
        hopeless = all(0 in dict(question.excesses(question.visits(full))) for full in completions)
        assert question.overspends(0, partial) is hopeless


SQUARE = [[1, 2], [1, -2], [-1, 2], [-1, -2]]


def test_a_hinted_refutation_is_accepted():
    assert check_refutation(SQUARE, [([1], [0, 1]), ([], [4, 2, 3])]) is None


@pytest.mark.parametrize(
    "steps",
    [
        None,
        [],
        [([1], [0, 1])],
        [([], [0, 1, 2, 3])],
        [([], [])],
        [([1], [0]), ([], [4, 2, 3])],
        [([1], [4]), ([], [4, 2, 3])],
        [([1], [0, 1]), ([], [-1, 2, 3])],
        [([1], [0, 1]), ([], [4, 2])],
        [([True], [0, 1]), ([], [4, 2, 3])],
        [([1, 0], [0, 1]), ([], [4, 2, 3])],
        [([1], [0, 1.0]), ([], [4, 2, 3])],
        [([1], [0, 1], []), ([], [4, 2, 3])],
    ],
)
def test_a_faulty_refutation_is_rejected(steps):
    with pytest.raises(Rejected):
        check_refutation(SQUARE, steps)


def test_many_actions_and_many_totals_use_the_ladder():
    pay = [[(1, 3, reward)] for reward in range(7)]
    model = Episodic([[[("1/2", 1, 0), ("1/2", 2, 0)]], pay, pay[3:], [[(1, 3, 0)]]], 2)
    question = zero_variance(model, "markov", False, None)
    assert sorted(question.facts(set(w))["mean"] for w in Search(question, 10).witnesses(99)) == [3, 4, 5, 6]


def test_a_yes_has_a_policy_whose_variance_is_computed():
    result = decide_zero_variance(gadget(helpers.CONTRADICTION), "reward-aware")
    assert (result.zero_variance, result.mean, result.variance) == (True, 0, 0)
    assert dict(result.policy.rules) == {(2, 3, 1): 1, (2, 3, -1): 0}


def test_a_policy_must_act_once_wherever_it_arrives():
    question = zero_variance(Episodic([[[(1, 0, 0)], [(1, 0, 0)]]], 1), "markov", False, None)
    assert [question.fault(chosen) is None for chosen in ([], [1], [2], [1, 2])] == [False, True, True, False]
    question = feasible(question.episodes, [])
    assert [question.fault(chosen) is None for chosen in ([], [1], [2], [1, 2])] == [False, True, True, False]


def test_running_out_of_time_is_unknown():
    result = decide_zero_variance(gadget(random_formulas(1, 30)[0]), timeout=-1)
    assert result.verdict == "unknown"
    assert "time limit" in result.notes[0]


def test_too_many_totals_are_refused(monkeypatch):
    monkeypatch.setattr("verify.kernel.reduction.zero_variance.MAX_ENCODING", 1000)
    with pytest.raises(LimitError, match="limit"):
        decide_zero_variance(partition_gadget([2**k for k in range(40)]))


@pytest.mark.parametrize(
    "question",
    [
        None,
        {"kind": "cnf"},
        {"kind": "cnf", "variables": 1, "formula": [[2]], "width": None},
        {"kind": "cnf", "variables": 1, "formula": [[0]], "width": None},
        {"kind": "cnf", "variables": 1, "formula": [[]], "width": 3},
        {"kind": "linear", "variables": 1, "constraints": [[[[2, 1]], 0, 1]]},
        {"kind": "linear", "variables": 1, "constraints": [[[[0, 1]], 0, 1]]},
    ],
)
def test_a_malformed_question_is_bad_input(question):
    with pytest.raises(InputError):
        Certificate("reduction.decision", {"question": question}, {"witness": []})
