"""Default tolerances, as "Tolerances" in docs/mdp.md gives them. The kernel gets only the numbers."""

from dataclasses import dataclass, replace
from fractions import Fraction
from functools import reduce
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from verify.allowances import Tolerance
from verify.bellman.question import Question
from verify.bellman.rewards import float_rewards
from verify.kernel.arrays import Numbers
from verify.kernel.mdp.model import Model
from verify.kernel.numbers import nearest_float
from verify.kernel.rows import Floats
from verify.mdp.precision import DOUBLE, clipped, two_digits
from verify.tolerances.digits import Digits

if TYPE_CHECKING:
    from verify.mdp.play import Sizes

RTOL = 1e-6
_FLOOR = 1e-12  # of the largest value that play reaches
_UNDERFLOW = 1e-250
_RANGE = 100  # times the smallest scale, up to which the values of any state count toward another's scale
_LEAK = 16  # rounding units by which one state's value disturbs another's in a linear solve
_SINGLE_LEAK, _SINGLE_MOST = 1e-3, 4e-3  # shares of a state's own size that low precision may excuse
_DOUBT = 16  # how far past those shares rounding may still be the cause
_SMALLEST: WeakKeyDictionary[Model, float] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Limits:
    """The atol of each entry: within `passing` it is right, and past `failing` it is wrong at any scale."""

    passing: Floats
    failing: Floats


@dataclass(frozen=True)
class Request:
    """The tolerances that the user gave, and the rounding unit of the user's solver."""

    given: Tolerance
    has_rtol: bool
    has_atol: bool
    unit: float = DOUBLE
    digits: Digits | None = None  # to which the answer was printed

    @classmethod
    def read(cls, rtol: Any, atol: Any) -> "Request":
        given = Tolerance.read(RTOL if rtol is None else rtol, 0 if atol is None else atol)
        return cls(given, rtol is not None, atol is not None)

    @property
    def is_complete(self) -> bool:
        """Whether the defaults add nothing."""
        return self.has_atol and (self.has_rtol or self.unit == DOUBLE)

    def printed(self, claimed: Floats, given: Any) -> "Request":
        """With the digits of these values, unless the user has asked for more than the defaults do."""
        strict = self.has_atol or nearest_float(self.given.rtol) < RTOL
        return self if strict else replace(self, digits=Digits.of(claimed, given))

    def least_atol(self, question: Question, values: Floats) -> Fraction | float:
        """One atol that every value and q-value gets. It takes no search, and most good answers meet it.

        `values` are those that the answer implies. They matter only if it passes, and then they are right.
        """
        if self.has_atol or question.reach:
            return self.given.atol
        smallest = _smallest_reward(question.model)
        smallest = min(smallest, _smallest(question.terminal.floats)) if question.horizon else smallest
        if np.isinf(smallest):
            return 0.0
        sizes = np.where(np.isfinite(values), np.abs(values), 0)
        scale = max(sizes[question.model.start], smallest, min(sizes.max(), _RANGE * smallest))
        return float(two_digits(min(_FLOOR * scale, RTOL * min(smallest, 1))))

    def underflow_atol(self, question: Question) -> Fraction | float:
        """What floats need to compare two values of 0, as at the last stage, unless rewards are as small."""
        smallest = min(_smallest_reward(question.model), _smallest(question.terminal.floats))
        return self.given.atol if self.has_atol or smallest * _FLOOR < _UNDERFLOW else _UNDERFLOW

    def most_atol(self, question: Question, truth: Floats, claimed: Floats) -> float:
        """One atol that is past the `failing` limit of every entry, given the true values of all stages."""
        paid = 1.0 if question.reach else np.abs(question.model.rewards.floats).max()
        top = paid + np.abs(truth).max()
        most = (
            RTOL
            + nearest_float(self.given.atol)
            + _DOUBT * (RTOL if self.unit == DOUBLE else _SINGLE_MOST) * top
        )
        most += np.max(self.digits.error(claimed)) if self.digits else 0
        return float(two_digits(1.25 * most)) if most < 1e290 else np.inf  # Each limit is rounded up twice.

    def limits(self, question: Question, states: "Sizes", own: "Sizes", truth: Numbers, apart: Any) -> Limits:
        """For entries of the sizes `own`. Those marked `apart` cannot have been disturbed by other states."""
        rtol = min(nearest_float(self.given.rtol), 1e9)
        rule = _Rule(question, states, own, apart, self.unit, rtol if self.has_rtol else np.inf)
        granted = rtol * clipped(truth.floats)
        rounding = np.maximum(rule.rounding(rule.others) - granted, 0)
        if self.has_atol:
            atol = np.maximum(two_digits(rounding), nearest_float(self.given.atol))
            return Limits(atol, atol)
        passing = rule.floor() + rounding
        return Limits(two_digits(passing), two_digits(np.maximum(passing, rule.doubtful() - granted)))


