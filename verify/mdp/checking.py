"""From answers as users give them to one verdict, which refutes none that they may well have meant."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from numbers import Number
from typing import TYPE_CHECKING, Any

from verify.bellman.question import Question
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.verdicts import Verdict
from verify.mdp import answers
from verify.mdp.names import By
from verify.mdp.options import Problem
from verify.mdp.parts import require_taken
from verify.mdp.precision import SINGLE, answer_unit, prints_as_single
from verify.mdp.residues import nearby, with_slack
from verify.mdp.tolerances import Request
from verify.mdp.transposed import TRANSPOSED, swapped_models
from verify.plaintext import show
from verify.results import Result, every, unknown

if TYPE_CHECKING:
    from verify.mdp.criteria import Criterion

Claim = tuple[str, Problem, Any]  # the name of an answer, its problem, and the answer as it was read


@dataclass(frozen=True)
class Checker:
    """What an `MDP` asks, and how its answers are read. `unit` is the rounding unit of its numbers."""

    problem: Problem
    question: Question
    criterion: "Criterion | None"
    unit: float
    is_average: bool
    normalize: bool
    actions_by: By
    has_bare_axes: bool

    def read(self, name: str, answer: Any) -> Any:
        """Values as `Numbers`, or the problem of following a policy."""
        model, horizon = self.question.model, self.question.horizon
        if name == "values" and self.is_average and isinstance(answer, Number | str):
            return Numbers.read(answer, name, 0)  # one gain for every state
        if name == "values":
            return answers.read_values(model, answer, horizon)
        if name == "q_values":
            return answers.read_q_values(model, answer, horizon, self.actions_by)
        return self.following(answer)

    def following(self, policy: Any) -> Problem:
        model, horizon = self.question.model, self.question.horizon
        policies = answers.read_policies(model, policy, horizon, self.normalize, self.actions_by)
        return {**self.problem, "policy": policies}

    def check(self, given: Mapping[str, Any], under: Any, scope: Problem, request: Request) -> Result:
        """`given` holds the values, q_values and policy, or None. `scope` is where a policy is judged."""
        read = {name: self.read(name, answer) for name, answer in given.items() if answer is not None}
        problem = self.problem if under is None else self.following(under)
        units, results = {name: answer_unit(given[name], answer) for name, answer in read.items()}, {}
        if "policy" in read:
            read["policy"] |= scope
            units["policy"] = max(units.values())  # it is greedy for the values that come with it
        for name, answer in read.items():
            precise = replace(request, unit=max(self.unit, units[name], answer_unit(None, problem)))
            if name != "policy":
                precise = precise.printed(answer.floats, given[name])
            result = self._judged(name, problem, answer, precise)
            if result.verdict is Verdict.REFUTED:
                result = self._reconsidered(result, name, given[name], under, precise, scope)
            elif result.verdict is Verdict.CERTIFIED:
                values, followed = ((), answer) if name == "policy" else (answer.floats, problem)
                if doubt := self._doubt([(name, problem, answer)], values, followed, precise):
                    result = unknown(result.statement, doubt)
            results[name.replace("_", "-")] = result
        parts = [
            f"{name}: {r.verdict}, error {show(r.facts.get('error', 'unknown'))}"
            for name, r in results.items()
        ]
        model, horizon = self.question.model, self.question.horizon
        notes = answers.readings(model, horizon, given["values"], given["policy"], under)
        return every(results.values()).annotated(notes=notes, explanation=parts if len(parts) > 1 else ())

    def confirmed(self, solution: Result, problem: Problem) -> Result:
        """A solution, unless it fails for a model that the user may well have meant."""
        facts = solution.facts
        if solution.certificate is None or not self.question.is_total:
            return solution

        def claims() -> Iterator[Claim]:
            values = self.read("values", facts["values"])
            yield "values", problem, values
            if facts.get("q_values") is not None:
                yield "q_values", problem, self.read("q_values", facts["q_values"])
            if facts.get("policy") is not None:
                yield "values", replace(self, actions_by="position").following(facts["policy"]), values

        request = replace(Request.read(None, 2 * facts.get("error", 0) or None), unit=self.unit)
        doubt = self._doubt(claims(), facts["values"], problem, request)
        asked = f"The values for {'the average reward' if self.is_average else self.question}"
        return unknown(asked, doubt) if doubt else solution

    def _doubt(self, claims: Iterable[Claim], values: Any, followed: Problem, request: Request) -> str | None:
        """Why what holds for the model as given may not hold as meant. Most models have no other meaning."""
        if not self.question.is_total:  # a discount or a horizon keeps rounding small
            return None
        for note, change in nearby(self.question, values, followed):
            claims, requests = list(claims), (with_slack(request, self.question), request)
            if not all(any(self._holds(claim, change, r) for r in requests) for claim in claims):
                return note
        return None

    def _holds(self, claim: Claim, change: Problem, request: Request) -> bool:
        name, problem, answer = claim
        with suppress(InputError):  # its total may be undefined
            answer = answer | change if name == "policy" else answer
            return self._judged(name, problem | change, answer, request).verdict is Verdict.CERTIFIED
        return False

    def _judged(self, name: str, problem: Problem, answer: Any, request: Request) -> Result:
        from verify.mdp.judging import judge_policy, judge_values

        if self.criterion is not None:
            # A policy that is judged comes as a problem of its own, which says where it is judged.
            require_taken(self.criterion, answer | {"policy": None} if name == "policy" else problem, name)
            return self.criterion.judge(name, problem, answer, request)
        if name == "policy":
            return judge_policy(answer, request)
        return judge_values(name, problem, answer, request)

    def _has_stages(self, name: str, answer: Any, under: Any) -> bool:
        parts = (self.read(n, x) for n, x in ((name, answer), ("policy", under)) if x is not None)
        return bool(self.question.horizon) and any(answers.backward(part) is not part for part in parts)

    def _reconsidered(
        self, failure: Result, name: str, answer: Any, under: Any, request: Request, scope: Problem
    ) -> Result:
        """A refutation, unless the answer passes as something else that the user may well have meant."""

        def passes(
            answer: Any = answer,
            under: Any = under,
            unit: float = request.unit,
            backward: bool = False,
            **changes: Any,
        ) -> bool:
            with suppress(InputError):
                problem = self.problem if under is None or name == "policy" else self.following(under)
                read = self.read(name, answer)
                if backward:
                    read, problem = answers.backward(read), answers.backward(problem)
                read = read | scope | changes if name == "policy" else read
                return (
                    self._judged(name, problem | changes, read, replace(request, unit=unit)).verdict
                    is not Verdict.REFUTED
                )
            return False

        model, limit = self.question.model, self.question.time_limit
        doubt: str | None
        in_doubles = name != "policy" and request.unit < SINGLE and not request.has_rtol
        if any(passes(answer=table) for table in answers.transposes(model, answer)):
            doubt = TRANSPOSED.format(name)
        elif any(passes(under=table) for table in answers.transposes(model, under)):
            doubt = TRANSPOSED.format("the policy")
        elif self._has_stages(name, answer, under) and passes(backward=True):
            doubt = "It does not fail with its stages reversed. They count the steps taken, not those left."
        elif limit and not self.question.horizon and passes(horizon=limit, time_limit=0):
            doubt = f"It does not fail within the time limit; if that is meant, give horizon={limit}."
        elif in_doubles and prints_as_single(self.read(name, answer)) and passes(unit=SINGLE):
            doubt = "Its digits suggest float32, in which it does not fail. Give a float32 array, or an rtol."
        else:
            policy = answer if name == "policy" else under
            followed = self.problem if policy is None else self.following(policy)
            changes = nearby(self.question, [failure.facts.get("true")], followed)
            doubt = next((note for note, change in changes if passes(**change)), None)
        if doubt is not None:
            return unknown(failure.statement, doubt).annotated(notes=failure.notes)
        swaps = swapped_models(model) if self.has_bare_axes else ()
        hint = next((hint for hint, other in swaps if other is None or passes(model=other)), None)
        return failure.annotated(notes=[hint] if hint else [])
