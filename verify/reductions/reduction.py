"""A reduction is three functions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import capped, exact, integer, nearest_float
from verify.reductions import checking
from verify.reductions.instances import copier, immutable, iterator_in
from verify.reductions.maps import DEFAULT_SIZE_BOUND, MAPS, Maps, call, mapped_witness, omitted
from verify.reductions.problem import Posed, Problem
from verify.reductions.results import ReductionResult
from verify.reductions.search import DEFAULT_TIMEOUT
from verify.reductions.trial import Effort, posed
from verify.types import Number

if TYPE_CHECKING:
    from verify.symbolic.script import Proof

DEFAULT_WITNESSES = 256
MAX_WITNESSES = 10_000
MAX_WORKERS = 1024


@dataclass(frozen=True)
class Reduction(Maps):
    """A many-one reduction from `source` to `target`, with its maps of witnesses.

    `instance(x)` builds the target instance. `forward(x, witness)` turns a witness for x into one for the
    target, and `backward(x, witness)` turns any witness for the target into one for x. With `size_bound`
    (c, k), a source of size s may become a target of size at most c*s^k. Without the two witness
    maps, only the answers are compared.

    >>> Reduction(SAT, SAT, lambda formula: formula).check_one(Formula(1, [[1]])).verdict.value
    'certified'
    """

    @classmethod
    def defined(
        cls,
        source: Problem,
        target: Problem,
        *,
        instance: Mapping[str, str],
        forward: Mapping[str, str],
        backward: Mapping[str, str],
        let: Mapping[str, str] | None = None,
        steps: "Callable[[Proof], object] | None" = None,
        name: str = "",
        size_bound: tuple[int, int] | None = None,
    ) -> "Reduction":
        """A reduction written in the statement language, which `prove` can show right for all instances.

        `instance` defines each set and array of the target, `forward` its witness, and `backward` that of
        the source. Formulas use the source's names as they are, and the target's with a 2 at the end.

        >>> Reduction.defined(
        ...     INDEPENDENT_SET,
        ...     VERTEX_COVER,
        ...     instance={"V": "V", "E": "E", "k": "len(V) - k"},
        ...     forward={"S": "{v for v in V if v not in S}"},
        ...     backward={"S": "{v for v in V if v not in S2}"},
        ... ).prove().verdict.value
        'proved'
        """
        from verify.reductions.defined.definition import read_definition  # The language is slow to import.
        from verify.reductions.defined.running import Running

        if steps is not None and not callable(steps):
            raise InputError("steps must be a function that takes the proof")
        definition = read_definition(source, target, instance, forward, backward, let or {})
        maps, (factor, degree) = Running(lambda: definition, steps), DEFAULT_SIZE_BOUND
        bound = size_bound or (factor, max(degree, definition.size_degree))
        return cls(source, target, maps.instance, maps.forward, maps.backward, name, bound)

    def prove(self, *, seconds: float = 10.0) -> ReductionResult:
        """`proved` for all instances, `refuted` on a small one, or `unknown`, with the reason.

        Only a reduction from `defined`, or a composition of those, can be proved. `seconds` is the CPU
        time of the search for each part of the theorem, and for each step.
        """
        from verify.reductions.defined.verdicts import prove

        return prove(self, seconds)

    def counterexample(self, *, witnesses: int = 16, timeout: Number = 10) -> ReductionResult | None:
        """The first failure on the source problem's own small instances, shrunk, or None if none is found."""
        result = checking.find_failure(self, _effort(self, witnesses, timeout))
        return None if result is None else ReductionResult.read(result)

    @property
    def parts(self) -> "tuple[Reduction, ...]":
        """Those that `then` composed into these very maps, or else this reduction alone."""
        composed = getattr(self.instance, "__self__", None)
        if isinstance(composed, _Composition) and composed.is_behind(self):
            return (*composed.first.parts, *composed.second.parts)
        return (self,)

    def check(
        self,
        instances: Iterable[Any] | None = None,
        *,
        seed: int = 0,
        witnesses: int = DEFAULT_WITNESSES,
        timeout: Number = DEFAULT_TIMEOUT,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> ReductionResult:
        """Check every duty on the instances, or on the source problem's own, small and large.

        `witnesses` caps how many are mapped each way on one instance; 0 compares only the answers. `timeout`
        is the CPU seconds for one side of one instance, for one call of a map, and for all shrinking. The
        result does not depend on `workers` or `scheduler`.
        """
        effort = _effort(self, witnesses, timeout)
        workers = None if workers is None else capped(workers, "the number of workers", 1, MAX_WORKERS)
        if instances is None:
            return ReductionResult.read(
                checking.check_standard(self, integer(seed, "the seed"), effort, workers, scheduler)
            )
        # A failing instance is run again, and a generator inside it would be empty by then.
        family = [x if iterator_in(x) is None else posed(self.source, x)[0] for x in instances]
        return ReductionResult.read(checking.check_many(self, family, effort, workers, scheduler))

    def check_one(
        self, instance: object, *, witnesses: int = DEFAULT_WITNESSES, timeout: Number = DEFAULT_TIMEOUT
    ) -> ReductionResult:
        """Check every duty on one instance. The result has each side's answer and witness."""
        return ReductionResult.read(checking.check_one(self, instance, _effort(self, witnesses, timeout)))

    def then(self, second: "Reduction") -> "Reduction":
        """The composition: this reduction, and then the second."""
        if not second.source.includes(self.target):
            raise InputError(
                f"{self.label} ends at {self.target.name}, but {second.label} starts at {second.source.name}"
            )
        composed, (c, k), (d, m) = _Composition(self, second), self.size_bound, second.size_bound
        name = " then ".join(part.name or part.label for part in (self, second))
        bound = d * c**m, k * m
        whole = self.maps_witnesses and second.maps_witnesses
        forward, backward = (composed.forward, composed.backward) if whole else (omitted, omitted)
        return Reduction(self.source, second.target, composed.instance, forward, backward, name, bound)


def seconds(value: Any, place: str) -> float:
    limit = exact(value, place)
    if limit <= 0:
        raise InputError(f"{place} must be positive")
    return min(nearest_float(limit), 1e6)


def _effort(reduction: Maps, witnesses: Any, timeout: Any) -> Effort:
    listed = capped(witnesses, "the number of witnesses", 0, MAX_WITNESSES)
    return Effort(listed * reduction.maps_witnesses, seconds(timeout, "the timeout"))


class _Composition:
    """The maps of a composition. A witness in the middle is put in the form that its problem promises."""

    def __init__(self, first: Reduction, second: Reduction) -> None:
        self.first, self.second = first, second

    def is_behind(self, whole: Reduction) -> bool:
        ends = whole.source is self.first.source and whole.target is self.second.target
        return ends and all(getattr(whole, part) == getattr(self, part) for part in MAPS)

    def _middle(self, source: Any) -> tuple[Any, Posed]:
        """The first map gets a copy, since its witness maps need the source as it was."""
        try:
            return posed(self.first.target, call(self.first.instance, copier(source, self._named(source))()))
        except LimitError:
            raise
        except InputError as error:
            # A malformed instance in the middle must not be recorded as the final target.
            raise InputError(f"in {self.first.label}: {error}") from None

    def _named(self, source: Any) -> Sequence[Any]:
        return () if immutable(source) else posed(self.first.source, source)[1].named

    def instance(self, source: Any) -> Any:
        return call(self.second.instance, self._middle(source)[0])

    def forward(self, source: Any, witness: Any) -> Any:
        middle, form = self._middle(source)
        witness = form.decode(set(form.encode(mapped_witness(self.first.forward, source, witness))))
        return call(self.second.forward, middle, witness)

    def backward(self, source: Any, witness: Any) -> Any:
        middle, form = self._middle(source)
        given = copier(middle, form.named)()
        witness = form.decode(set(form.encode(mapped_witness(self.second.backward, given, witness))))
        return call(self.first.backward, source, witness)
