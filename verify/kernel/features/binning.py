"""Whether the process of bins is Markov: whether the model is lumpable, strongly or from a given start."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any, NamedTuple

from flint import fmpq

from verify.kernel.arrays import indices
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError, require
from verify.kernel.features.matrices import distribution, spelled
from verify.kernel.features.td import Move, mixture, policy_moves, rescaled
from verify.kernel.mdp.process import Process
from verify.kernel.numbers import brief, exact, fraction, rational
from verify.kernel.verdicts import Conclusion, Scope, Verdict

MAX_HISTORY_WORK = 5 * 10**8  # about the bits computed
END = -1  # the bin of a model's hidden last state

# A multiple of the probability of each state, given a history. All these states share a bin.
Belief = dict[int, fmpq]
# An action, which is None if there is no choice, and a next bin, "reward" or "available".
Quantity = tuple[int | None, int | str]


class Case(NamedTuple):
    """The expected rewards and next bins in a state, or after a history. A quantity that is left out is 0."""

    bin: int
    forecast: dict[Quantity, fmpq]
    origin: Any


class _Binned:
    def __init__(self, problem: Fields) -> None:
        question = Process({"model": problem["model"], "discount": 1, "policy": problem.get("policy")})
        self.model, self.notes = question.model, rescaled(question)
        model, self.chooses = self.model, self.model.action_count > 1 and not question.policies
        self.bins = indices(problem["bins"], "bins", 10**15).tolist() + [END] * model.sink
        if len(self.bins) != model.size:
            raise InputError(f"bins needs one number for each of the {model.shown} states")
        self._work, self._echelon = 0, dict[int, Belief]()
        self.moves: list[dict[int | None, Move]] = [{} for _ in self.bins]
        if question.policies:
            self.moves = [{None: move} for move in policy_moves(question)]
        for choice, state in enumerate(() if question.policies else model.owner):
            action = int(model.actions[choice]) if self.chooses else None
            self.moves[state][action] = mixture(model, {choice: fmpq(1)})

    def forecast(self, belief: Belief) -> dict[Quantity, fmpq]:
        totals, mass = defaultdict[Quantity, fmpq](fmpq), sum(belief.values())
        for state, share in belief.items():
            for action, (reward, row) in self.moves[state].items():
                totals[action, "available"] += share / mass
                totals[action, "reward"] += share / mass * reward
                for successor, probability in row.items():
                    totals[action, self.bins[successor]] += share / mass * probability
        return totals

    def histories(self, start: list[fmpq], rtol: fmpq) -> Iterator[Case]:
        """Histories whose beliefs span those of all others, up to the first that shows a gap above rtol.

        A forecast times its belief's mass is linear in the belief, so the other histories show nothing new.
        """
        queue, firsts = deque(self._observe([], enumerate(start))), dict[int, Case]()
        while queue:
            history, belief = queue.popleft()
            if not self._is_new(belief):
                continue
            actions, *others = {tuple(self.moves[state]) for state in belief}
            if others:
                raise InputError(f"the states of bin {history[-1]} offer different actions; give a policy")
            case = Case(history[-1], self.forecast(belief), history)
            yield case
            if _widest_gap([firsts.setdefault(case.bin, case), case])[0] > rtol:
                return
            for action in actions:
                flows = [(t, x * p) for s, x in belief.items() for t, p in self.moves[s][action][1].items()]
                self._spend(flow for _, flow in flows)
                queue += self._observe(history if action is None else [*history, action], flows)

    def _is_new(self, belief: Belief) -> bool:
        """Add the belief to the echelon rows, which are keyed by first state, unless they already span it."""
        rest = dict(belief)
        while rest and (first := min(rest)) in self._echelon:
            factor, row = rest[first], self._echelon[first]
            rest = {s: x for s in rest | row if (x := rest.get(s, 0) - factor * row.get(s, 0))}
            self._spend(rest.values())
        if rest:
            self._echelon[first] = {state: x / rest[first] for state, x in rest.items()}
        return bool(rest)

    def _spend(self, numbers: Iterable[fmpq]) -> None:
        self._work += sum(200 + number.height_bits() for number in numbers)
        if self._work > MAX_HISTORY_WORK:
            raise LimitError("following the histories from this start is past the limit of work")

    def _observe(
        self, history: list[Any], flows: Iterable[tuple[int, fmpq]]
    ) -> list[tuple[list[Any], Belief]]:
        beliefs: dict[int, Belief] = {}
        for state, flow in flows:
            if flow and self.bins[state] != END:
                beliefs.setdefault(self.bins[state], defaultdict(fmpq))[state] += flow
        return [([*history, seen], belief) for seen, belief in sorted(beliefs.items())]


def check_binning(problem: Fields, evidence: Fields) -> Conclusion:
    """From the start in the problem or, if it has none, from every start. This needs no evidence."""
    binned, rtol = _Binned(problem), rational(exact(problem["rtol"], "rtol"))
    if not 0 <= rtol < 1:
        raise InputError("rtol must be at least 0 and below 1")
    size, bins, by_state = binned.model.shown, binned.bins, problem.get("start") is None
    widest = _widest_gap(Case(bins[s], binned.forecast({s: fmpq(1)}), s) for s in range(size))
    scope, past = "From every start", "the state within it"
    if not by_state:
        start = distribution(problem["start"], "start", size)
        scope = f"From the start distribution {spelled(start)}"
        # A given policy's actions are not part of a history, and they may well give the state away.
        past = "the earlier bins" + " and actions" * binned.chooses
        # The forecast after a history is a mean of the states' forecasts, so it is enough if they agree.
        if widest[0] > rtol:
            widest = _widest_gap(binned.histories(start, rtol))
            require(
                not 0 < widest[0] <= rtol,
                "the histories agree within rtol, which proves nothing for longer ones",
            )
    gap, (action, quantity), low, high = widest
    what = "under the given policy, " if problem.get("policy") else ""
    what += "the available actions and, for each action, " * binned.chooses
    within = f" within rtol {brief(fraction(rtol))}" if gap and rtol else ""
    statement = (
        f"{scope}, this {size:,}-state model in the bins {spelled(bins[:size])} is Markov"
        f"{within}: {what}the expected reward and the "
        f"probability of each next bin depend on the current bin, and not on {past}."
    )
    facts: dict[str, Any] = {"gap": fraction(gap)}
    if gap <= rtol:
        return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, statement, facts, notes=binned.notes)
    facts |= {
        "bin": low.bin,
        "states" if by_state else "histories": [low.origin, high.origin],
        "action": action,
    }
    facts["quantity"], facts["next_bin"] = (
        (quantity, None) if isinstance(quantity, str) else ("probability", quantity)
    )
    facts["values"] = [fraction(case.forecast.get((action, quantity), fmpq(0))) for case in (low, high)]
    return Conclusion(Verdict.REFUTED, Scope.INSTANCE, statement, facts, notes=binned.notes)


def _widest_gap(cases: Iterable[Case]) -> tuple[fmpq, Quantity, Case, Case]:
    """The largest relative gap between forecasts in one bin, its quantity, and the lower and higher case."""
    members, sides = defaultdict(list), defaultdict(list)
    for case in cases:
        members[case.bin].append(case)
        for quantity, value in case.forecast.items():
            sides[case.bin, quantity].append((value, case))
    gaps = []
    for (seen, quantity), found in sides.items():
        if len(found) < len(members[seen]):
            found.append((fmpq(0), next(case for case in members[seen] if quantity not in case.forecast)))
        (least, low), (most, high) = min(found, key=itemgetter(0)), max(found, key=itemgetter(0))
        gaps.append(((most - least) / (max(-least, most) or 1), quantity, low, high))
    return max(gaps, key=itemgetter(0))
