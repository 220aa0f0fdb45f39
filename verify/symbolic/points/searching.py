"""A search for a point, as a fixed list of short attempts, so that it can pause and still be repeatable."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice, product
from typing import Generic, TypeVar

import numpy as np

from verify.kernel.errors import InputError, Rejected
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.terms import NAT, Term, free_names
from verify.symbolic.points.deciding import Decider, whole_numbers
from verify.symbolic.points.families import Family, families
from verify.symbolic.points.grounding import Grounding, Shape, Values, furthest_literal
from verify.symbolic.points.methods import Instance
from verify.symbolic.points.solving import Solution
from verify.symbolic.search.context import Deadline, OutOfTime

T = TypeVar("T")
Sizes = Mapping[str, int]
Method = Callable[[Instance], Iterator[Solution]]

QUICK, MODEST, THOROUGH = range(3)
_SECONDS = (0.4, 1.0, 2.0)  # at most, for one attempt at each stage
_LARGE_SIZES = (4, 5, 6, 8, 12, 16, 32, 64, 128, 256)
_MORE_STEPS = 8  # that floats write out, beyond a sequence's table
_FAILURES = (Rejected, InputError, OutOfTime, RecursionError, np.linalg.LinAlgError)


@dataclass(frozen=True)
class _Attempt:
    stage: int
    method: Method
    sizes: Sizes
    family: Family
    more_steps: int = 0
    shrinks: bool = True


class Search(Generic[T]):
    """For a point that meets some formulas and a target.

    `check` tests a candidate cheaply. If it passes, `check` returns the costly part of the test, whose result
    is kept in `found`. Either may also reject it by raising. One that `is_minor` has a shorter quick stage.
    """

    def __init__(
        self,
        signature: Signature,
        given: Sequence[Term],
        target: Term | None,
        check: Callable[[Values, Decider], Callable[[], T | None] | None],
        *,
        is_minor: bool = False,
    ) -> None:
        self.is_minor = is_minor
        self.signature, self.given, self.target, self.check = signature, given, target, check
        self.formulas = [*given, *([target] if target else [])]
        has_steps = any(NAT in free_names(x) for x in self.formulas)
        self.sets = [*signature.sets, *[NAT] * has_steps]
        self.literals = max(map(furthest_literal, self.formulas), default=0)
        self.found: T | None = None
        self.attempts = 0
        self.decider = Decider(Deadline(0))
        self._attempts = self._agenda()
        self._next = next(self._attempts, None)
        self._impossible: set[object] = set()
        self._tried: set[str] = set()

    @property
    def stage(self) -> int | None:
        """Of the next attempt, if there is one."""
        return None if self._next is None or self.found is not None else self._next.stage

    def run(self, deadline: Deadline, stage: int = THOROUGH) -> T | None:
        while self.stage is not None and self.stage <= stage and deadline.left > 0:
            self.advance(deadline)
        return self.found

    def advance(self, deadline: Deadline) -> None:
        """Make one attempt."""
        self.attempts += 1
        attempt, self._next, self.decider.deadline = self._next, next(self._attempts, None), deadline
        if attempt is None or (finish := self._tried_at(attempt)) is None:
            return
        for finish in reversed([finish, *self._smaller(attempt)]):  # noqa: B020
            with suppress(*_FAILURES):
                if (found := finish()) is not None:
                    self.found = found
                    return

    def _smaller(self, attempt: _Attempt) -> Iterator[Callable[[], T | None]]:
        """By halving, for one set after another."""
        for name in self.sets if attempt.shrinks and self.target else ():
            low, high = 0, attempt.sizes[name]
            while high - low > 1:
                middle = high - 1 if high <= 4 else (low + high) // 2
                smaller = replace(attempt, sizes={**attempt.sizes, name: middle})
                if (finish := self._tried_at(smaller)) is None:
                    low = middle
                else:
                    attempt, high = smaller, middle
                    yield finish

    def _tried_at(self, attempt: _Attempt) -> Callable[[], T | None] | None:
        if (key := (tuple(attempt.sizes.values()), attempt.family, attempt.more_steps)) in self._impossible:
            return None
        deadline = Deadline.after(min(self.decider.deadline.left, _SECONDS[attempt.stage]))
        with suppress(*_FAILURES), np.errstate(all="ignore"):
            grounding, instance = self._instance(attempt, deadline)
            for solution in () if instance.given is instance.graph.false else attempt.method(instance):
                values = grounding.point(lambda x: solution.get(x, 0))  # noqa: B023
                if (finish := self._checked(attempt.family.point(values))) is not None:
                    return finish
            self._impossible |= {key} if instance.is_impossible else set()
        return None

    def _checked(self, values: Values) -> Callable[[], T | None] | None:
        names = [*self.signature.sets, *self.signature.axes, *self.signature.functions]
        values = {name: _trimmed(values[name], self.signature.axes.get(name, ())) for name in names}
        if repr(values) not in self._tried:
            self._tried.add(repr(values))
            with suppress(Rejected, InputError):
                return self.check(values, self.decider)
        return None

    def shape(self, sizes: Sizes, more_steps: int = 0) -> Shape:
        length = sizes.get(NAT, 1) + self.literals
        finite = {name: size for name, size in sizes.items() if name != NAT}
        return Shape(finite, length + 1 + more_steps, length, self._written)

    def _instance(self, attempt: _Attempt, deadline: Deadline) -> tuple[Grounding, Instance]:
        formulas = list(map(attempt.family.put_in, self.formulas)) if attempt.family.sums else self.formulas
        grounding = Grounding(
            self._signatures[attempt.family], self.shape(attempt.sizes, attempt.more_steps), deadline
        )
        graph, nodes = grounding.graph, [grounding.formula(x, {}) for x in formulas]
        given = graph.skolemized(graph.make("and", *nodes[: len(self.given)], *grounding.in_reach))
        target = graph.skolemized(nodes[-1]) if self.target else graph.true
        return grounding, Instance(
            graph, given, target, deadline, self.decider.deadline, lambda: self.decider.context
        )

    @cached_property
    def _signatures(self) -> dict[Family, Signature]:
        signatures = {}
        for family in families(self.signature):
            signature = Signature.of(map(family.put_in, self.formulas)) if family.sums else Signature()
            replaced = {x.name for x in family.sums}
            signature.axes |= {
                name: axes for name, axes in self.signature.axes.items() if name not in replaced
            }
            signature.targets |= self.signature.targets
            signatures[family] = signature
        return signatures

    @cached_property
    def _written(self) -> list[int]:
        """The whole numbers near those in the formulas."""
        written = {n + more for x in self.formulas for n in whole_numbers(x) for more in (0, 1)}
        return sorted(n for n in written if 0 < n < 10**9)[:24]

    def _agenda(self) -> Iterator[_Attempt]:
        """Floats come first, since they are quick at any size. z3 reaches narrow and degenerate cases."""
        plain, *others = self._signatures
        smallest, *small = self.small_sizes()
        yield from self._climbs(QUICK, plain, [1], 6 if self.sets else 25)
        yield from self._climbs(QUICK, plain, [2] * bool(self.sets), 8 if self.is_minor else 20)
        yield from self._climbs(MODEST if self.is_minor else QUICK, plain, [3, 8] * bool(self.sets), 15, 30)
        for family in (plain, *others):
            yield from self._climbs(MODEST, family, [1] * (family is not plain), 20)
            yield from _solves(MODEST, family, [smallest], 1)
            if NAT in self.sets and self.target:
                yield _Attempt(MODEST, partial(Instance.sampled, count=6), smallest, family, _MORE_STEPS)
        yield from self._climbs(MODEST, plain, [3, 2, 4, 16, 64], 50, 130)
        yield from self._completions(MODEST, plain, [2, 3], 12)
        yield from _solves(MODEST, plain, [x for x in small if max(x.values()) <= 2], 1)
        for family in others:
            yield from self._climbs(THOROUGH, family, [2], 40)
            yield from self._completions(THOROUGH, family, [1, 2], 12)
        yield from _solves(THOROUGH, plain, list(self.hinted_sizes()), 1)
        yield from self._climbs(THOROUGH, plain, [2, 3, 6, 256], 200)
        yield from _solves(THOROUGH, plain, [x for x in small if max(x.values()) > 2], 1)
        yield from self._completions(THOROUGH, plain, [2, 3], 100)
        yield from _solves(THOROUGH, plain, [smallest, *small, *self.large_sizes()], 4)

    def _alike(self, sizes: Sequence[int], most: int) -> Iterator[Sizes]:
        """Each size for all sets, unless there are then more than `most` unknowns."""
        for size in sizes if self.sets else sizes[:1]:
            if sum(size ** len(axes) for axes in self.signature.axes.values()) <= most:
                yield dict.fromkeys(self.sets, size)

    def _climbs(
        self, stage: int, family: Family, sizes: Sequence[int], generations: int, most: int = 300
    ) -> Iterator[_Attempt]:
        method = partial(Instance.climbed, generations=generations, seed=stage, simplify=bool(self.target))
        more_steps = _MORE_STEPS * (NAT in self.sets)
        return (_Attempt(stage, method, x, family, more_steps) for x in self._alike(sizes, most))

    def _completions(
        self, stage: int, family: Family, sizes: Sequence[int], count: int
    ) -> Iterator[_Attempt]:
        method = partial(Instance.completed, count=count, seed=stage)
        return (_Attempt(stage, method, x, family, shrinks=False) for x in self._alike(sizes, 300))

    def small_sizes(self) -> Iterator[Sizes]:
        small = islice(product((1, 2, 3) if len(self.sets) <= 4 else (1, 2), repeat=len(self.sets)), 256)
        for sizes in sorted(small, key=lambda sizes: (max(sizes, default=0), sum(sizes))):
            yield dict(zip(self.sets, sizes, strict=True))

    def hinted_sizes(self) -> Iterator[Sizes]:
        """A hypothesis such as len(I) == 7 allows only sizes near its own numbers."""
        written = {n + more for x in self.given for n in whole_numbers(x) for more in (0, 1)}
        hinted = sorted(n for n in written | {1} if 0 < n <= _LARGE_SIZES[-1])
        for sizes in islice(product(hinted, repeat=len(self.sets)), 64):
            if max(sizes, default=0) > 3:
                yield dict(zip(self.sets, sizes, strict=True))

    def large_sizes(self) -> Iterator[Sizes]:
        for size in _LARGE_SIZES if self.sets else ():
            for grown in self.sets if len(self.sets) > 1 else ():
                yield {name: size if name == grown else 1 for name in self.sets}
            yield dict.fromkeys(self.sets, size)


def _solves(stage: int, family: Family, each: Sequence[Sizes], effort: int) -> Iterator[_Attempt]:
    return (_Attempt(stage, partial(Instance.solved, effort=effort), sizes, family) for sizes in each)


def _trimmed(value: object, axes: Sequence[object]) -> object:
    """A sequence without the repeats at its end."""
    while axes[:1] == (NAT,) and isinstance(value, list) and value[-2:-1] == value[-1:]:
        value = value[:-1]
    return value
