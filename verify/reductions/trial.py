"""One run of a reduction's maps on one instance, recorded for the kernel to judge."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from verify.claims.find import describe_failure
from verify.kernel.errors import InputError, LimitError
from verify.kernel.reduction.question import Question
from verify.reductions.cadical import GaveUp
from verify.reductions.instances import copier
from verify.reductions.problem import Malformed, Posed, Problem, shown
from verify.reductions.search import Evidence, Search

if TYPE_CHECKING:
    from verify.reductions.reduction import Reduction

# A target that breaks the size bound is still solved up to this size.
_OVERSIZE_SOLVED = 500


@dataclass(frozen=True)
class Effort:
    """The most witnesses to list on each side of a small instance, and the seconds for each search."""

    witnesses: int
    timeout: float

    def listed(self, source: Question, target: Question) -> int:
        choices = max(source.choices, target.choices)
        if choices <= 40 or (source.choices <= 2 and choices <= 200):
            return self.witnesses
        return min(self.witnesses, 8 if choices <= 200 else 1)


@dataclass
class Record:
    """`case` and `evidence` go to the kernel. `errors` holds, by duty, what went wrong in the user's code.

    `unsteady` says how a map gave another answer when it was called again, if one did.
    """

    case: dict[str, Any]
    evidence: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    gave_up: str | None = None
    unsteady: str | None = None


class MapFailed(Exception):
    """A map raised an error. The message has its place."""


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Run a user's function."""
    try:
        return function(*arguments)
    except (MapFailed, InputError):
        raise
    except (Exception, SystemExit) as error:
        code = getattr(function, "__code__", None)
        raise MapFailed(describe_failure(error, code.co_filename if code else repr(function))) from error


def mapped_witness(function: Callable[[Any, Any], Any], instance: Any, witness: Any) -> Any:
    """What a witness map returns, in a form that means the same each time and wherever it is read."""
    image = call(function, instance, witness)
    if isinstance(image, defaultdict) and image.default_factory not in (None, bool):
        raise InputError("a defaultdict's default is no part of a witness; return a dict with every entry")
    return call(tuple, image) if isinstance(image, Iterator) else image


def posed(problem: Problem, data: Any) -> tuple[Any, Posed]:
    """The instance that the data stands for, and its question."""
    try:
        instance = problem.read(data)
        return instance, problem.pose(instance)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"not an instance of {problem.name} ({type(error).__name__}: {error})") from error


class Trial:
    """Each side is solved from its own question alone. Witnesses are mapped where both answers are yes."""

    def __init__(self, reduction: "Reduction", data: Any, effort: Effort) -> None:
        self.reduction, self._effort = reduction, effort
        self.instance, self.source = posed(reduction.source, data)
        self.image: Any = None
        self.target: Posed | None = None
        self._given = copier(self.instance, self.source.named)
        maps: dict[str, Any] = {"forward": [], "backward": []} if effort.witnesses else {}
        self.record = Record({"source": self.source.question, "target": None, **maps})
        try:
            self._run()
        except (GaveUp, LimitError) as reason:
            self.record.gave_up = str(reason)

    def _run(self) -> None:
        evidence, source = self.record.evidence, self.source.question
        source_search = Search(source, self._effort.timeout)
        self._build_target()
        evidence["source"] = source_search.answer()
        if self.target is None:
            return
        target, (factor, power) = self.target.question, self.reduction.size_bound
        if target.size > max(_OVERSIZE_SOLVED, factor * source.size**power):
            return
        target_search = Search(target, self._effort.timeout)
        evidence["target"] = target_search.answer()
        limit = self._effort.listed(source, target)
        if not (limit and "witness" in evidence["source"] and "witness" in evidence["target"]):
            return
        # Backward goes first, so that it cannot hand back a source witness that forward has kept.
        witnesses = _witnesses(target_search, evidence["target"], limit)
        self._map("backward", self.target, self.source, witnesses)
        self._map("forward", self.source, self.target, _witnesses(source_search, evidence["source"], limit))
        listed_all = len(self.record.case["backward"]) == len(witnesses) < limit
        if listed_all and getattr(target, "policies", None) != "history":
            evidence["complete"] = target_search.besides(witnesses)

    def repeat(self) -> None:
        """Call the maps again, in the opposite order, and record it if one of them answers otherwise."""
        case, source, target = self.record.case, self.source, self.target
        for name, start, end in (("forward", source, target), ("backward", target, source)):
            pairs = case.get(name, [])
            for witness, image in pairs[:1] + pairs[1:][-1:]:
                try:
                    again, fault = self._image_of(name, start, end, witness), None
                except (MapFailed, InputError) as error:
                    again, fault = None, str(error)
                if again != image:
                    self._differs(name, fault or self.record.errors.get(f"{name}_witness"))
                    return
        try:
            made, fault = self._posed_target()[1].question, None
        except (MapFailed, InputError) as error:
            made, fault = None, str(error)
        if made != (target and target.question):
            self._differs("instance", fault or self.record.errors.get("valid_target"))

    def _differs(self, name: str, fault: str | None) -> None:
        source, failure = self.reduction.source, f"\n  One call fails: {fault}" if fault else ""
        self.record.unsteady = (
            f"{name} gives two answers for the same arguments, on\n"
            f"  {source.name}: {source.show(self.instance)}{failure}"
        )

    def _posed_target(self) -> tuple[Any, Posed]:
        return posed(self.reduction.target, call(self.reduction.instance, self._given()))

    def _image_of(self, name: str, start: Any, end: Any, witness: list[int]) -> list[int]:
        image = mapped_witness(getattr(self.reduction, name), self._given(), start.decode(set(witness)))
        return _encoded(end, image)

    def _build_target(self) -> None:
        try:
            self.image, self.target = self._posed_target()
            self.record.case["target"] = self.target.question
        except LimitError as reason:
            self.record.gave_up = str(reason)
        except (MapFailed, InputError) as error:
            self.record.errors["valid_target"] = str(error)
            self.record.case["target"] = error.question if isinstance(error, Malformed) else None

    def _map(self, name: str, start: Posed, end: Posed, witnesses: list[list[int]]) -> None:
        for witness in witnesses:
            try:
                self.record.case[name].append((witness, self._image_of(name, start, end, witness)))
            except (MapFailed, InputError) as error:
                self.record.case[name].append((witness, None))
                given = shown(start.decode(set(witness)))
                self.record.errors[f"{name}_witness"] = f"{name} fails on {given}: {error}"
                return  # Hundreds more tracebacks would only use up a submission's time.


def _witnesses(search: Search, answer: Evidence, limit: int) -> list[list[int]]:
    return search.witnesses(limit) if limit > 1 else [answer["witness"]]


def _encoded(question: Posed, witness: Any) -> list[int]:
    try:
        return question.encode(witness)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{shown(witness)} is not a witness ({type(error).__name__}: {error})") from error
