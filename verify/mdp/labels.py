"""Sets of states: lists, masks, and labels combined with &, | and !."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from verify.kernel.arrays import indices
from verify.kernel.errors import InputError, LimitError
from verify.kernel.mdp.model import Model
from verify.kernel.rows import Mask
from verify.mdp.headings import unframed
from verify.mdp.names import Locator, as_name
from verify.mdp.tables import refuse_masked

MAX_NESTING = 100
_TOKEN = re.compile(r'"[^"]*"|&&?|\|\|?|[!()]|[^\s&|!()"]+|"')


def states_of(model: Model, states: Any, what: str) -> Mask:
    """A mask, or states by name or number."""
    mask = np.zeros(model.size, dtype=bool)
    refuse_masked(states, what)
    if hasattr(states, "iloc"):
        is_mask = np.asarray(states).dtype == bool
        states = unframed(states, model.state_names[: model.shown], (), what) if is_mask else list(states)
    if isinstance(states, np.ndarray):
        states = np.atleast_1d(states)
        if states.ndim > 1:
            raise InputError(f"{what} must be a list of states or a mask, but has the shape {states.shape}")
    elif isinstance(states, tuple | bool) and as_name(states) in model.state_names:
        states = [as_name(states)]
    else:
        states = list(states) if isinstance(states, list | tuple | set | frozenset | range) else [states]
    if len(states) and all(
        isinstance(x, bool | np.bool_) for x in states[: 1 if hasattr(states, "dtype") else None]
    ):
        if np.shape(states) != (model.shown,):
            raise InputError(f"{what} must be true or false for each of the {model.shown} states")
        mask[: model.shown] = states
    elif len(states) == model.shown and all(x in (0, 1) for x in states) and len(set(states)) < len(states):
        raise InputError(
            f"{what} may be a mask or a list of states; use true and false, or list each state once"
        )
    elif isinstance(states, np.ndarray) and states.dtype.kind in "iu" and not model.state_names:
        mask[indices(states, what, model.shown)] = True
    else:
        locate = Locator(states, model.state_names, model.shown, what)
        mask[[locate(state, f"a state in {what}") for state in states]] = True
    return mask


def goal_of(model: Model, goal: Any, labels: Any, what: str) -> Mask:
    """The same, or text that combines labels and states."""
    if not isinstance(labels, Mapping | None):
        raise InputError("labels must map each label to its states")
    if not isinstance(goal, str):
        return states_of(model, goal, what)
    parser = _Parser(model, labels or {}, what)
    return parser.label(goal) if goal in (labels or ()) or goal in model.state_names else parser.parse(goal)


class _Parser:
    def __init__(self, model: Model, labels: Mapping[str, Any], what: str) -> None:
        self.model, self.labels, self.what = model, labels, what
        self.tokens: list[str] = []

    def parse(self, source: str) -> Mask:
        self.tokens = ["", *reversed(_TOKEN.findall(source))]
        mask = self._either(0)
        if self.tokens[-1]:
            raise InputError(f"{self.what}: expected & or | before {self.tokens[-1][:40]!r}")
        mask[self.model.shown :] = False
        return mask

    def _skip(self, *marks: str) -> bool:
        return self.tokens[-1] in marks and bool(self.tokens.pop())

    def _either(self, level: int) -> Mask:
        mask = self._both(level)
        while self._skip("|", "||"):
            mask = mask | self._both(level)
        return mask

    def _both(self, level: int) -> Mask:
        mask = self._single(level)
        while self._skip("&", "&&"):
            mask = mask & self._single(level)
        return mask

    def _single(self, level: int) -> Mask:
        if level > MAX_NESTING:
            raise LimitError(f"{self.what} is nested past the limit of {MAX_NESTING}")
        if self._skip("!"):
            return ~self._single(level + 1)
        if self._skip("("):
            mask = self._either(level + 1)
            if not self._skip(")"):
                raise InputError(f"{self.what}: a parenthesis is not closed")
            return mask
        token = self.tokens.pop()
        if not token or token[0] in "&|)" or token == '"':
            raise InputError(f"{self.what}: expected a label, not {repr(token) if token else 'the end'}")
        return self.label(token.strip('"'))

    def label(self, name: str) -> Mask:
        if name in self.labels:
            return states_of(self.model, self.labels[name], f"the label {name!r}")
        names = self.model.state_names
        if name in names or (name.isdecimal() and not any(map(str.isdecimal, names))):
            return states_of(self.model, [name], self.what)
        if name in ("true", "false"):
            return np.full(self.model.size, name == "true")
        known = ", ".join(sorted(map(str, self.labels))[:30]) or "none"
        raise InputError(f"{self.what}: there is no label or state {name[:40]!r}; the labels are {known}")
