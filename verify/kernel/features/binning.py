"""Whether the process of bins is Markov: whether the model is lumpable, strongly or from a given start."""

from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import Any, NamedTuple

from flint import fmpq

from verify.kernel.arrays import indices
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError, reading_evidence, require
from verify.kernel.features.moves import Move, distribution, mixture, policy_moves, rescaled, spelled
from verify.kernel.mdp.process import Process
from verify.kernel.numbers import brief, exact, fraction, integer, rational
from verify.kernel.verdicts import Conclusion, Scope, Verdict

MAX_HISTORY_WORK = 10**9  # about the bits computed
END = -1  # the bin of a model's hidden last state

# A multiple of the probability of each state, given a history. All these states share a bin.
Belief = dict[int, fmpq]
# An action, which is None if there is no choice, and a next bin, "reward" or "available".
Quantity = tuple[int | None, int | str]
# The history before, an action and a bin; or nothing. Histories share their pasts, since they can be long.
History = tuple[Any, ...]


class Case(NamedTuple):
    """The expected rewards and next bins in a state, or after a history. A quantity that is left out is 0."""

    bin: int
    forecast: dict[Quantity, fmpq]
    origin: Any


class Binned:
    def __init__(self, problem: Fields) -> None:
        question = Process({"model": problem["model"], "discount": 1, "policy": problem.get("policy")})
        self.model, self.notes, self._work = question.model, rescaled(question), float("-inf")
        model, self.chooses = self.model, self.model.action_count > 1 and not question.policies
        self.bins = indices(problem["bins"], "bins", 10**15).tolist() + [END] * model.sink
        if len(self.bins) != model.size:
            raise InputError(f"bins needs one number for each of the {model.shown} states")
        self.moves: list[dict[int | None, Move]] = [{} for _ in self.bins]
        if question.policies:
            self.moves = [{None: move} for move in policy_moves(question)]
        for choice, state in enumerate(() if question.policies else model.owner):
            action = int(model.actions[choice]) if self.chooses else None
            self.moves[state][action] = mixture(model, {choice: fmpq(1)})
        self.rtol = rational(exact(problem["rtol"], "rtol"))
        if not 0 <= self.rtol < 1:
            raise InputError("rtol must be at least 0 and below 1")
        self.widest = widest_gap(self.follow(s, {s: fmpq(1)})[0] for s in range(model.shown))
        self.start = [] if (x := problem.get("start")) is None else distribution(x, "start", model.shown)
        self.moves.append({None: (fmpq(0), dict(enumerate(self.start)))})  # a state that comes before all
        self.bins, self._work = [*self.bins, END], 0  # Only histories count as work.

    def follow(self, origin: int | History, belief: Belief) -> tuple[Case, list[tuple[History, Belief]]]:
        """The forecast, and the histories that are one step longer, by action and then by bin."""
        own, mass, totals = self.bins[min(belief)], sum(belief.values()), defaultdict[Quantity, fmpq](fmpq)
        if len({tuple(self.moves[state]) for state in belief}) > 1:
            raise InputError(f"the states of bin {own} offer different actions; give a policy")
        beliefs = defaultdict[Quantity, Belief](lambda: defaultdict(fmpq))
        for state, share in belief.items():
            for action, (reward, row) in self.moves[state].items():
                totals[action, "available"] += share
                totals[action, "reward"] += share * reward
                for successor, probability in row.items():
                    self.spend((flow := share * probability).height_bits())
                    totals[action, seen := self.bins[successor]] += flow
                    if flow and seen != END:
                        beliefs[action, seen][successor] += flow
        case = Case(own, {quantity: total / mass for quantity, total in totals.items()}, origin)
        return case, [((origin, *step), beliefs[step]) for step in sorted(beliefs)]

    def widest_after(self, evidence: Fields) -> tuple[fmpq, Quantity, Case, Case]:
        """Among the listed histories. Unless that refutes, their beliefs must span those one step longer.

        A forecast times its belief's mass is linear in the belief, so no other history shows anything new.
        """
        found, listed = self.follow((), {self.model.size: fmpq(1)})[1], {}
        for place in evidence["histories"]:
            listed[place], longer = self.follow(*found[integer(place, "a history")])
            found += longer
        if (widest := widest_gap(listed.values()))[0] > self.rtol:
            return widest
        require(not widest[0], "the histories agree within rtol, which proves nothing for longer ones")
        rests = [belief for _, belief in found]
        for place, other, share in evidence["subtractions"]:
            require(other in listed, "only a listed history may be subtracted")
            rest, factor = rests[place], rational(exact(share))
            for state, x in list(rests[other].items()):
                self.spend(factor.height_bits() + x.height_bits())
                if left := rest.pop(state, 0) - factor * x:
                    rest[state] = left
        require(all(k in listed for k, rest in enumerate(rests) if rest), "a history is not spanned")
        return widest

    def spend(self, bits: int) -> None:
        self._work += 200 + bits
        if self._work > MAX_HISTORY_WORK:
            raise LimitError("following the histories from this start is past the limit of work")


def check_binning(problem: Fields, evidence: Fields) -> Conclusion:
    """From the start in the problem or, if it has none, from every start, which needs no evidence."""
    binned = Binned(problem)
    size, by_state, rtol, widest = binned.model.shown, not binned.start, binned.rtol, binned.widest
    scope, past = "From every start", "the state within it"
    if not by_state:
        scope = f"From the start distribution {spelled(binned.start)}"
        # A given policy's actions are not part of a history, and they may well give the state away.
        past = "the earlier bins" + " and actions" * binned.chooses
        # The forecast after a history is a mean of the states' forecasts, so it is enough if they agree.
        if widest[0] > rtol:
            with reading_evidence():
                widest = binned.widest_after(evidence)
    gap, (action, quantity), low, high = widest
    what = "under the given policy, " if problem.get("policy") else ""
    what += "the available actions and, for each action, " * binned.chooses
    within = f" within rtol {brief(fraction(rtol))}" if gap and rtol else ""
    statement = (
        f"{scope}, this {size:,}-state model in the bins {spelled(binned.bins[:size])} is Markov"
        f"{within}: {what}the expected reward and the "
        f"probability of each next bin depend on the current bin, and not on {past}."
    )
    facts: dict[str, Any] = {"gap": fraction(gap)}
    if gap <= rtol:
        return Conclusion(Verdict.CERTIFIED, Scope.INSTANCE, statement, facts, notes=binned.notes)
    origins = [case.origin if by_state else _steps(case.origin) for case in (low, high)]
    facts |= {"bin": low.bin, "states" if by_state else "histories": origins, "action": action}
    facts["quantity"], facts["next_bin"] = (
        (quantity, None) if isinstance(quantity, str) else ("probability", quantity)
    )
    facts["values"] = [fraction(case.forecast.get((action, quantity), fmpq(0))) for case in (low, high)]
    return Conclusion(Verdict.REFUTED, Scope.INSTANCE, statement, facts, notes=binned.notes)


def _steps(history: History) -> list[int]:
    steps = []
    while history:
        history, action, seen = history
        steps += [seen] if action is None else [seen, action]
    return steps[::-1]


def widest_gap(cases: Iterable[Case]) -> tuple[fmpq, Quantity, Case, Case]:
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
