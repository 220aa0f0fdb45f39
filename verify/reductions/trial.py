"""One run of a reduction's maps on one instance, recorded for the kernel to judge."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import Any

from verify.alarms import time_limit
from verify.episodic import Episodic
from verify.kernel.errors import InputError, LimitError
from verify.kernel.reduction.question import MAX_ENCODING, Question
from verify.reductions.cadical import GaveUp
from verify.reductions.instances import copier, spelling
from verify.reductions.maps import MapFailed, Maps, call, mapped_witness
from verify.reductions.networks import readings
from verify.reductions.problem import Malformed, Posed, Problem, shown
from verify.reductions.search import Evidence, Search, estimated_clauses

# A target that breaks the size bound is still solved up to this size.
_OVERSIZE_SOLVED = 500


@dataclass(frozen=True)
class Effort:
    """The most witnesses to list on each side of a small instance, and the CPU seconds for each search.

    The other limits are counts, so that what they leave out is the same on any machine: the `terms` in a
    target's constraints, and the `clauses` and `conflicts` of one search.
    """

    witnesses: int
    timeout: float
    terms: int = MAX_ENCODING
    clauses: int | None = None
    conflicts: int | None = None
    solves_target: bool = True
    source_terms: int = MAX_ENCODING

    def listed(self, source: Posed, target: Posed) -> int:
        given, made = (side.free or side.question.choices for side in (source, target))
        if (choices := max(given, made)) <= 40:
            return self.witnesses
        if given <= 2 and choices <= 200:  # A gadget's colorings are many, and much alike.
            return min(self.witnesses, 32) if target.free else self.witnesses
        return min(self.witnesses, 8 if choices <= 200 else 1)

    def brief(self) -> "Effort":
        """The effort for an instance that may be far too large to solve."""
        limits = {"terms": 100_000, "source_terms": 400_000, "clauses": 60_000, "conflicts": 1_000}
        return replace(self, witnesses=min(self.witnesses, 2), **limits)  # type: ignore[arg-type]

    def timed(self, name: str, source: Problem, instance: Any) -> AbstractContextManager[None]:
        """One call of a map may take as long as a search, and at least a second."""
        return time_limit(max(self.timeout, 1), lambda: f"{name}, on {source.name}: {source.show(instance)}")

    def search(self, question: Question) -> Search:
        if self.clauses is not None and estimated_clauses(question) > self.clauses:
            raise LimitError(f"the search is past the limit of {self.clauses:,} clauses")
        return Search(question, self.timeout, self.conflicts)


@dataclass
class Record:
    """`case` and `evidence` go to the kernel. `errors` holds, by duty, what went wrong in the user's code.

    `too_large` says that the trial gave up at a limit on counts, and not on time. `unsteady` says how a map
    gave another answer when it was called again, if one did. `confirmed` has the faults that the kernel saw.
    """

    case: dict[str, Any]
    evidence: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    gave_up: str | None = None
    too_large: bool = False
    unsteady: str | None = None
    confirmed: dict[str, str] | None = None
    witnesses: int = 0  # the most that were to be listed


def posed(problem: Problem, data: Any, terms: int = MAX_ENCODING) -> tuple[Any, Posed]:
    """The instance that the data stands for, and its question."""
    failures = []
    for form in readings(data, problem):
        try:
            instance = problem.read(form)
            return instance, problem.pose(instance, terms)
        except LimitError:
            raise
        except Exception as error:
            failures.append(error)
    if isinstance(first := failures[0], InputError):
        raise first
    raise InputError(f"not an instance of {problem.name} ({type(first).__name__}: {first})") from first


class Trial:
    """Each side is solved from its own question alone. Witnesses are mapped where both answers are yes.

    A `planted` witness saves solving the source. Where the target is too large to solve, the forward image of
    the source's witness stands in for the search.
    """

    def __init__(self, reduction: Maps, data: Any, effort: Effort, planted: Any = None) -> None:
        self.reduction, self._effort = reduction, effort
        self.instance, self.source = posed(reduction.source, data, effort.source_terms)
        self.image: Any = None
        self.target: Posed | None = None
        self.solved = False
        self._spelling: bytes | None = None
        self._given = copier(self.instance, self.source.named)
        maps: dict[str, Any] = {"forward": [], "backward": []} if effort.witnesses else {}
        self.record = Record(
            {"source": self.source.question, "target": None, **maps}, witnesses=effort.witnesses
        )
        try:
            self._run(planted)
        except (GaveUp, LimitError) as reason:
            self._give_up(reason)

    def _give_up(self, reason: Exception) -> None:
        self.record.gave_up, self.record.too_large = str(reason), isinstance(reason, LimitError)

    def _run(self, planted: Any) -> None:
        evidence, source = self.record.evidence, self.source.question
        self._build_target()
        source_search = self._effort.search(source) if planted is None else None
        if source_search:
            evidence["source"] = source_search.answer()
        else:
            evidence["source"] = {"witness": planted_choices(self.reduction.source, self.source, planted)}
        factor, power = self.reduction.size_bound
        if self.target is None or self.target.size > max(_OVERSIZE_SOLVED, factor * self.source.size**power):
            return
        target = self.target.question
        try:
            if not self._effort.solves_target:
                raise LimitError("the target is past the limit for a search")
            target_search = self._effort.search(target)
            evidence["target"] = target_search.answer()
        except LimitError:
            if not (self._effort.witnesses and "witness" in evidence["source"]):
                raise
            self._round_trip(self.target)
            return
        self.solved = True
        limit = self._effort.listed(self.source, self.target)
        if not (limit and "witness" in evidence["source"] and "witness" in evidence["target"]):
            return
        # Backward goes first, so that it cannot hand back a source witness that forward has kept.
        witnesses = _witnesses(target_search, evidence["target"], limit)
        self._map("backward", self.target, self.source, witnesses)
        self._map("forward", self.source, self.target, _witnesses(source_search, evidence["source"], limit))
        listed_all = len(self.record.case["backward"]) == len(witnesses) < limit
        if listed_all and getattr(target, "policies", None) != "history":
            evidence["complete"] = target_search.besides(witnesses)

    def _round_trip(self, target: Posed) -> None:
        self._map("forward", self.source, target, [self.record.evidence["source"]["witness"]])
        [(_, image)] = self.record.case["forward"]
        if image is not None and target.question.fault(set(image)) is None:
            self.record.evidence["target"] = {"witness": image}
            self._map("backward", target, self.source, [image])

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
            output = self._output()
            if self._spelling is not None and spelling(output) == self._spelling:
                return
            made, fault = posed(self.reduction.target, output, self._effort.terms)[1], None
        except (MapFailed, InputError) as error:
            made, fault = None, str(error)
        if (made and (made.question, made.thresholds)) != (target and (target.question, target.thresholds)):
            self._differs("instance", fault or self.record.errors.get("valid_target"))

    def _differs(self, name: str, fault: str | None) -> None:
        source, failure = self.reduction.source, f"\n  One call fails: {fault}" if fault else ""
        self.record.unsteady = (
            f"{name} gives two answers for the same arguments, on\n"
            f"  {source.name}: {source.show(self.instance)}{failure}"
        )

    def _image_of(self, name: str, start: Any, end: Any, witness: list[int]) -> list[int]:
        given = start.decode(set(witness))
        with self._effort.timed(name, self.reduction.source, self.instance):
            image = mapped_witness(getattr(self.reduction, name), self._given(), given)
        return _encoded(end, image)

    def _output(self) -> Any:
        with self._effort.timed("instance", self.reduction.source, self.instance):
            return call(self.reduction.instance, self._given())

    def _build_target(self) -> None:
        case = self.record.case
        try:
            output = self._output()
            if not self._effort.terms:
                raise LimitError("the target is past the limit on terms")
            # Reading may fill its caches, as it does a networkx graph's. A model has been read already.
            spelled = None if isinstance(output, Episodic) else spelling(output)
            self.image, self.target = posed(self.reduction.target, output, self._effort.terms)
        except LimitError as reason:
            self._give_up(reason)
        except (MapFailed, InputError) as error:
            self.record.errors["valid_target"] = str(error)
            case["target"] = error.question if isinstance(error, Malformed) else None
        else:
            case["target"] = self.target.question
            # An encoding is slow to build a second time.
            self._spelling = spelled if self.target.measured else None
            if self.source.measured or self.target.measured:
                case["sizes"] = self.source.size, self.target.size

    def _map(self, name: str, start: Posed, end: Posed, witnesses: list[list[int]]) -> None:
        for witness in witnesses:
            try:
                self.record.case[name].append((witness, self._image_of(name, start, end, witness)))
            except LimitError:
                raise
            except (MapFailed, InputError) as error:
                self.record.case[name].append((witness, None))
                given = shown(start.decode(set(witness)))
                self.record.errors[f"{name}_witness"] = f"{name} fails on {given}: {error}"
                return  # Hundreds more tracebacks would only use up a submission's time.


def planted_choices(problem: Problem, form: Posed, witness: Any) -> list[int]:
    chosen = _encoded(form, witness)
    if fault := form.explain(set(chosen)):
        raise InputError(f"in a planted witness for {problem.name}, {fault}")
    return chosen


def _witnesses(search: Search | None, answer: Evidence, limit: int) -> list[list[int]]:
    return search.witnesses(limit) if search and limit > 1 else [answer["witness"]]


def _encoded(question: Posed, witness: Any) -> list[int]:
    try:
        return question.encode(witness)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{shown(witness)} is not a witness ({type(error).__name__}: {error})") from error
