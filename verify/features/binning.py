"""Whether binning the states of a model keeps the Markov property."""

from collections.abc import Callable, Hashable, Set
from typing import Any

import numpy as np

from verify.algebra.histories import spanning
from verify.episodic import Episodic
from verify.features.binned import ending_at_goal, paired_by_name
from verify.features.inputs import PolicyLike, States, StatesLike, at_each
from verify.features.maps import FeatureMap, SparseMap
from verify.features.models import read_policy, read_rows, read_start
from verify.features.results import BinningResult
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError
from verify.kernel.features.binning import END
from verify.kernel.mdp.model import Model
from verify.kernel.numbers import brief, exact
from verify.kernel.verdicts import Verdict
from verify.mdp import MDP
from verify.mdp.precision import unit_of
from verify.results import Result, checked, unknown
from verify.types import Number

_PAIRING = 'Say whether actions pair by "name" or by "position", with the MDP\'s actions_by.'


def check_binning(
    mdp: MDP | Episodic,
    bins: States | FeatureMap | Callable[[Any], object],
    policy: PolicyLike | None = None,
    *,
    states: States | None = None,
    start: StatesLike | None = None,
    rtol: Number | None = None,
) -> BinningResult:
    """`certified` if the next bin and the expected reward depend on the current bin alone, or else `refuted`.

    `bins` labels each state, or is a grid or function that is called on `states`. With a `policy`, only its
    own moves count. The witness is two `.states` of one bin that differ by more than `rtol`. With a `start`,
    only what can happen from there counts, and the witness is two `.histories` of bins and actions.

    >>> cycle = verify.MDP([[0, 1, 0], [0, 0, 1], [1, 0, 0]], [0, 0, 0], 0.9)
    >>> check_binning(cycle, ["A", "A", "B"]).verdict.value
    'refuted'
    """
    mdp = MDP(mdp) if isinstance(mdp, Episodic) else mdp
    if not isinstance(mdp, MDP):
        raise InputError(f"the model must be a verify.MDP, not {type(mdp).__name__}")
    model = ending_at_goal(mdp.question) if mdp.has_goal else mdp.model
    bins, names = _numbered(_labels(model, *read_rows(model, bins, states, "bins")))
    paired = paired_by_name(model, bins) if policy is None and mdp.actions_by != "position" else model
    problem: dict[str, Any] = {
        "model": paired,
        "bins": bins,
        "policy": None if policy is None else [read_policy(model, policy, mdp.actions_by)],
        "start": None if start is None else read_start(model, start),
    }
    # Numbers that came as float32 are only that precise.
    numbers = [model.rewards, *(rows.weights for rows in (model.transitions, *(problem["policy"] or ())))]
    problem["rtol"] = max(x.rounding for x in numbers) if rtol is None else exact(rtol, "rtol")
    is_open = paired is not model and mdp.actions_by is None
    try:
        result = _decided(problem)
    except InputError as error:
        raise type(error)(f"{error}. {_PAIRING}") if is_open else error from None
    explanation = _witness(paired, bins, result.facts, names)
    in_doubt = is_open and result.facts.get("quantity") == "available"
    if in_doubt and _decided(problem | {"model": model}).verdict is Verdict.CERTIFIED:
        result = unknown(result.statement, f"It fails only by the names of actions. {_PAIRING}")
    elif rtol is None and _is_residue(model, result.facts, max(unit_of(None, x) for x in numbers)):
        advice = "Round the model's numbers if they are, or give rtol if so small a difference counts."
        result = unknown(result.statement, f"The two may be equal but for the rounding of floats. {advice}")
    notes = [f"The bins are numbered in the order {', '.join(list(names.values())[:20])}."] if names else []
    notes += ["An episode ends in a state of the goal."] * mdp.has_goal
    return BinningResult.read(result.annotated(notes=notes, explanation=explanation))


def _decided(problem: Fields) -> Result:
    return checked("features.binning", problem, spanning(problem), question="The binned model is Markov")


def _is_residue(model: Model, facts: Fields, unit: float) -> bool:
    """Whether the witness is what floats leave of a 0, such as 1 - 0.7 - 0.3, which no rtol can excuse."""
    if facts.get("quantity") not in ("reward", "probability"):
        return False
    scale = float(np.clip(abs(model.rewards.floats).max(), 1, 1e6)) if facts["quantity"] == "reward" else 1
    return bool(max(map(abs, facts["values"])) <= 4 * unit * scale)


def _labels(model: Model, bins: Any, states: Any) -> list[Any]:
    if isinstance(bins, SparseMap):
        bins = bins.active(states)
    elif callable(bins):
        bins = at_each(bins, states)
    if isinstance(bins, Set) or not np.iterable(bins) or len(bins := list(bins)) != model.shown:
        raise InputError(f"bins needs a label for each of the {model.shown} states")
    rows = [np.ravel(label).tolist() for label in bins]
    for state, row in enumerate(rows):
        if not row or any(part != part or part is None or not isinstance(part, Hashable) for part in row):
            raise InputError(
                f"the bin of state {model.state_name(state)} is missing, or is no number or text"
            )
    return [row[0] if len(row) == 1 else tuple(row) for row in rows]


def _numbered(labels: list[Any]) -> tuple[list[int], dict[int, str]]:
    """Bin numbers and, unless the labels were such numbers already, the label of each."""
    if all(type(label) is int and 0 <= label < 10**15 for label in labels):
        return labels, {}
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return [numbers[label] for label in labels], {number: repr(label) for label, number in numbers.items()}


def _witness(model: Model, bins: list[int], facts: Fields, names: dict[int, str]) -> list[str]:
    if "values" not in facts:
        return []

    def bin_name(number: int) -> str:
        return "the end" if number == END else f"bin {names.get(number, number)}"

    def action_name(action: int, seen: int = facts["bin"]) -> str:
        if model.choice_names:
            in_bin = np.append(np.equal(bins, seen), False)[model.owner]
            return f"action {model.choice_names[np.argmax(in_bin & (model.actions == action))]!r}"
        return f"action {model.action_names[action]!r}" if model.action_names else f"action {action}"

    def step_name(history: list[int], k: int) -> str:
        is_action = k % 2 and facts["action"] is not None
        return action_name(history[k], history[k - 1]) if is_action else bin_name(history[k])

    if "states" in facts:
        sides = [f"in state {model.state_name(state)}" for state in facts["states"]]
    else:
        sides = [f"after {', '.join(step_name(h, k) for k in range(len(h)))}" for h in facts["histories"]]
    under = "" if facts["action"] is None else f" under {action_name(facts['action'])}"
    if facts["quantity"] == "available":
        finding = f"{action_name(facts['action'])} is available {sides[1]}, but not {sides[0]}"
    else:
        what = (
            "expected reward"
            if facts["next_bin"] is None
            else f"chance of moving to {bin_name(facts['next_bin'])}"
        )
        values = [f"{brief(value, 18)} {side}" for value, side in zip(facts["values"], sides, strict=True)]
        finding = f"the {what}{under} is {values[0]}, but {values[1]}"
    return [f"In {bin_name(facts['bin'])}, {finding}."]
