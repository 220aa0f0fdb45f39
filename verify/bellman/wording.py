"""A solution or a judgment in the words of an MDP. The certificate says the same as a theorem at arrays."""

import math
from decimal import ROUND_CEILING, Decimal, localcontext
from fractions import Fraction
from typing import Any

import numpy as np

from verify.bellman.comparison import Comparison
from verify.bellman.judgment import Judgment
from verify.bellman.question import Question
from verify.bellman.solution import Estimate, Solution
from verify.kernel.errors import LimitError, require
from verify.kernel.mdp.model import Model
from verify.kernel.mdp.total import read_tolerance
from verify.kernel.numbers import brief, nearest_float
from verify.kernel.verdicts import Conclusion, Scope, Verdict

MAX_TABLE = 10**8
_COUNTED_EXACTLY = 20_000  # transitions up to which it is quick to tell which rows sum to exactly 1


def of_solution(question: Question, solution: Solution, q: Estimate | None) -> Conclusion:
    """The values, and a policy that attains them."""
    model = question.model
    stages = solution.values.take((..., slice(model.shown)))
    values = stages.take(0) if question.horizon else stages
    error = _rounded_up(Fraction(max(x.radius.max() for x in (stages, q) if x is not None)))
    facts: dict[str, Any] = {"value": values.entry(model.start), "values": _listed(values, solution.exact)}
    if question.horizon:
        facts["stage_values"] = _listed(stages, solution.exact)
    if q is not None:
        facts["q_values"] = _table(model, q.take(0) if question.horizon else q, solution.exact)
    if solution.choices is not None:
        facts["policy"] = model.actions[solution.choices[..., : model.shown]].tolist()
    facts["exact"] = solution.exact
    if solution.exact:
        attained = "" if question.policies else ", and the policy attains them"
        statement = f"These values are exactly {question}{attained}.{_equations(question)}"
    else:
        value = facts["value"]
        facts["error"] = error
        facts["bounds"] = [value] * 2 if isinstance(value, float) else [value - error, value + error]
        attained = "" if question.policies else ", and of the policy's own values"
        statement = f"These values are within {_spelled(error)} of {question}{attained}."
    return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, statement, facts, notes=_notes(question))


def _equations(question: Question) -> str:
    if question.horizon or question.discount == 1:
        return ""
    outer = "sum_a policy(a|s)" if question.policies else "max_a" if question.sign > 0 else "min_a"
    return (
        f" The Bellman equations for v and q hold exactly in every state: v(s) = {outer} q(s,a) and "
        "q(s,a) = R(s,a) + discount * sum_t P(t|s,a) v(t)."
    )


def _listed(enclosure: Estimate, is_exact: bool) -> Any:
    require(is_exact or enclosure.center.rationals is None, "bounds on a solution must be given in floats")
    return enclosure.center.fractions() if is_exact else enclosure.center.floats


def _table(model: Model, q: Estimate, is_exact: bool) -> Any:
    """By state and action, with None for an action that is not available."""
    if model.size * model.action_count > MAX_TABLE:
        raise LimitError(f"the table of q-values is past the limit of {MAX_TABLE:,} entries")
    table = np.full((model.size, model.action_count), None)
    table[model.owner, model.actions] = _listed(q, is_exact)
    return table[: model.shown].tolist()


def of_judgment(judgment: Judgment) -> Conclusion:
    """Whether the answer is within the tolerance of the truth, and if not, where it is worst."""
    model, outcome, is_exact = judgment.given.model, judgment.outcome, judgment.is_exact
    claim, notes, worst = _claim(judgment), _notes(judgment.given), outcome.worst
    facts: dict[str, Any] = {"error": _largest_error(outcome), "exact": is_exact}
    if worst is None:
        return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, claim, facts, notes=notes)
    place = _place(judgment, worst)
    where = f"state {model.state_name(place['state'])}"
    where += f" at stage {place['stage']}" if "stage" in place else ""
    where += f", action {model.action_name(place['action'])}" if "action" in place else ""
    claimed, true = (_with_radius(side, worst) for side in (outcome.claimed, outcome.truth))
    finding = f"Worst is {where}: {claimed} against the true {true}."
    if "best_action" in place:
        action = model.action_name(place["best_action"])
        finding += f" {'An optimal action' if is_exact else 'The best action found'} there is {action}."
    place |= {key: int(model.actions[place[key]]) for key in ("action", "best_action") if key in place}
    facts = {**place, "claimed": outcome.claimed.entry(worst), "true": outcome.truth.entry(worst), **facts}
    return Conclusion(Verdict.REFUTED, Scope.INSTANCE, claim, facts, notes=(finding, *notes))


def _claim(judgment: Judgment) -> str:
    question, relation = judgment.question, _relation(judgment)
    if judgment.answer == "values":
        return f"The given values {relation} {question}."
    if judgment.answer == "q_values":
        return f"The given q-values {relation} those for {question}."
    where = (
        f" at {_starts(question.model, judgment.entries.tolist())}" if "starts" in judgment.problem else ""
    )
    return f"The values of the given policy{where} {relation} {question}."


