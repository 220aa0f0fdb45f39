"""Every deterministic policy and every lottery of two. Randomized Markov policies can only be sampled."""

import random
from collections import Counter
from fractions import Fraction
from itertools import pairwise
from types import SimpleNamespace

from tests.campaign.oracles.common import (
    confirm,
    confirm_verdict,
    number,
    numbers,
    remembered,
    whole,
    within_reach,
)
from tests.variance import helpers

SEES = ["markov", "reward-aware", "history"]


def asked(problem):
    return {name: problem[name] for name in ("model", "horizon", "discount")}


@remembered
def episodic(data):
    """Outcomes by state and action, with each row divided by its sum."""
    model, actions = data["model"], []
    rows, rewards = model["transitions"], numbers(model["rewards"])
    columns, weights, offsets = whole(rows["columns"]), numbers(rows["weights"]), whole(rows["offsets"])

    def outcomes(choice):
        chances = Counter()
        for k in range(offsets[choice], offsets[choice + 1]):
            chances[columns[k], rewards[k if model.get("per_transition") else choice]] += weights[k]
        return [(p / chances.total(), *outcome) for outcome, p in chances.items()]

    for first, last in pairwise(whole(model["offsets"])):
        offered = {whole(model["actions"][choice]): outcomes(choice) for choice in range(first, last)}
        within_reach(max(offered) < 100)
        actions.append([offered.get(action, []) for action in range(max(offered) + 1)])
    return SimpleNamespace(
        actions=actions,
        horizon=whole(data["horizon"]),
        start=whole(model.get("start", 0)),
        discount=number(data["discount"]),
    )


@remembered
def points(data, sees, randomized):
    """The (mean, variance) of policies in the class."""
    model, rng = episodic(data), random.Random(0)
    within_reach(model.horizon <= 8)
    if randomized and sees == "markov":
        return points(data, sees, False) | {helpers.random_markov_point(model, rng) for _ in range(60)}
    return helpers.deterministic_points(model, "history" if randomized else sees)


def _class(problem):
    """Its points, and its least variance as a function of the bound on the mean."""
    found = points(asked(problem), problem["policies"], problem["randomized"])
    mixes = problem["randomized"] and problem["policies"] != "markov"
    return found, lambda mean: (helpers.least_of_lotteries if mixes else helpers.least)(found, mean)


def distribution(data, policy):
    model, sees, masses = episodic(data), policy["sees"], Counter()
    within_reach(model.horizon <= 8)
    rules, updates = (
        {tuple(row[:-1]): row[-1] for row in numbers(policy.get(name) or [])} for name in ("rules", "updates")
    )

    def walk(time, state, total, memory, mass):
        if time == model.horizon:
            masses[total] += mass
            return
        rule = rules.get((time, state, *[(), (total,), (memory,)][SEES.index(sees)]), 0)
        for action, chance in enumerate(rule) if isinstance(rule, list) else [(int(rule), 1)]:
            outcomes = model.actions[state][action] if chance else []
            confirm(outcomes or not chance, "the policy plays an action that is not available")
            memories = updates.get((time, state, memory, action), [memory] * len(outcomes))
            for (p, after, reward), kept in zip(outcomes, memories, strict=False):
                walk(time + 1, after, total + model.discount**time * reward, kept, mass * chance * p)

    walk(0, model.start, 0, 0, 1)
    return sorted(masses.items())


def _earned(problem, policy):
    """The mean and variance of a policy, which must belong to the class."""
    mixed = any(isinstance(row[-1], list) and 1 not in row[-1] for row in numbers(policy["rules"] or []))
    widest = (
        2 if problem["randomized"] and problem["policies"] != "markov" else SEES.index(problem["policies"])
    )
    confirm(SEES.index(policy["sees"]) <= widest and (problem["randomized"] or not mixed), "the class")
    return helpers.mean_and_variance(distribution(asked(problem), policy))


def exists(problem, evidence, conclusion):
    mean, cap, facts = numbers(problem.get("mean")), number(problem["variance"]), conclusion.facts
    if facts["exists"]:
        point = _earned(problem, evidence["policy"])
        confirm(point == (facts["mean"], facts["variance"]), "the policy's moments")
        lowest = helpers.least([point], mean)
    else:
        lowest = _class(problem)[1](mean)
    confirm(facts["exists"] == (lowest is not None and lowest <= cap), "the answer")
    confirm_verdict(conclusion, problem.get("expected") in (None, facts["exists"]))


