"""From policies as users have them (functions, arrays and files) to the kernel's tables."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cache
from itertools import chain, cycle, islice
from numbers import Real
from typing import Any

from verify.episodic import Episodic
from verify.files import at_file
from verify.files.headings import is_headed
from verify.files.layout import Layout
from verify.files.text import FileName
from verify.kernel.arrays import Numbers
from verify.kernel.errors import InputError
from verify.kernel.numbers import brief
from verify.kernel.variance.budget import Budget
from verify.kernel.variance.policy import Choice, Policy
from verify.mdp.answers import read_policies, readings
from verify.mdp.files import read_answer
from verify.mdp.headings import has_states_down, unframed
from verify.mdp.lookalikes import Lookalikes
from verify.mdp.names import ACTION_ADVICE, By, Locator, as_name, is_numeral, positions
from verify.mdp.nested import is_ragged, mappings_by_stage, with_text_for_tuples
from verify.mdp.own_names import in_own_order
from verify.mdp.tables import depth, is_sparse

MAX_STEPS = 1_000_000

# So many further calls catch a function that explores one time in a hundred.
_REPEATS = 1_000


def read_policy(path: FileName, model: Episodic, layout: Layout) -> Any:
    """An array, a policy's JSON form, or the `--json` output that holds one."""
    with at_file(path):
        policy = read_answer(path, model.model, "policy", model.horizon, layout)
        if policy is None or (isinstance(policy, dict) and "verdict" in policy):
            raise InputError("this result holds no single policy")
        return Policy.read(policy) if isinstance(policy, dict) else policy


