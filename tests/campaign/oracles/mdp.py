"""Totals, by every deterministic policy in plain Fractions."""

import math
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise, product

import numpy as np

import verify
from tests.campaign.oracles.common import (
    Unjudged,
    confirm,
    confirm_verdict,
    number,
    numbers,
    remembered,
    whole,
    within_reach,
)
from tests.mdp.helpers import UNDEFINED, optimum, policy_values, random_mixture, random_model
from verify.bellman import judgment, wording
from verify.bellman.deciding import decide
from verify.kernel.errors import InputError, Rejected

_QUESTION = ("model", "discount", "minimize", "horizon", "reach", "until")


def shares(rows):
    """Each sparse row as (entry, column, probability)."""
    columns, weights = whole(rows["columns"]), numbers(rows["weights"])
    spans = pairwise(whole(rows["offsets"]))
    return [[(k, columns[k], weights[k] / sum(weights[a:b])) for k in range(a, b)] for a, b in spans]


class Tables:
    """`choices[s]` lists a state's choices, and each has an entry in `actions`, `rows` and `rewards`."""

    def __init__(self, model):
        self.choices = [range(a, b) for a, b in pairwise(whole(model["offsets"]))]
        self.states, self.actions = range(len(self.choices)), whole(model["actions"])
        self.shown, self.start = len(self.states) - model.get("sink", False), whole(model.get("start", 0))
        rows, self.rewards = shares(model["transitions"]), numbers(model["rewards"])
        self.rows = [[sum(p for _, u, p in row if u == t) for t in self.states] for row in rows]
        if model.get("per_transition"):
            self.rewards = [sum(p * self.rewards[k] for k, _, p in row) for row in rows]

    def chain(self, policy):
        """The transitions and rewards under a policy in the form that `shares` gives."""
        P = [[sum(p * self.rows[c][t] for _, c, p in mix) for t in self.states] for mix in policy]
        return P, [sum(p * self.rewards[c] for _, c, p in mix) for mix in policy]

    def playing(self, actions):
        """The policy with these actions. A hidden last state takes its first."""
        named = [{self.actions[c]: c for c in choices} for choices in self.choices]
        picks = [*(named[s][a] for s, a in enumerate(actions)), self.choices[-1][0]]
        return [[(0, picks[s], 1)] for s in self.states]


class Truth(Tables):
    def __init__(self, problem):
        super().__init__(problem["model"])
        confirm(number(problem["discount"]) == 1 and problem["horizon"] is None, "it is no total")
        self.minimize, self.reach = problem["minimize"], problem["reach"] is not None
        self.until = problem["until"] is not None
        self.goal = set(whole(problem["reach"] or problem["until"] or []))
        self.best = [self._best_stationary()]

    def q(self, v):
        """The value of each choice, if v follows."""
        q = []
        for state, choices in enumerate(self.choices):
            for c in choices:
                infinite = {x for p, x in zip(self.rows[c], v, strict=True) if p and isinstance(x, float)}
                within_reach(len(infinite) < 2)
                later = infinite or {sum(p * x for p, x in zip(self.rows[c], v, strict=True) if p)}
                paid = 0 if self.reach or infinite else self.rewards[c]
                q.append(Fraction(self.reach) if state in self.goal else paid + later.pop())
        return q

    def values(self, policies):
        if not policies:
            return self.best
        return [self._stationary(policies[0])]

    def q_values(self, policies):
        stages = self.values(policies)
        return [self.q(v)[: self.choices[self.shown - 1].stop] for v in stages]

    def _stationary(self, policy):
        if (self.reach or self.until) and not self.goal:
            return [0 if self.reach else math.inf for _ in self.states]
        P, r = self.chain(policy)
        goal = {"reach" if self.reach else "until": self.goal}
        return policy_values([P], [[x] for x in r], [0] * len(r), 1, **goal)

    def _best_stationary(self):
        table = {picks: self._stationary([[(0, c, 1)] for c in picks]) for picks in product(*self.choices)}
        return optimum(table, self.minimize)

    def is_unbounded(self):
        """Whether a cycle of negative cost beats every stationary policy that reaches the goal."""
        q = self.q(self.best[0]) if self.until and self.minimize else None
        return q and any(q[c] < self.best[0][s] for s in self.states for c in self.choices[s])


_truth = remembered(Truth)


def _read(problem):
    truth = _truth({name: problem.get(name) for name in _QUESTION})
    policies = [shares(rows) for rows in problem.get("policy") or ()]
    confirm(policies or not truth.is_unbounded(), "a cycle of negative cost leaves no optimum")
    confirm(UNDEFINED not in truth.values(policies)[0], "the total is undefined")
    return truth, policies


def _flat(rows, width=None):
    return [x for row in rows for x in row[:width]]


def _gap(x, y):
    if any(isinstance(z, float) and math.isinf(z) for z in (x, y)):
        return 0 if x == y else math.inf
    x, y = (number(z) if isinstance(z, float) else z for z in (x, y))
    return abs(x - y)


