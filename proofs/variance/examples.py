"""Small models that tell the classes of policy apart, and their paths."""

import random
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

from verify.variance import Episodic, MeanVariance

HALF = Fraction(1, 2)


def pays(reward: int, state: int) -> list[tuple[Any, int, int]]:
    return [(1, state, reward)]


def toss(heads: tuple[int, int], tails: tuple[int, int]) -> list[tuple[Any, int, int]]:
    """Even odds on two outcomes, each a (reward, next state)."""
    return [(HALF, state, reward) for reward, state in (heads, tails)]


def safe_or_risky(end: int) -> list[Any]:
    """Action a pays 0, and b pays 0 or 2 at even odds."""
    return [pays(0, end), toss((0, end), (2, end))]


COIN = MeanVariance.of(Episodic([safe_or_risky(1), [pays(0, 1)]], horizon=1))

# A fair reward of 0 or 1, and then a state that offers 0 or 1.
TOP_UP = MeanVariance.of(
    Episodic([[toss((0, 1), (1, 1))], [pays(0, 2), pays(1, 2)], [pays(0, 2)]], horizon=2)
)

# A fair fork through state 1 or 2, which pays nothing and rejoins before the choice of COIN.
FORK = MeanVariance.of(
    Episodic([[toss((0, 1), (0, 2))], [pays(0, 3)], [pays(0, 3)], safe_or_risky(4), [pays(0, 4)]], horizon=3)
)


def random_model(seed: int) -> MeanVariance:
    """Three states, two actions, three steps, and whole rewards of size at most 2."""
    rng = random.Random(seed)

    def action() -> list[tuple[Fraction, int, int]]:
        chance = Fraction(rng.randint(1, 4), 5)
        return [(p, rng.randrange(3), rng.randint(-2, 2)) for p in (chance, 1 - chance)]

    return MeanVariance.of(Episodic([[action(), action()] for _ in range(3)], horizon=3))


def formulas(model: Episodic, laws: Mapping[int, Sequence[str]]) -> dict[str, str]:
    """J and V as text, summed over the model's paths. `laws` gives the action probabilities by state."""
    paths: list[tuple[list[str], int, Fraction]] = [([], model.start, Fraction(0))]
    for _ in range(model.horizon):
        paths = [
            ([*factors, *(f"({x})" for x in (chance, str(p)) if x != "1")], successor, total + reward)
            for factors, state, total in paths
            for chance, outcomes in zip(laws.get(state, ["1"]), model.actions[state], strict=True)
            for p, successor, reward in outcomes
        ]
    terms = [("*".join(factors), total) for factors, _, total in paths]
    mean, second = (
        " + ".join(f"{weight}*({total}){power}" for weight, total in terms) for power in ("", "**2")
    )
    return {"J": mean, "V": f"{second} - J**2"}


def history_moments(model: Episodic, state: int, steps: int) -> Iterator[tuple[float, float]]:
    """(E W, E W^2) in floats, for each deterministic history-dependent policy in turn."""
    if not steps:
        yield 0.0, 0.0
        return
    for outcomes in model.actions[state]:
        shares = [
            [
                (p * (r + j), p * (r * r + 2 * r * j + q))
                for j, q in history_moments(model, successor, steps - 1)
            ]
            for p, successor, r in ((float(p), successor, float(r)) for p, successor, r in outcomes)
        ]
        for picks in product(*shares):
            yield sum(j for j, _ in picks), sum(q for _, q in picks)
