"""A reduction is three functions."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verify.kernel.errors import InputError
from verify.kernel.numbers import capped, exact, integer, nearest_float
from verify.kernel.reduction.duties import read_bound
from verify.reductions import checking
from verify.reductions.instances import copier, immutable, iterator_in
from verify.reductions.problem import Posed, Problem, shown
from verify.reductions.search import DEFAULT_TIMEOUT
from verify.reductions.trial import Effort, call, mapped_witness, posed
from verify.results import Result

# The smallest source has size 1, so the factor must leave room for a reduction's fixed gadgets.
DEFAULT_SIZE_BOUND = (200, 2)
DEFAULT_WITNESSES = 256
MAX_WITNESSES = 10_000
MAX_WORKERS = 1024
MAPS = ("instance", "forward", "backward")


@dataclass(frozen=True)
class Reduction:
    """A many-one reduction from `source` to `target`, with its maps of witnesses.

    `instance(x)` builds the target instance. `forward(x, witness)` turns a witness for x into one for the
    target, and `backward(x, witness)` turns any witness for the target into one for x. With `size_bound`
    (c, k), a source of size s may become a target of size at most c*s^k.
    """

    source: Problem
    target: Problem
    instance: Callable[[Any], Any]
    forward: Callable[[Any, Any], Any]
    backward: Callable[[Any, Any], Any]
    name: str = ""
    size_bound: tuple[int, int] = DEFAULT_SIZE_BOUND

    def __post_init__(self) -> None:
        for side in ("source", "target"):
            if not isinstance(getattr(self, side), Problem):
                raise InputError(f"the {side} must be a Problem object, not {shown(getattr(self, side))}")
        for name in MAPS:
            if not callable(getattr(self, name)):
                raise InputError(f"{name} must be a function, not {shown(getattr(self, name))}")
        vars(self)["size_bound"] = read_bound(self.size_bound)

    @property
    def label(self) -> str:
        """The name in a statement, with the code whose outputs were checked."""
        code = getattr(self.instance, "__code__", None)
        name = self.name or (Path(code.co_filename).name if code else "reduction")
        return f"{name} ({', '.join(getattr(getattr(self, part), '__name__', part) for part in MAPS)})"

    def check(
        self,
        instances: Iterable[Any] | None = None,
        *,
        seed: int = 0,
        witnesses: int = DEFAULT_WITNESSES,
        timeout: Any = DEFAULT_TIMEOUT,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> Result:
        """Check every duty on the instances, or on the source problem's small, structured and random ones.

        `witnesses` caps how many are mapped each way on one instance; 0 compares only the answers. `timeout`
        is the seconds for one side of one instance. The result does not depend on `workers` or `scheduler`.
        """
        effort, origin = _effort(witnesses, timeout), []
        if instances is None:
            instances, counts = checking.standard_instances(self.source, integer(seed, "the seed"))
            origin.append(counts)
        workers = None if workers is None else capped(workers, "the number of workers", 1, MAX_WORKERS)
        # A failing instance is run again, and a generator inside it would be empty by then.
        family = [x if iterator_in(x) is None else posed(self.source, x)[0] for x in instances]
        return checking.check_many(self, family, effort, workers, scheduler).annotated(notes=origin)

    def check_one(
        self, instance: Any, *, witnesses: int = DEFAULT_WITNESSES, timeout: Any = DEFAULT_TIMEOUT
    ) -> Result:
        """Check every duty on one instance. The result has each side's answer and witness."""
        return checking.check_one(self, instance, _effort(witnesses, timeout))

    def then(self, second: "Reduction") -> "Reduction":
        """The composition: this reduction, and then the second."""
        if not second.source.includes(self.target):
            raise InputError(
                f"{self.label} ends at {self.target.name}, but {second.label} starts at {second.source.name}"
            )
        chain, (c, k), (d, m) = _Chain(self, second), self.size_bound, second.size_bound
        name = " then ".join(part.name or part.label for part in (self, second))
        bound = d * c**m, k * m
        return Reduction(
            self.source, second.target, chain.instance, chain.forward, chain.backward, name, bound
        )


def seconds(value: Any, place: str) -> float:
    limit = exact(value, place)
    if limit <= 0:
        raise InputError(f"{place} must be positive")
    return min(nearest_float(limit), 1e6)


def _effort(witnesses: Any, timeout: Any) -> Effort:
    return Effort(
        capped(witnesses, "the number of witnesses", 0, MAX_WITNESSES), seconds(timeout, "the timeout")
    )


class _Chain:
    """The maps of a composition. A witness in the middle is put in the form that its problem promises."""

    def __init__(self, first: Reduction, second: Reduction) -> None:
        self._first, self._second = first, second

    def _middle(self, source: Any) -> tuple[Any, Posed]:
        """The first map gets a copy, since its witness maps need the source as it was."""
        try:
            return posed(
                self._first.target, call(self._first.instance, copier(source, self._named(source))())
            )
        except InputError as error:
            # A malformed instance in the middle must not be recorded as the final target.
            raise InputError(f"in {self._first.label}: {error}") from None

    def _named(self, source: Any) -> Sequence[Any]:
        return () if immutable(source) else posed(self._first.source, source)[1].named

    def instance(self, source: Any) -> Any:
        return call(self._second.instance, self._middle(source)[0])

    def forward(self, source: Any, witness: Any) -> Any:
        middle, form = self._middle(source)
        witness = form.decode(set(form.encode(mapped_witness(self._first.forward, source, witness))))
        return call(self._second.forward, middle, witness)

    def backward(self, source: Any, witness: Any) -> Any:
        middle, form = self._middle(source)
        given = copier(middle, form.named)()
        witness = form.decode(set(form.encode(mapped_witness(self._second.backward, given, witness))))
        return call(self._first.backward, source, witness)