def solution(problem, evidence, conclusion):
    (truth, policies), facts = _read(problem), conclusion.facts
    stages, error = truth.values(policies), 0 if facts["exact"] else facts["error"]
    given = facts["values"]
    pairs = {"values": (given, _flat(stages, truth.shown))}
    pairs["start"] = ([facts["value"]], [stages[0][truth.start]])
    if "q_values" in facts:
        pairs["q"] = ([x for x in _flat(facts["q_values"]) if x is not None], truth.q_values(policies)[0])
    if "policy" in facts:
        played = [truth.playing(facts["policy"])]
        pairs["policy"] = (given, _flat(truth.values(played), truth.shown))
    for name, sides in pairs.items():
        confirm(all(_gap(x, y) <= error for x, y in zip(*sides, strict=True)), name)
    confirm_verdict(conclusion, True)


def _compare(problem, claimed, true, conclusion):
    sizes = [0 if isinstance(x, float) else abs(x) for x in true]
    atols = numbers(problem["atol"] if isinstance(problem["atol"], list) else [problem["atol"]])
    atols *= len(sizes) if len(atols) == 1 else 1
    gaps = [_gap(x, y) for x, y in zip(claimed, true, strict=True)]
    allowed = [atol + number(problem["rtol"]) * size for atol, size in zip(atols, sizes, strict=True)]
    confirm_verdict(conclusion, all(gap <= most for gap, most in zip(gaps, allowed, strict=True)))
    confirm(max(gaps) <= conclusion.facts["error"], "the error")


def _answer(data):
    return _flat(numbers(data)) if isinstance(data[0], list) else numbers(data)


def values(problem, evidence, conclusion):
    truth, policies = _read(problem)
    _compare(problem, _answer(problem["values"]), _flat(truth.values(policies), truth.shown), conclusion)


def q_values(problem, evidence, conclusion):
    truth, policies = _read(problem)
    _compare(problem, _answer(problem["q_values"]), _flat(truth.q_values(policies)), conclusion)


def policy(problem, evidence, conclusion):
    truth, policies = _read(problem)
    _read(problem | {"policy": None})
    judged = whole(problem["starts"]) if "starts" in problem else range(truth.shown)
    _compare(problem, *([v[0][s] for s in judged] for v in (truth.values(policies), truth.best)), conclusion)


def _posed(rng):
    P, R = random_model(rng.randrange(10**9), rng.choice([(-2, -1, 0, 0, 1), (0, 0, 1, 3)]), most_states=4)
    n, goal = len(R), [len(R) - 1]
    criterion = rng.choice([{"discount": 1}, {"reach": goal}, {"until": goal}])
    some = rng.choice([random_mixture(rng.randrange(99), n, len(P)), [rng.randrange(len(P)) for _ in R]])
    return verify.MDP(P, R, minimize=rng.random() < 0.4, **criterion), some


def _blurred(answer, rng):
    if isinstance(answer, list):
        return [_blurred(x, rng) for x in answer]
    return answer * (1 + rng.choice([0] * 6 + [Fraction(1, 10**6), Fraction(-11, 10**7)]))


def _tolerance(rng):
    return rng.choice([{}, {}, {"rtol": 0, "atol": 0}, {"atol": "0.001"}])


def solved(rng):
    (mdp, some), options = _posed(rng), {"exact": rng.random() < 0.5, "q_values": rng.random() < 0.5}
    return mdp.solve(**options) if rng.random() < 0.7 else mdp.evaluate(some, **options)


def checked_values(rng):
    mdp, some = _posed(rng)
    under = rng.choice([None, None, some])
    right = mdp.solve() if under is None else mdp.evaluate(under)
    return mdp.check(values=_blurred(right.values, rng), under=under, **_tolerance(rng))


def checked_q_values(rng):
    mdp, _ = _posed(rng)
    return mdp.check(q_values=_blurred(mdp.solve(q_values=True).q_values, rng), **_tolerance(rng))


def checked_policy(rng):
    mdp, some = _posed(rng)
    return mdp.check(policy=rng.choice([some, mdp.solve().policy]), **_tolerance(rng))


def asked(rng):
    return rng.choice([solved, checked_values, checked_q_values, checked_policy])(rng)


def total(problem, evidence, conclusion):
    """The kernel's verdict, with the numbers that the user is shown beside it."""
    try:
        if problem.get("answer") is None:
            words = decide(problem, evidence)[1]
        else:  # `decide` would hide a verdict of the kernel's that the wording does not share
            with np.errstate(all="ignore"):
                words = wording.of_judgment(judgment.judge(problem, evidence))
    except (InputError, Rejected, LookupError, TypeError):
        raise Unjudged from None
    judge = {None: solution, "values": values, "q_values": q_values, "policy": policy}[problem.get("answer")]
    judge(problem, evidence, replace(words, verdict=conclusion.verdict))


KINDS = {"mdp.total": (asked, total)}
