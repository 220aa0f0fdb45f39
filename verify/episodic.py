"""An MDP that is written down by its outcomes. This only spells the kernel's `Model` another way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

import numpy as np

from verify.kernel.arrays import Numbers, listed
from verify.kernel.certificate import Fields, to_json
from verify.kernel.errors import InputError, LimitError
from verify.kernel.mdp.model import MAX_ACTIONS, Model
from verify.kernel.numbers import brief, exact, integer, nearest_float
from verify.kernel.variance.episodes import Episodes
from verify.kernel.variance.stages import MAX_TRANSITIONS

Names = tuple[str, ...]
Choice = tuple[int, int, Any]  # a state, an action, and its outcomes as they were given


@dataclass(frozen=True, init=False)
class Episodic(Episodes):
    """`actions[state][action]` lists outcomes. The return is the sum over t < horizon of discount^t * reward.

    The model is an immutable copy of its input. An action's probabilities sum to exactly 1; its outcomes
    keep their order, except that impossible ones are dropped and repeated ones are merged. An action that is
    given as None is not available, and has no outcomes. States are positions, and `start` may be a name.

    >>> Episodic([[[("1/2", 0, 0), ("1/2", 0, 1)]]], horizon=3).horizon  # (probability, successor, reward)
    3
    """

    state_names: Names | None
    action_names: tuple[Names, ...] | None

    def __init__(
        self,
        actions: Sequence[Sequence[Sequence[Sequence[Any]] | None]],
        horizon: int | str,
        start: int | str = 0,
        discount: Fraction | float | str = 1,
        state_names: Sequence[str] | None = None,
        action_names: Sequence[Sequence[str]] | None = None,
    ) -> None:
        if not (size := len(listed(actions, "the states"))):
            raise InputError("the states must be a nonempty list")
        choices = _choices(actions)
        states = None if state_names is None else _names(state_names, "state_names", size)
        if states and isinstance(start, str) and states.count(start) == 1:
            start = states.index(start)
        fields = {"start": start, **_rows(choices, size)}
        names = None
        if action_names is not None:
            rows = zip(listed(action_names, "action_names", size), actions, strict=True)
            names = tuple(_names(row, "a row of action_names", len(offered)) for row, offered in rows)
            fields |= _named_choices(names, choices)
        if (
            "action_names" not in fields
            and (width := max(map(len, actions))) > max(a for _, a, _ in choices) + 1
        ):
            fields["action_names"] = tuple(
                map(str, range(width))
            )  # so that answers may have a column for each
        model = Model({**fields, "state_names": states and _told_apart(states)})
        if model.transitions.integers[2]:
            _refuse_sums(choices)
        super().__init__({"model": model, "horizon": horizon, "discount": discount})
        vars(self).update(state_names=states, action_names=names)
        self._widen(list(map(len, actions)))

    @classmethod
    def over(cls, problem: Fields) -> Self:
        """The `model`, `horizon` and `discount` of a problem, with the model's own names."""
        self = cls.__new__(cls)
        Episodes.__init__(self, problem)
        vars(self).update(state_names=self.model.state_names or None, action_names=self._action_names())
        return self

    @classmethod
    def of_tables(cls, model: Model, horizon: Any, discount: Any) -> Self:
        """As in arrays, each state has a place for every action, unless actions are named state by state."""
        if len(model.transitions.columns) > MAX_TRANSITIONS:
            raise LimitError(f"the model is past the limit of {MAX_TRANSITIONS:,} transitions")
        self = cls.over({"model": model, "horizon": horizon, "discount": discount})
        if not model.choice_names:
            if model.size * model.action_count > MAX_ACTIONS:
                raise LimitError(f"states times actions is past the limit of {MAX_ACTIONS:,}")
            self._widen([model.action_count] * model.shown + [1] * model.sink)
            vars(self).update(action_names=self._action_names())
        return self

    @classmethod
    def read(cls, data: Any) -> "Episodic":
        """One of these, its JSON form, or a `verify.MDP` with a horizon."""
        data = getattr(data, "episodic", data)
        if isinstance(data, Episodic):
            return data
        fields = set(data) if isinstance(data, Mapping) else set()
        if not {"actions", "horizon"} <= fields <= set(cls.__dataclass_fields__):
            raise InputError("a model has actions and a horizon, and may have a start, a discount and names")
        return cls(**data)

    def to_json(self) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        fields["actions"] = [[outcomes or None for outcomes in offered] for offered in self.actions]
        return to_json({name: value for name, value in fields.items() if value is not None})

    def state_name(self, state: int) -> str:
        return str(state) if self.state_names is None else self.state_names[state]

    def action_name(self, state: int, action: int) -> str:
        return str(action) if self.action_names is None else self.action_names[state][action]

    def _widen(self, widths: list[int]) -> None:
        """The kernel's table ends with a state's last available action."""
        rows = zip(self.actions, widths, strict=True)
        vars(self).update(actions=tuple(offered + ((),) * (width - len(offered)) for offered, width in rows))

    def _action_names(self) -> tuple[Names, ...] | None:
        model, names = self.model, iter(self.model.choice_names)
        if model.choice_names:
            return tuple(tuple(next(names) if x else "" for x in offered) for offered in self.actions)
        return tuple(model.action_names[: len(row)] for row in self.actions) if model.action_names else None