class PolicyReader:
    """`rescaled` counts the action laws that missed 1 by rounding alone."""

    def __init__(self, model: Episodic, by: By) -> None:
        self.model, self.rescaled = model, 0
        self._by, self._by_position = by, False
        self._numbers: dict[tuple[str, ...], set[Any]] = {}  # those that stood for actions, by their names
        self._readings: list[str] = []
        self._lookalikes = cache(lambda names, count: Lookalikes(names, count, by))

    def notes(self) -> list[str]:
        rescaled = f"{self.rescaled:,} rule(s) of the policy were rescaled to sum to exactly 1."
        numbers = "To the policy, states and actions are positions counted from 0, and not their names."
        return [rescaled] * bool(self.rescaled) + [numbers] * self._by_position + self._readings

    def read(self, policy: Any, sees: str) -> Policy:
        table = self._read(policy, sees)
        for names, numbers in self._numbers.items():
            # This refuses numbers that may as well be names.
            Locator(numbers, names, len(names), "the policy", self._by, advice=ACTION_ADVICE)
        return table

    def _read(self, policy: Any, sees: str) -> Policy:
        if isinstance(policy, Policy) or (isinstance(policy, Mapping) and "sees" in policy):
            table = Policy.read(policy)
            for key, choice in table.rules.items():
                self._require_available(choice, key[1], f"the policy at time {key[0]} in state {key[1]}")
            return table
        Policy(sees, {})
        if sees == "markov" and self._is_nested(policy):
            return self._tabulate(self._as_mdp_reads(policy), sees)
        if isinstance(policy, Mapping):
            if sees == "history" or not all(isinstance(key, tuple) for key in policy):
                raise InputError(
                    'a dict of rules has the keys (time, state) with sees="markov", '
                    'or (time, state, total) with sees="reward-aware"'
                )
            return self._read(Policy(sees, self._by_positions(policy)), sees)
        if callable(policy):
            self._by_position = bool(
                self.model.state_names or (sees == "history" and self.model.action_names)
            )
            return self._ask(policy, sees)
        if sees != "markov":
            raise InputError(f'an array goes with sees="markov"; give a {sees} policy as a function')
        return self._of_array(policy, sees)

    def _of_array(self, policy: Any, sees: str) -> Policy:
        states = self.model.model.state_names[: self.model.model.shown]
        policy = with_text_for_tuples(self.model.model, policy)
        table = in_own_order(
            self.model.model, policy.toarray() if is_sparse(policy) else policy, "the policy"
        )
        array = unframed(table, states, self.model.model.action_names, "the policy")
        if depth(array) > 1:
            names, count = tuple(chain(*self.model.action_names or ())), max(map(len, self.model.actions))
            stages = (self.model.horizon, self.model.model.shown)
            named = self._lookalikes(names, count).spelled(array, policy, [stages])
            if named is not array and named.shape == stages and not has_states_down(policy, states):
                return self._tabulate(lambda time, state: named[time, state], sees)
            array = named
        lookup = self._lookup(array, has_states_down(policy, states))
        self._readings = list(readings(self.model.model, self.model.horizon, None, policy))
        return self._tabulate(lookup, sees)

    def _is_nested(self, policy: Any) -> bool:
        """Whether it has mappings from states, which may be named by tuples, or rows of unequal length."""
        model = self.model.model
        if isinstance(policy, Mapping):
            names = set(model.state_names)
            return bool(policy) and all(not isinstance(key, tuple) or as_name(key) in names for key in policy)
        return is_ragged(policy) or any(
            mappings_by_stage(policy, n) for n in (model.shown, self.model.horizon)
        )

    def _as_mdp_reads(self, policy: Any) -> Callable[[int, int], Any]:
        model = self.model.model
        stages = read_policies(model, policy, self.model.horizon, False, self._by)

        def law(time: int, state: int) -> list[Fraction]:
            rows, chances = stages[time % len(stages)], [Fraction(0)] * len(self.model.actions[state])
            weights, totals, _ = rows.integers
            for entry in range(rows.offsets[state], rows.offsets[state + 1]):
                chances[model.actions[rows.columns[entry]]] = Fraction(weights[entry], totals[state])
            return chances

        self.rescaled += sum(rows.integers[2] for rows in stages)
        return law

    def _by_positions(self, rules: Mapping[tuple[Any, ...], Any]) -> Mapping[tuple[Any, ...], Any]:
        """Rules whose states and actions may be given by name."""
        model, what = self.model.model, "a state in the policy"
        if not (model.state_names or self.model.action_names) or min(map(len, rules), default=0) < 2:
            return rules
        locate = Locator((key[1] for key in rules), model.state_names, model.size, "the policy")
        keys = positions(rules, lambda key: (key[0], locate(key[1], what), *key[2:]), "the policy")
        return {
            key: self._action(x, key[1], "the policy") if self._is_action(x, key[1]) else x
            for key, x in zip(keys, rules.values(), strict=True)
        }

    def _ask(self, function: Callable[..., Any], sees: str) -> Policy:
        """A function that samples its action must not have one draw certified as the policy."""
        asked: list[tuple[Any, ...]] = []

        def again(seen: tuple[Any, ...], time: int, state: int, first: Any) -> None:
            if _frozen(function(*seen)) != first:
                raise InputError(
                    f"the policy gives different answers at time {time} in state {state}; "
                    "it must keep no state, and return probabilities where it would draw an action"
                )

        def decide(*seen: Any) -> Any:
            time, state = (len(seen[0]) // 3, seen[0][-1]) if sees == "history" else seen[:2]
            answer = function(*seen)
            if len(asked) < _REPEATS:
                asked.append((seen, time, state, _frozen(answer)))
            again(seen, time, state, _frozen(answer))
            if self._is_action(answer, state) or is_headed(answer):
                return answer
            return self._lookalikes(self._names(state), len(self.model.actions[state])).spelled(answer)

        table = self._tabulate(decide, sees)
        for question in islice(cycle(reversed(asked)), _REPEATS):
            again(*question)
        return table

    def _names(self, state: int) -> tuple[str, ...]:
        return self.model.action_names[state] if self.model.action_names else ()

    def _lookup(self, array: Any, states_down: bool = False) -> Callable[[int, int], Any]:
        """[state], [time][state], [state][action] or [time][state][action]."""
        horizon, size, count = self.model.horizon, self.model.model.shown, max(map(len, self.model.actions))
        dimensions = depth(array)
        if dimensions == 1 and len(array) == size:
            return lambda time, state: array[state]
        widths = {len(row) if depth(row) else None for row in array} if dimensions > 1 else set()
        shape = (len(array), *widths) if dimensions else ()
        if dimensions == 2:
            laws = shape == (size, count) and (shape != (horizon, size) or self._holds_laws(array))
            if laws:
                return lambda time, state: array[state]
            if shape in ((1, size), (size, 1)):
                return self._lookup([entry for row in array for entry in row])
        if dimensions in (2, 3) and shape == (horizon, size) and not states_down:
            return lambda time, state: array[time][state]
        raise InputError(
            f"the policy must give an action for each of the {size} states, or a probability for each action "
            f"there, either once or for each of the {horizon} times"
        )

    def _holds_laws(self, array: Any) -> bool:
        """With as many times as states and actions, only the entries can tell the two layouts apart."""
        try:
            entries = Numbers.read(array, "the policy", 2).floats
        except InputError:
            return False
        whole = not (entries % 1).any()
        if whole and entries.size > 1 and (entries.sum(axis=1) == 1).all():
            raise InputError(
                "the policy could be actions by [time][state] or probabilities by [state][action]; "
                "give one action for each state, or probabilities by [time][state][action]"
            )
        return not whole or bool(entries.size == entries.sum() == 1)

    def _tabulate(self, decide: Callable[..., Any], sees: str) -> Policy:
        """Ask for a decision at each place that the policy reaches and that offers a choice."""
        model, budget = self.model, Budget("listing what the policy does", MAX_STEPS)
        rules, updates = {}, {}
        first: Any = {"markov": None, "reward-aware": Fraction(0), "history": (model.start,)}[sees]
        layer = {(model.start, first): 0}
        for time in range(model.horizon):
            weight = model.discount**time
            following: dict[tuple[int, Any], int] = {}
            for (state, seen), number in layer.items():
                key = (time, state, *{"markov": (), "reward-aware": (seen,), "history": (number,)}[sees])
                choice: Choice = 0
                if len(model.actions[state]) > 1:
                    answer = decide(seen) if sees == "history" else decide(*key)
                    choice = rules[key] = self._choice(answer, time, state)
                for action in _support(choice) if time + 1 < model.horizon else ():
                    outcomes = model.actions[state][action]
                    budget.spend(len(outcomes) * (1 + time // 8 if sees == "history" else 1))
                    nodes: list[tuple[int, Any]]
                    if sees == "history":
                        nodes = [(s, (*seen, action, r, s)) for _, s, r in outcomes]
                    else:
                        nodes = [(s, None if seen is None else seen + weight * r) for _, s, r in outcomes]
                    numbers = [following.setdefault(node, len(following)) for node in nodes]
                    if sees == "history":
                        updates[*key, action] = numbers
            layer = following
        return Policy(sees, rules, updates)

    def _choice(self, answer: Any, time: int, state: int) -> Choice:
        place, count = f"the policy at time {time} in state {state}", len(self.model.actions[state])
        choice: Choice
        if self._is_action(answer, state):
            choice = self._action(answer, state, place)
        else:
            chances = Numbers.read(unframed(answer, self._names(state), (), place), place, 1)
            law = chances.fractions()
            if len(law) != count or min(law) < 0:
                raise InputError(f"{place} needs a nonnegative probability for each of {count} actions")
            if abs((total := sum(law)) - 1) > chances.rounding:
                raise InputError(f"{place} has probabilities that sum to {brief(total)}, not 1")
            self.rescaled += total != 1
            choice = tuple(p / total for p in law)
        self._require_available(choice, state, place)
        return choice

    def _is_action(self, answer: Any, state: int) -> bool:
        """As against a probability for each. A tuple may be an action's name."""
        return depth(answer) == 0 or (isinstance(answer, tuple) and as_name(answer) in self._names(state))

    def _action(self, answer: Any, state: int, place: str) -> int:
        """A number is a position unless the user says otherwise. `read` sees whether that was in doubt."""
        names = self._names(state)
        if names and is_numeral(answer):
            self._numbers.setdefault(names, set()).add(answer)
        if (
            isinstance(answer, str)
            and answer not in names
            and any(map(str.isdecimal, names))
            and answer.isdecimal()
        ):
            raise InputError(f"{place} is {answer[:40]!r}, which is not a known name")
        locate = Locator([answer], names, len(self.model.actions[state]), place, self._by or "position")
        return locate(answer, place)

    def _require_available(self, choice: Choice, state: int, place: str) -> None:
        offered = self.model.actions[state] if state < len(self.model.actions) else ()
        for action in _support(choice):
            if action < len(offered) and not offered[action]:
                raise InputError(f"{place} plays action {action}, which is not available there")


def _frozen(answer: Any) -> Any:
    """A copy to compare with, since a function may fill one array again and again."""
    if depth(answer):
        return tuple(map(repr, answer))
    return repr(answer) if isinstance(answer, Real | str) else type(answer)


def _support(choice: Choice) -> list[int]:
    return [choice] if isinstance(choice, int) else [action for action, p in enumerate(choice) if p]


def spell(model: Episodic, policy: Policy, limit: int = 12) -> list[str]:
    """The first rules, in words."""
    lines = []
    for (time, state, *seen), choice in list(policy.rules.items())[:limit]:
        kind = "total" if policy.sees == "reward-aware" else "memory"
        place = f"time {time}, state {model.state_name(state)}" + "".join(
            f", {kind} {brief(x)}" for x in seen
        )
        plays = [
            model.action_name(state, a)
            + ("" if isinstance(choice, int) else f" with probability {brief(choice[a])}")
            for a in _support(choice)
        ]
        lines.append(f"{place}: play {' or '.join(plays)}")
    if len(policy.rules) > limit:
        lines.append(f"and {len(policy.rules) - limit:,} more rules")
    return lines
