"""Problems as Hypothesis strategies, and a repeatable sample of one."""

from typing import TypeVar

import hypothesis
import numpy as np
from hypothesis import strategies as st

from verify.hunting.subject import Dice, Domain, Problem
from verify.kernel.errors import InputError
from verify.kernel.numbers import integer

T = TypeVar("T")
MAX_SIZE = 50
_ATTEMPTS = 300


def _bits(count: int) -> st.SearchStrategy[int]:
    """Hypothesis mixes literals from the loaded modules into its integers, and caches those on disk.

    Booleans get neither, so a run depends on its seed alone and writes no file.
    """
    return st.tuples(*[st.booleans()] * count).map(lambda bits: sum(b << k for k, b in enumerate(bits[::-1])))


def strategy(domain: Domain, max_size: int) -> st.SearchStrategy[Problem]:
    """Hypothesis draws a size and a seed. It could not draw each entry of a 50-state model in good time."""
    max_size = integer(max_size, "max_size", 1, 1000)

    def build(level: int, seed: int) -> Problem:
        size = min(max_size, round((1.25 * max_size) ** ((level / 63) ** 0.75)))
        dice = Dice(np.random.default_rng(seed), domain.allowed)
        for _ in range(_ATTEMPTS):
            if domain.allows(problem := domain.subject.build(dice, size)):
                return problem
        raise InputError("no problem is left once these features are excluded")

    return st.builds(build, _bits(6), _bits(24))


def exported(domain: Domain, max_size: int) -> st.SearchStrategy[tuple[object, ...]]:
    return strategy(domain, max_size).map(domain.subject.arguments)


def sample(source: st.SearchStrategy[T], count: int, seed: int) -> list[T]:
    """The same examples under any profile of Hypothesis."""
    examples: list[T] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        hypothesis.settings.get_profile("default"),
        max_examples=count,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(source)
    def collect(example: T) -> None:
        examples.append(example)

    collect()
    return examples
