"""The page on which a student plays the reduction from SAT, and what the kernel says of its formulas."""

from collections.abc import Callable
from itertools import product
from typing import Any

from verify.reductions import Formula, gadget, sat_to_zero_variance
from verify.report.assets import Assets
from verify.variance import MeanVariance

PAGE = "reduction.html"

FORMULAS = {
    "Four clauses": Formula(3, ((1, 2), (-1, 3), (-2, -3), (1, -2, 3))),
    "x and not x": Formula(1, ((1,), (-1,))),
    "All four sign patterns": Formula(2, tuple(product((1, -1), (2, -2)))),
    "A chain of implications": Formula(4, ((1,), (-1, 2), (-2, 3), (-3, 4), (-4, -1))),
}


def _example(name: str, formula: Formula, assets: Assets) -> dict[str, Any]:
    model = MeanVariance.of(gadget(formula))
    results = [
        sat_to_zero_variance().check_one(formula),
        model.least_variance(policies="markov"),
        model.least_variance(policies="reward-aware"),
    ]
    return {"name": name, "clauses": formula.clauses, "checks": [(r, assets.certificate(r)) for r in results]}


def playground(fill: Callable[..., str]) -> dict[str, str]:
    """The page and its certificates."""
    assets = Assets()
    examples = [_example(name, formula, assets) for name, formula in FORMULAS.items()]
    return {**assets.files, PAGE: fill(PAGE, examples=examples)}
