"""Brute force, written from the definitions, and small random inputs."""

import copy
import json
from fractions import Fraction
from itertools import product

from tests.variance.helpers import available, with_gaps
from verify.kernel.certificate import replay
from verify.kernel.errors import InputError, Rejected
from verify.reductions import Episodic, Formula

CONTRADICTION = Formula(1, ((1,), (-1,)))
FEW = [Formula(2, ((1, 2),)), Formula(2, ((1, -2), (2,))), CONTRADICTION]


def satisfiable(variables, clauses):
    signs = product((False, True), repeat=variables)
    return any(all(any(s[abs(x) - 1] == (x > 0) for x in clause) for clause in clauses) for s in signs)


def random_clauses(rng, variables, count):
    literals = [sign * x for x in range(1, variables + 1) for sign in (1, -1)]
    return tuple(tuple(rng.choices(literals, k=rng.randint(1, 3))) for _ in range(count))


def random_model(rng, states=3):
    def action():
        count = rng.choice((1, 1, 2))
        return [(Fraction(1, count), rng.randrange(states), rng.choice((-1, 0, 1, 2))) for _ in range(count)]

    actions = [[action() for _ in range(rng.choice((1, 2, 2)))] for _ in range(states)]
    model = Episodic(actions, rng.randint(0, 3), rng.randrange(states), rng.choice((1, 1, "1/2", 0)))
    return with_gaps(model, rng) if rng.random() < 0.3 else model


def markov_policies(model):
    points = list(product(range(model.horizon), range(len(model.actions))))
    for actions in product(*(available(model, state) for _, state in points)):
        yield dict(zip(points, actions, strict=True))


def paths(model, policy, time=0, state=None):
    """Each run as its probability and its steps (time, state, action, reward)."""
    state = model.start if state is None else state
    if time == model.horizon:
        yield 1, []
        return
    action = policy[time, state]
    for p, after, reward in model.actions[state][action]:
        for q, rest in paths(model, policy, time + 1, after):
            yield p * q, [(time, state, action, reward), *rest]


def certain_markov_returns(model):
    found = set()
    for policy in markov_policies(model):
        totals = {sum(model.discount**t * r for t, _, _, r in steps) for _, steps in paths(model, policy)}
        found |= totals if len(totals) == 1 else set()
    return found


def forcible_returns(model, time, state):
    """The returns that a policy with full memory can make certain."""
    if time == model.horizon:
        return {0}
    found = set()
    for outcomes in filter(None, model.actions[state]):
        weight = model.discount**time
        ways = [{weight * r + w for w in forcible_returns(model, time + 1, s)} for _, s, r in outcomes]
        found |= set.intersection(*ways)
    return found


def document(result):
    return json.loads(json.dumps(result.certificate.document()))


def replayed(saved):
    """The conclusion, or None if the certificate is refused."""
    try:
        return replay(saved).conclusion
    except (InputError, Rejected):
        return None


def corrupted(value, rng):
    """A copy with one entry somewhere changed, dropped or repeated."""
    value = copy.deepcopy(value)
    holder = value
    while True:
        key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and rng.random() < 0.9):
            break
        holder = holder[key]
    entry = holder[key]
    options = [None, [], True, "1", 0, -1, 10**9]
    options += [-entry, entry + 1, entry - 1] * 4 if type(entry) is int else []
    options += [entry[1:], entry[:-1], entry + entry[:1]] * 4 if isinstance(entry, list) else []
    holder[key] = rng.choice(options)
    return value
