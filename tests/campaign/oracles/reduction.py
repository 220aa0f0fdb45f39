"""Every assignment, subset or policy of each question, and each duty from its definition."""

import math
from itertools import combinations, pairwise, product

from tests.campaign.oracles import variance
from tests.campaign.oracles.common import (
    confirm,
    confirm_verdict,
    number,
    numbers,
    remembered,
    whole,
    within_reach,
)
from tests.reductions import helpers
from tests.reductions.test_questions import KINDS as QUESTIONS
from verify.reductions import Formula, Graph, SubsetSum
from verify.reductions.library import find_reduction
from verify.reductions.zero_variance import decide

_ANSWERS = ("satisfiable", "solvable", "zero_variance", "feasible")


def _is_boolean(question):
    return question["kind"] in ("cnf", "linear")


@remembered
def _choices(question):
    """The numbers of the choices at each point of decision, in the order in which the points are met."""
    model, layer, points, count = variance.episodic(variance.asked(question)), None, {}, 0
    within_reach(model.horizon <= 12)
    for time in range(model.horizon):
        layer, following = layer or [(model.start, 0)], {}
        for state, total in sorted(layer) if question["kind"] == "constrained-mdp" else layer:
            offered, point = model.actions[state], _point(question, time, state, total)
            if len(offered) > 1 and point not in points:
                available = helpers.available(model, state)
                points[point] = {action: count + k for k, action in enumerate(available, 1)}
                count += len(available)
            following |= {
                (t, total + model.discount**time * r): 0 for action in offered for _, t, r in action
            }
        layer = list(following)
    return points


def _point(question, time, state, total):
    return (time, state) if question.get("policies", "markov") == "markov" else (time, state, total)


def _policy_is_witness(question, chosen):
    model, points = variance.episodic(variance.asked(question)), _choices(question)
    runs, plays = {(model.start, 0): 1}, []
    for time in range(model.horizon):
        following = {}
        for (state, total), mass in runs.items():
            options = points.get(_point(question, time, state, total))
            actions = [a for a, choice in options.items() if choice in chosen] if options else [0]
            if not actions or (len(actions) > 1 and not question.get("randomized")):
                return False
            plays.append((state, actions[0], mass * model.discount**time))
            for p, after, reward in (outcome for a in actions for outcome in model.actions[state][a]):
                key = after, total + model.discount**time * reward
                following[key] = following.get(key, 0) + mass * p
        runs = following
    if question["kind"] == "zero-variance":
        totals = {total for _, total in runs}
        return len(totals) == 1 and (question["mean"] is None or min(totals) >= number(question["mean"]))
    return all(len(chosen & set(options.values())) < 2 for options in points.values()) and all(
        sum(c * mass for s, a, c in costs for state, action, mass in plays if (s, a) == (state, action))
        <= most
        for costs, most in numbers(question["constraints"])
    )


@remembered
def _test(question):
    """The function that tells a witness."""
    if question["kind"] == "cnf":
        return lambda chosen: all(any((x > 0) == (abs(x) in chosen) for x in c) for c in question["formula"])
    if question["kind"] == "linear":
        rows = numbers(question["constraints"])
        return lambda chosen: all(a <= sum(w for x, w in terms if x in chosen) <= b for terms, a, b in rows)
    return lambda chosen: _policy_is_witness(question, chosen)


@remembered
def _witnesses(question):
    """Of a Boolean question."""
    count = whole(question["variables"])
    within_reach(count <= 12)
    subsets = (frozenset(s) for size in range(count + 1) for s in combinations(range(1, count + 1), size))
    return set(filter(_test(question), subsets))


@remembered
def _answer(question):
    if _is_boolean(question):
        return bool(_witnesses(question))
    if question["kind"] == "constrained-mdp":
        policies = product(*(options.values() for options in _choices(question).values()))
        return any(_policy_is_witness(question, set(picks)) for picks in policies)
    mean, model = numbers(question["mean"]), variance.episodic(variance.asked(question))
    within_reach(model.horizon <= 8)
    if question["policies"] == "markov":
        totals = [m for m, spread in variance.points(variance.asked(question), "markov", False) if not spread]
    else:
        totals = helpers.forcible_returns(model, 0, model.start)
    return any(mean is None or total >= mean for total in totals)


def _bits(*entries):
    return sum(max(1, x.numerator.bit_length() + x.denominator.bit_length() - 1) for x in entries)