class _Rule:
    """The errors that a correct solver makes in each entry. A given rtol caps each share, as `most`."""

    def __init__(
        self, question: Question, states: "Sizes", own: "Sizes", apart: Any, unit: float, most: float
    ) -> None:
        self.question, self.states, self.own, self.apart = question, states, own, apart
        self.unit, self.most = unit, most
        self.idle, self.smallest = own.reach == 0, _smallest(states.reach)
        self.own_scale = np.where(self.idle, self.smallest, own.reach)  # an idle state is never paid
        # Other states lend their scale in ways that a huge one, if never reached, hardly changes.
        self.others = min(float(states.reach.max()), _RANGE * self.smallest)
        self.start = float(states.reach[0, question.model.start])
        # A linear solve spreads rounding between states, and divides it by 1 - discount where one stays.
        stays = question.discount < 1 and not question.horizon
        self.leak = unit * max(_LEAK, 1 / max(float(1 - question.discount), DOUBLE) if stays else 0)

    def _share(self, single: float, times: float = 1) -> float:
        return min(times * (RTOL if self.unit == DOUBLE else single), self.most)

    def _scale(self) -> Floats:
        return np.maximum(self.own.reach, np.where(self.apart, 0, max(self.start, self.others)))

    def floor(self) -> Floats:
        """However large the values elsewhere, it is no more than a sliver of the entry's own scale."""
        if self.question.reach:  # a rare event counts, as long as floats can hold it
            return np.full(self.idle.shape, _UNDERFLOW if self.unit == DOUBLE else 1e-37)
        return np.minimum(_FLOOR * self._scale(), RTOL * np.minimum(self.own_scale, 1))

    def rounding(self, others: float) -> Floats:
        """What builds up along the play, and what leaks in from the start or, if it is idle, `others`."""
        start_step = float(self.states.step[0, self.question.model.start])
        size = np.where(self.idle, min(self.smallest, max(start_step, 1)), self.own.step)
        leaked = np.minimum(self.leak * (self.start or others), self._share(_SINGLE_LEAK) * size)
        built_up = np.minimum(self.own.rounding, self._share(_SINGLE_MOST) * self.own.step)
        return built_up + np.where(self.apart, 0, leaked)

    def doubtful(self) -> Floats:
        """What a solver leaves if it stops at an absolute tolerance, or spreads its largest error around."""
        own, states, share = self.own, self.states, self._share(_SINGLE_MOST, _DOUBT)
        scale = np.minimum(self._scale(), 1) if self.others else 1
        stopped = min(self.most, RTOL) * scale * ~(self.apart & self.question.reach)
        top = states.step.max()
        spread = min(states.rounding.max() + 4 * self.leak * top, share * top)
        spread = np.where(self.apart, 0, np.minimum(spread, _SINGLE_MOST * np.maximum(self.own_scale, 1)))
        built_up = np.minimum(own.rounding, share * own.step)
        return reduce(np.maximum, (stopped, spread, built_up, self.rounding(_RANGE * self.smallest)))


def _smallest_reward(model: Model) -> float:
    if model not in _SMALLEST:
        _SMALLEST[model] = _smallest(float_rewards(model)[0])
    return _SMALLEST[model]


def _smallest(x: Floats) -> float:
    """The least nonzero size."""
    sizes = np.abs(x)
    return float(sizes.min(where=sizes > 0, initial=np.inf))
