"""Small models, and brute force that shares no code with the product."""

import json
import random
from fractions import Fraction as F
from itertools import combinations, product

from verify.kernel.certificate import replay
from verify.variance import Episodic, MeanVariance

HALF = F(1, 2)
CLASSES = [
    (sees, randomized) for sees in ("markov", "reward-aware", "history") for randomized in (False, True)
]


def sure(state, reward=0):
    return [(1, state, reward)]


def build(actions, horizon, **options):
    return MeanVariance.of(Episodic(actions, horizon, **options))


def coin():
    return build([[sure(1), [(HALF, 1, 0), (HALF, 1, 2)]], [sure(1)]], 1)


def memory():
    return build([[[(HALF, 1, 0), (HALF, 1, 1)]], [sure(2), sure(2, 1)], [sure(2)]], 2)


def fork():
    gamble = [(HALF, 4, 0), (HALF, 4, 2)]
    return build([[[(HALF, 1, 0), (HALF, 2, 0)]], [sure(3)], [sure(3)], [sure(4), gamble], [sure(4)]], 3)


def gadget(clauses, variables):
    """Variance 0 is open to a Markov policy just when the clauses are satisfiable."""
    m = len(clauses)
    sink = m + variables + 1
    start = [[(F(1, m + 1), state, 0) for state in (*range(1, m + 1), sink)]]
    picks = [[sure(m + abs(literal), 1 if literal > 0 else -1) for literal in clause] for clause in clauses]
    return build([start, *picks, *[[sure(sink, 1), sure(sink, -1)]] * variables, [sure(sink)]], 3)


def random_model(seed, states=None, horizon=None, discounts=(1, 1, 1, HALF, F(9, 10), 0)):
    rng = random.Random(seed)
    size, steps = states or rng.randint(1, 3), horizon or rng.choice([1, 2, 2, 3, 3])
    rewards = rng.choice([(0, 1), (-1, 0, 1), (0, 0, 1, 2, 3), (-2, HALF, 0, 1, F(7, 3))])

    def action():
        p = rng.choice([1, HALF, HALF, F(1, 3), F(1, 5)])
        return [(q, rng.randrange(size), rng.choice(rewards)) for q in (p, 1 - p)]

    widths = (1, 2, 2, 2, 3) if steps < 3 else (1, 2, 2, 2)
    actions = [[action() for _ in range(rng.choice(widths))] for _ in range(size)]
    return build(actions, steps, start=rng.randrange(size), discount=rng.choice(discounts))


def available(model, state):
    return [action for action, outcomes in enumerate(model.actions[state]) if outcomes]


def with_gaps(model, rng):
    """The same actions under other numbers, with some that are not available among them."""
    actions = [list(offered) for offered in model.actions]
    for offered in actions:
        offered.insert(rng.randint(0, len(offered)), None)
    return Episodic(actions, model.horizon, model.start, model.discount)


def view(sees, time, state, total, history):
    return {"markov": (time, state), "reward-aware": (time, state, total), "history": history}[sees]


def deterministic_points(model, sees):
    """(mean, variance) of every policy: at each time, try each action for each thing that can be seen."""

    def grow(time, paths):
        if time == model.horizon:
            yield mean_and_variance([(total, p) for _, total, _, p in paths])
            return
        views = {view(sees, time, *path[:3]): path[0] for path in paths}
        for picks in product(*(available(model, state) for state in views.values())):
            rule = dict(zip(views, picks, strict=True))
            following = [
                (successor, total + model.discount**time * r, (*history, action, r, successor), p * q)
                for state, total, history, p in paths
                for action in [rule[view(sees, time, state, total, history)]]
                for q, successor, r in model.actions[state][action]
            ]
            yield from grow(time + 1, following)

    return set(grow(0, [(model.start, F(0), (model.start,), F(1))]))


def mean_and_variance(outcomes):
    mean = sum(p * total for total, p in outcomes)
    return mean, sum(p * (total - mean) ** 2 for total, p in outcomes)


def paths(model, law, time=0, history=None, total=F(0)):
    """(return, probability) of each path, where `law(time, state, total, history)` weighs the actions."""
    history = history or (model.start,)
    if time == model.horizon:
        return [(total, F(1))]
    offered = model.actions[history[-1]]
    weights = law(time, history[-1], total, history) if len(offered) > 1 else [1]
    return [
        (final, weight * p * q)
        for action, weight in enumerate(weights)
        if weight
        for p, s, r in offered[action]
        for final, q in paths(
            model, law, time + 1, (*history, action, r, s), total + model.discount**time * r
        )
    ]


def random_markov_point(model, rng):
    laws = {}
    for time, (state, offered) in product(range(model.horizon), enumerate(model.actions)):
        weights = [rng.choice([0, 0, 1, 2, 5]) * bool(outcomes) for outcomes in offered]
        weights[rng.choice(available(model, state))] += 1
        laws[time, state] = [F(weight, sum(weights)) for weight in weights]
    return mean_and_variance(paths(model, lambda time, state, *_: laws[time, state]))


def least(points, mean):
    return min((v for m, v in points if mean is None or m >= mean), default=None)


def least_of_lotteries(points, mean):
    """The least variance if a coin may choose between two of the policies."""
    best = dict(sorted(points, reverse=True))
    mixed = [
        (mean, (1 - share) * u + share * v + share * (1 - share) * (b - a) ** 2)
        for (a, u), (b, v) in combinations(sorted(best.items()), 2)
        if mean is not None and a < mean < b
        for share in [(mean - a) / (b - a)]
    ]
    return least([*points, *mixed], mean)


def efficient(points):
    front = []
    for m, v in sorted(points, key=lambda point: (-point[0], point[1])):
        if not front or v < front[-1][1]:
            front.append((m, v))
    return front[::-1]


def document(result):
    return json.loads(json.dumps(result.certificate.document()))


def round_trip(result):
    assert replay(document(result)).conclusion == result.certificate.conclusion
    return result