def spelled_name(name: object) -> str:
    """Like `str`, which would spell out the type of a numpy number in a tuple."""
    if type(name) is tuple:
        name = tuple(part.item() if isinstance(part, np.generic) else part for part in name)
    return str(name)


def _names(names: Any, place: str, length: int) -> Names:
    return tuple(map(spelled_name, listed(names, place, length)))


def _told_apart(names: Names) -> Names:
    """A `Model` finds a state by its name, so where names repeat each gains its state's number."""
    return names if len(set(names)) == len(names) else tuple(f"{x} ({n})" for n, x in enumerate(names))


def _named_choices(names: tuple[Names, ...], choices: list[Choice]) -> Fields:
    """One list of names, if each number means the same action in every state."""
    longest = max(names, key=len)
    if len(set(longest)) == len(longest) and all(row == longest[: len(row)] for row in names):
        return {"action_names": longest}
    return {"choice_names": [names[state][action] for state, action, _ in choices]}


def _choices(actions: Any) -> list[Choice]:
    choices = []
    for state, offered in enumerate(actions):
        own = enumerate(listed(offered, f"the actions of state {state}"))
        if not (available := [(state, action, outcomes) for action, outcomes in own if outcomes is not None]):
            raise InputError(f"the actions of state {state} must include one that is available")
        choices += available
    return choices


class _Distinct:
    """Exact numbers, of which each object is read once. A gadget repeats a few, and reading is slow."""

    def __init__(self, name: str) -> None:
        self.name, self.numbers = name, list[Fraction]()
        self._seen: dict[int, tuple[int, object]] = {}  # It keeps each object, whose id so stays its own.

    def position(self, value: object) -> int:
        if (seen := self._seen.get(id(value))) is None:
            self.numbers.append(exact(value, self.name))
            seen = self._seen[id(value)] = len(self._seen), value
        return seen[0]

    def at(self, positions: Sequence[int]) -> Numbers:
        floats = np.array(list(map(nearest_float, self.numbers)))
        return Numbers(floats, np.array(self.numbers, dtype=object)).take(np.array(positions))


def _rows(choices: list[Choice], size: int) -> Fields:
    """The sparse rows of a `Model`."""
    offsets, entries = [0], list[tuple[int, int, int]]()
    chances, rewards = _Distinct("a probability"), _Distinct("a reward")
    for state, action, outcomes in choices:
        try:
            entries += _possible(outcomes, size, chances, rewards)
        except InputError as error:
            raise type(error)(f"state {state}, action {action}: {error}") from None
        offsets.append(len(entries))
    states, numbers, _ = zip(*choices, strict=True)
    weights, columns, paid = zip(*entries, strict=True)
    rows = {"offsets": np.array(offsets), "columns": np.array(columns), "weights": chances.at(weights)}
    return {
        "offsets": np.searchsorted(states, np.arange(size + 1)),
        "actions": np.array(numbers),
        "transitions": rows,
        "rewards": rewards.at(paid),
        "per_transition": True,
    }


def _possible(outcomes: Any, size: int, chances: _Distinct, rewards: _Distinct) -> list[tuple[int, int, int]]:
    possible = []
    for outcome in listed(outcomes, "the outcomes"):
        chance, successor, reward = listed(outcome, "(probability, successor, reward)", 3)
        entry = (
            chances.position(chance),
            integer(successor, "a successor", 0, size - 1),
            rewards.position(reward),
        )
        if (p := chances.numbers[entry[0]]).numerator > 0:
            possible.append(entry)
        elif p:
            raise InputError(f"the probability {brief(p)} is negative")
    if not possible:
        raise InputError("the probabilities sum to 0, not 1")
    return possible


def _refuse_sums(choices: list[Choice]) -> None:
    """A `Model` would rescale the row."""
    for state, action, outcomes in choices:
        if (total := sum(exact(p) for p, _, _ in outcomes)) != 1:
            advice = '; give exact numbers, such as "1/3" in quotes' * (0.999999 < total < 1.000001)
            raise InputError(
                f"state {state}, action {action}: the probabilities sum to {brief(total)}, not 1{advice}"
            )