def _size(question):
    if question["kind"] == "cnf":
        return 1 + whole(question["variables"]) + sum(1 + len(clause) for clause in question["formula"])
    rows = numbers(question.get("constraints", []))
    size = sum(_bits(*bounds, *(term[-1] for term in terms)) for terms, *bounds in rows)
    if question["kind"] == "linear":
        return 1 + whole(question["variables"]) + size
    model = variance.episodic(variance.asked(question))
    outcomes = [outcome for offered in model.actions for action in offered for outcome in action]
    size += _bits(model.discount) * (model.discount != 1)
    size += _bits(number(question["mean"])) if question.get("mean") is not None else 0
    return size + model.horizon + len(model.actions) + sum(_bits(p, r) for p, _, r in outcomes)


def _is_index(x, low, high=math.inf):
    return number(x).denominator == 1 and low <= number(x) <= high


def _are_lists(*values):
    return all(isinstance(value, list) for value in values)


def _is_formula(variables, formula, width):
    narrow = width is None or (_is_index(width, 1) and all(0 < len(c) <= number(width) for c in formula))
    literals = all(type(x) is int and 0 < abs(x) <= variables for clause in formula for x in clause)
    return _are_lists(formula, *formula) and narrow and literals


def _is_system(variables, rows):
    terms = [term for row in rows for term in row[0]]
    entries = [*(x for _, low, high in rows for x in (low, high)), *(weight for _, weight in terms)]
    fit = all(_is_index(x, 1, variables) for x, _ in terms) and all(number(x).denominator for x in entries)
    return _are_lists(rows, *rows, *(row[0] for row in rows), *terms) and fit


def _are_offsets(offsets, end):
    marks = numbers(offsets)
    rising = all(_is_index(a, 0) and a < b for a, b in pairwise(marks))
    return len(marks) > 1 and rising and (marks[0], marks[-1]) == (0, end)


def _is_sparse_model(data):
    rows, actions, rewards = data["transitions"], numbers(data["actions"]), numbers(data["rewards"])
    weights, size, sink = numbers(rows["weights"]), len(data["offsets"]) - 1, data.get("sink", False)
    states, choices = (list(pairwise(whole(part["offsets"]))) for part in (data, rows))
    names = {"state_names": size, "action_names": max(actions) + 1, "choice_names": len(actions)}
    conditions = [
        _are_offsets(data["offsets"], len(actions)) and _are_offsets(rows["offsets"], len(weights)),
        len(choices) == len(actions) and len(rows["columns"]) == len(weights),
        len(rewards) == len(weights if data.get("per_transition") else actions),
        all(_is_index(a, 0, 10**7 - 1) for a in actions) and all(r.denominator for r in rewards),
        all(a < b for first, last in states for a, b in pairwise(actions[first:last])),
        all(_is_index(t, 0, size - 1) for t in rows["columns"]),
        min(weights) > 0 and all(sum(weights[first:last]) == 1 for first, last in choices),
        isinstance(sink, bool) and isinstance(data.get("per_transition", False), bool),
        not sink or (whole(rows["columns"][choices[states[-1][0]][0] :]), rewards[-1]) == ([size - 1], 0),
        _is_index(data.get("start", 0), 0, size - 1 - sink),
        all(len(data[name]) >= count for name, count in names.items() if data.get(name)),
        all(isinstance(x, str) for name in names for x in data.get(name) or ()),
    ]
    return all(conditions)


def _is_model(question):
    if not _is_sparse_model(question["model"]):
        return False
    model = variance.episodic(variance.asked(question))
    last, conditions = len(model.actions) - 1, [_is_index(question["horizon"], 0), 0 <= model.discount <= 1]
    if question["kind"] == "zero-variance":
        conditions.append(question["mean"] is None or number(question["mean"]).denominator)
        conditions.append(question["policies"] in variance.SEES and isinstance(question["randomized"], bool))
        return all(conditions)
    for costs, budget in question["constraints"]:
        conditions += [_are_lists(costs, *costs), number(budget).denominator]
        for s, a, cost in costs:
            in_range = _is_index(s, 0, last) and _is_index(a, 0, len(model.actions[whole(s)]) - 1)
            conditions.append(in_range and number(cost).denominator)
    return all(conditions) and _are_lists(question["constraints"], *question["constraints"])


def _is_valid(question):
    """Whether a question is well formed, by docs/reductions.md. An infinity has no denominator."""
    try:
        if not _is_boolean(question):
            return _is_model(question)
        variables = whole(question["variables"])
        if question["kind"] == "cnf":
            fits = _is_formula(variables, question["formula"], question["width"])
        else:
            fits = _is_system(variables, question["constraints"])
        return fits and _is_index(question["variables"], 0)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return False