def _starts(model: Model, starts: list[int]) -> str:
    if len(starts) > 4:
        return f"the {len(set(starts)):,} listed start states"
    return f"the start, state {' or '.join(map(model.state_name, starts))},"


def _place(judgment: Judgment, worst: int) -> dict[str, int]:
    """The actions in a place are choices here."""
    question, choices = judgment.question, judgment.solution.choices
    stage, entry = divmod(worst, len(judgment.entries))
    entry = int(judgment.entries[entry])
    state = int(question.model.owner[entry]) if judgment.answer == "q_values" else entry
    place = {"stage": stage, "state": state} if question.horizon else {"state": state}
    if choices is not None and stage < max(question.horizon, 1):
        place["best_action"] = int(np.atleast_2d(choices)[stage, state])
        if judgment.solution.exact and question.discount < 1 and not question.horizon:
            _require_best(question, judgment.solution.values, place["best_action"])
    policy = judgment.given.policy(stage) if judgment.answer == "policy" else None
    if policy is not None and policy.offsets[state + 1] - policy.offsets[state] == 1:
        place["action"] = int(policy.columns[policy.offsets[state]])
    return place | ({"action": entry} if judgment.answer == "q_values" else {})


def _require_best(question: Question, values: Estimate, choice: int) -> None:
    """The theorem confirms the exact values, but not the choices that the evidence proposes with them."""
    model, v = question.model, values.center
    q = sum(p * (reward + question.discount * v[target]) for target, p, reward in model.outcomes(choice))
    require(q == v[int(model.owner[choice])], "the action that is called optimal is not")


def _relation(judgment: Judgment) -> str:
    rtol, atols = read_tolerance(judgment.problem, len(judgment.outcome.reach))
    entries = atols.floats if atols.rationals is None else atols.rationals
    least, most = atols[entries.argmin()], atols[entries.argmax()]
    atol = _spelled(least) + ("" if least == most else f" to {_spelled(most)}, by entry,")
    relation = f"are within rtol {_spelled(rtol)} and atol {atol} of" if rtol or most else "equal"
    return f"at every stage {relation}" if judgment.stages > 1 else relation


def _largest_error(outcome: Comparison) -> Fraction | float:
    """Exact if both sides are, and otherwise an upper bound."""
    claimed, truth, reach = outcome.claimed, outcome.truth, outcome.reach
    top = reach.max()
    if math.isfinite(top) and (claimed.radius.any() or truth.radius.any()):
        return _rounded_up(Fraction(top))
    error = Fraction(0)
    for i in np.argsort(-reach).tolist():
        if float(reach[i]) <= error:
            continue
        one, other = claimed.entry(i), truth.entry(i)
        if one != other and (isinstance(one, float) or isinstance(other, float)):
            return math.inf
        gap = Fraction(0) if one == other else abs(Fraction(one) - Fraction(other))
        error = max(error, gap + Fraction(claimed.radius[i]) + Fraction(truth.radius[i]))
    return error


def _rounded_up(number: Fraction) -> Fraction:
    """To two digits, so that the last bits of a machine's float arithmetic do not show in a result."""
    with localcontext(prec=2, rounding=ROUND_CEILING):
        return Fraction(Decimal(number.numerator) / Decimal(number.denominator))


def _with_radius(enclosure: Estimate, index: int) -> str:
    radius = _rounded_up(Fraction(enclosure.radius[index]))
    return _spelled(enclosure.entry(index)) + (f" +/- {_spelled(radius)}" if radius else "")


def _spelled(number: Fraction | float) -> str:
    """A short decimal as people type it, and anything else as `brief` has it."""
    if isinstance(number, float):
        return str(number)
    short = f"{nearest_float(number):.10g}"
    return short if "inf" not in short and Fraction(short) == number else brief(number)


def _notes(question: Question) -> tuple[str, ...]:
    """Say which rows were rescaled, and where a value is infinite by convention."""
    notes = {}
    if question.missed.any():
        notes["until"] = "A policy that may miss the goal is worth inf, whatever its rewards are."
    for name, rows in [("P", question.model.transitions), *(("the policy", p) for p in question.policies)]:
        miss = max(rows.most - 1, 1 - rows.least) + rows.rounding
        size = f" (none misses by more than {miss * 1.1:.2g})" if math.isfinite(miss) else ""
        if len(rows.columns) == len(rows) and rows.weights.rationals is None and (rows.totals == 1).all():
            continue
        if len(rows.columns) > _COUNTED_EXACTLY:
            notes[name] = f"Any row of {name} that does not sum to exactly 1 was rescaled{size}."
        elif rows.integers[2]:
            notes[name] = f"{rows.integers[2]:,} row(s) of {name} were rescaled to sum to exactly 1{size}."
    return tuple(notes.values())
