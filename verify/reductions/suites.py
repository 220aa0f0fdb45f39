"""The instances that a reduction runs on when it is given none."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import integer
from verify.reductions.examples import Example
from verify.reductions.failures import faults
from verify.reductions.formulas import Formula
from verify.reductions.graphs import Graph, GraphProblem
from verify.reductions.instances import measure
from verify.reductions.maps import Maps
from verify.reductions.problem import Problem
from verify.reductions.sat import Satisfiability
from verify.reductions.trial import Effort, Record, Trial

RANDOM_INSTANCES = 24
MAX_SAMPLE = 20_000
# Grading cuts a family short once its targets have this total size, so that a large gadget is judged in time.
FAMILY_BUDGET = 120_000
# The smallest instances are the edge cases, and come first.
EDGE_CASES = 16
_DRAWN_SIZE = 25  # that of a graph with five vertices and five edges


def sample(problem: Problem, count: Any, seed: int) -> list[Any]:
    count = integer(count, "the number of instances", 1)
    if count > MAX_SAMPLE:
        raise LimitError(f"the number of instances is past the limit of {MAX_SAMPLE:,}")
    rng = np.random.default_rng(seed)
    return [instance for _ in range(count) if (instance := problem.random(rng)) is not None]


def families(problem: Problem, seed: int) -> tuple[list[Any], list[Any], list[Any]]:
    """The problem's small, structured and random instances."""
    return list(problem.small()), list(problem.structured()), sample(problem, RANDOM_INSTANCES, seed)


def no_instances(problem: Problem) -> InputError:
    return InputError(f"{problem.name} offers no instances: give some, or define its small or random")


def shuffled(problem: Problem, seed: int) -> tuple[list[Any], list[Any]]:
    """The small instances, and the structured and random ones. Any first part of either is a fair sample."""
    (small, structured, sampled), rng = families(problem, seed), random.Random(seed)
    rest, larger = small[EDGE_CASES:], [*structured, *sampled]
    return [*small[:EDGE_CASES], *rng.sample(rest, len(rest))], rng.sample(larger, len(larger))


def weight(record: Record) -> int:
    """What an instance takes of its family's budget."""
    return getattr(record.case["target"], "size", 0) + record.too_large * FAMILY_BUDGET // 16


def typical_example(reduction: Maps, timeout: float) -> Example | None:
    """A yes that is small enough to draw and large enough to show the gadget, or else a no."""
    effort, example = Effort(2 * reduction.maps_witnesses, timeout).brief(), None
    for instance in islice(_drawable(reduction.source), 24):
        example = Example.of(Trial(reduction, instance, effort))
        if example.source and example.source.chosen:
            break
    return example


def _drawable(problem: Problem) -> Iterator[Any]:
    if isinstance(problem, Satisfiability):
        yield Formula(3, ((1, 2, 3), (-1, 2, -3), (1, -2, 3)))
    elif type(problem).read is GraphProblem.read:
        yield from (Graph(range(5), [(0, 1), (1, 2), (2, 3), (3, 4), (0, 4), (1, 4)], k) for k in (3, 2))
    instances = [instance for family in families(problem, 0) for instance in family]
    yield from sorted(instances, key=lambda instance: abs(measure(instance, word=64) - _DRAWN_SIZE))


def standard_effort(effort: Effort) -> Effort:
    """The user did not choose these instances, so none of them may take long."""
    return replace(effort, terms=100_000, conflicts=20_000)


def within_limits(records: Sequence[Record], bound: tuple[int, int]) -> list[int]:
    """The positions of the records that count. A large gadget is no fault, unless it leaves too few."""
    kept = [k for k, one in enumerate(records) if not one.too_large or faults(one, bound)]
    return kept if 2 * len(kept) > len(records) else list(range(len(records)))