def least(problem, evidence, conclusion):
    mean, expected, facts = numbers(problem.get("mean")), numbers(problem.get("expected")), conclusion.facts
    lowest = _class(problem)[1](mean)
    confirm(facts["exists"] == (lowest is not None), "whether the mean can be reached")
    low, high = facts["bounds"] or (None, None)
    if facts["exists"]:
        confirm(helpers.least([_earned(problem, evidence["policy"])], mean) == high, "the upper bound")
        confirm(
            low <= min(lowest, high) and facts["value"] == (low if low == high else None), "the lower bound"
        )
        confirm(expected is None or low == high or not low <= expected <= high, "nothing is decided")
    confirm_verdict(conclusion, expected is None or low == high == expected)


def frontier(problem, evidence, conclusion):
    (found, lowest), facts = _class(problem), conclusion.facts
    corners = facts["points"]
    confirm(set(corners) == {_earned(problem, policy) for policy in evidence["policies"]}, "the points")
    if not facts["exact"]:
        confirm(all(x <= lowest(m) for x, (m, _) in zip(facts["floors"], corners, strict=True)), "the floors")
    elif not facts["curved"]:
        confirm(corners == helpers.efficient(found | set(corners)), "the efficient points")
    else:
        confirm(max(found)[0] == corners[-1][0] and lowest(None) == corners[0][1], "the ends of the curve")
        for (m, u), (n, v) in pairwise(corners):
            for s, spread in (((mean - m) / (n - m), spread) for mean, spread in found if m <= mean <= n):
                confirm(spread >= (1 - s) * u + s * v + s * (1 - s) * (n - m) ** 2, "a point under the curve")


def returns(problem, evidence, conclusion):
    facts = conclusion.facts
    for law in (distribution(asked(problem), policy) for policy in problem["given"]):
        confirm((facts["mean"], facts["variance"]) == helpers.mean_and_variance(law), "the moments")
        confirm(facts["distribution"] in (None, law), "the distribution")


def forced(problem, evidence, conclusion):
    certain = sorted(mean for mean, spread in points(asked(problem), "history", False) if not spread)
    confirm(conclusion.facts["totals"] == certain, "the totals")


def _posed(rng):
    if rng.random() < 0.25:
        return rng.choice([helpers.coin, helpers.memory, helpers.fork])()
    posed = helpers.random_model(rng.random(), rng.choice([2, 3]), rng.choice([1, 2, 2, 2, 3]))
    return posed.of(helpers.with_gaps(posed.model, rng)) if rng.random() < 0.3 else posed


def _asked(rng):
    """A model, a class, and the mean and variance of some policy, so that the answers are close."""
    posed, (sees, randomized) = _posed(rng), rng.choice(helpers.CLASSES)
    mean, spread = rng.choice(sorted(helpers.deterministic_points(posed.model, "markov")))
    mean = rng.choice([None, mean, mean, mean - Fraction(1, 7), mean + Fraction(1, 7)])
    return posed, {"policies": sees, "randomized": randomized, "timeout": 0.2}, mean, spread


def decided(rng):
    posed, options, mean, spread = _asked(rng)
    cap = rng.choice([0, spread, spread * Fraction(9, 10), spread / 2])
    return posed.exists(mean, cap, expect=rng.choice([None, None, True, False]), **options)


def minimized(rng):
    posed, options, mean, spread = _asked(rng)
    return posed.least_variance(mean, expect=rng.choice([None, None, spread]), **options)


def traced(rng):
    posed, options, _, _ = _asked(rng)
    return posed.frontier(**options)


def _some_policy(model, rng):
    def policy(history):
        offered, available = model.actions[history[-1]], helpers.available(model, history[-1])
        return rng.choice([rng.choice(available), [Fraction(bool(x), len(available)) for x in offered]])

    return policy


def evaluated(rng):
    posed, sees = _posed(rng), rng.choice([*SEES, "history", "forgotten", "forgotten"])
    if sees in ("history", "forgotten"):
        ask = posed.evaluate if sees == "history" else posed.reward_aware
        return ask(_some_policy(posed.model, rng), "history")
    return posed.evaluate(lambda time, state, *_: rng.choice(helpers.available(posed.model, state)), sees)


KINDS = {
    "variance.exists": (decided, exists),
    "variance.forced": (lambda rng: _posed(rng).forced_totals(), forced),
    "variance.frontier": (traced, frontier),
    "variance.least": (minimized, least),
    "variance.returns": (evaluated, returns),
}