def _breaks(case, duty, bound):
    source, target = case["source"], case["target"]
    if duty == "valid_target":
        return not _is_valid(target)
    if duty == "size_bound":
        given, made = map(whole, case["sizes"]) if "sizes" in case else (_size(source), _size(target))
        return made > bound[0] * given ** bound[1]
    if duty in ("yes_stays_yes", "no_stays_no"):
        return _answer(target) != _answer(source) == (duty == "yes_stays_yes")
    name, (start, end) = duty.removesuffix("_witness"), (source, target)[:: 1 if "forward" in duty else -1]
    pairs = [pair for pair in case.get(name, ()) if pair[1] is not None] if _answer(source) else []
    return any(_test(start)(set(given)) and not _test(end)(set(image)) for given, image in pairs)


def _confirm_duties(cases, reasons, problem, conclusion):
    bound = whole(problem["size_bound"])
    if conclusion.verdict == "refuted":
        duty = conclusion.facts["broken_duty"]
        usable = (c for c in cases if c["target"] and (duty == "valid_target" or _is_valid(c["target"])))
        confirm(any(_breaks(case, duty, bound) for case in usable), f"no case breaks {duty}")
    if conclusion.verdict != "certified":
        return
    for case, reason in zip(cases, reasons, strict=True):
        target = case["target"]
        confirm(_is_valid(target), "the target is malformed")
        for duty in ("yes_stays_yes", "no_stays_no", "forward_witness", "backward_witness", "size_bound"):
            confirm(not _breaks(case, duty, bound), duty)
        if reason.get("complete") is not None and "backward" in case and _is_boolean(target):
            listed = {frozenset(given) for given, _ in case["backward"]}
            confirm(_witnesses(target) <= listed, "the target has another witness")


def decision(problem, evidence, conclusion):
    question, facts = problem["question"], conclusion.facts
    [answer] = [facts[name] for name in _ANSWERS if name in facts]
    confirm(_test(question)(set(evidence["witness"])) if answer else not _answer(question), "the answer")
    confirm_verdict(conclusion, True)


def family(problem, evidence, conclusion):
    cases, shrunk, facts = problem["cases"], problem.get("counterexample"), conclusion.facts
    _confirm_duties(cases if shrunk is None else [shrunk], evidence["cases"], problem, conclusion)
    if problem.get("single"):
        [case], answers = cases, [x for name, x in facts.items() if name.endswith(_ANSWERS)]
        confirm(not answers or answers == [_answer(case[x]) for x in ("source", "target")], "the answers")
    elif conclusion.verdict == "certified":
        answers = [_answer(case["source"]) for case in cases]
        confirm((facts["yes"], facts["no"]) == (answers.count(True), answers.count(False)), "the counts")
        confirm(facts["yes"] and facts["no"], "a sample has one answer only")


def _formula(rng):
    return Formula(2, helpers.random_clauses(rng, 2, rng.randint(1, 3)))


def _graph(rng):
    return Graph(range(4), rng.sample(list(combinations(range(4), 2)), rng.randint(1, 5)), rng.randint(1, 3))


def _subset_sum(rng):
    return SubsetSum(rng.choices(range(1, 6), k=3), rng.randint(1, 7))


# Each reduction has a source of instances, and one whose answer is no.
_REDUCTIONS = [
    *((name, _formula, helpers.CONTRADICTION) for name in ("sat-to-zero-variance", "sat-to-constrained-mdp")),
    *((name, _formula, helpers.CONTRADICTION) for name in ("sat-to-3sat", "3sat-to-independent-set")),
    *((f"exercise-{n}", _formula, helpers.CONTRADICTION) for n in (2, 7)),
    *(
        (name, _graph, Graph([0, 1], [(0, 1)], 2))
        for name in ("independent-set-to-vertex-cover", "exercise-3")
    ),
    *((name, _subset_sum, SubsetSum([2], 1)) for name in ("subset-sum-to-partition", "exercise-5")),
]


def reduced_one(rng):
    name, draw, no = rng.choice(_REDUCTIONS)
    return find_reduction(name).check_one(draw(rng) if rng.random() < 0.75 else no, witnesses=8)


def reduced_many(rng):
    name, draw, no = rng.choice(_REDUCTIONS)
    return find_reduction(name).check([draw(rng), no, draw(rng)], witnesses=4, workers=1)


KINDS = {
    "reduction.decision": (lambda rng: decide(rng.choice(QUESTIONS)(rng)[0]), decision),
    "reduction.family": (lambda rng: rng.choice([reduced_one, reduced_many])(rng), family),
}
