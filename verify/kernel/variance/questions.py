"""The checkers. Policies show what a class can reach, and a cover shows what it cannot."""

from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any

from flint import fmpq

from verify.kernel.arrays import listed
from verify.kernel.certificate import Certificate, Fields
from verify.kernel.errors import InputError, reading_evidence, require
from verify.kernel.numbers import brief, exact, fraction, rational
from verify.kernel.variance import polylines
from verify.kernel.variance.covers import cover
from verify.kernel.variance.episodes import Episodes
from verify.kernel.variance.exhaustive import forced_totals
from verify.kernel.variance.policy import CLASSES, Policy, class_name, moments, require_class, returns
from verify.kernel.variance.polylines import Point, Polyline, variance
from verify.kernel.variance.stages import Stages
from verify.kernel.verdicts import Conclusion, Scope, Verdict

_SHOWN = 6


@dataclass(frozen=True)
class PolicyClass:
    """The policies that a question ranges over. A class includes those that see less or do not randomize."""

    episodes: Episodes
    sees: str
    randomized: bool

    @classmethod
    def read(cls, problem: Fields) -> "PolicyClass":
        require_class(problem["policies"], problem["randomized"])
        return cls(Episodes(problem), problem["policies"], problem["randomized"])

    def __str__(self) -> str:
        return class_name(self.sees, self.randomized)

    def member(self, data: Any) -> tuple[Policy, Point]:
        policy = Policy.read(data)
        # Given randomness, the total is as good as the history: see docs/variance.md.
        widest = "history" if self.randomized and self.sees == "reward-aware" else self.sees
        require(CLASSES.index(policy.sees) <= CLASSES.index(widest), f"a policy sees more than a {self} one")
        require(self.randomized or not policy.randomized, "a policy is not deterministic")
        return policy, moments(self.episodes, policy)

    def cover(self, evidence: Fields) -> list[Polyline]:
        return cover(self.episodes, self.sees, self.randomized, evidence["cover"])


def _conclude(episodes: Episodes, claim: str, facts: Fields, holds: bool = True) -> Conclusion:
    verdict = Verdict.CERTIFIED if holds else Verdict.REFUTED
    return Conclusion(verdict, Scope.INSTANCE, f"In {episodes}, {claim}.", facts)


def _optional(problem: Fields, name: str) -> Fraction | None:
    return None if problem.get(name) is None else exact(problem[name], f"the {name}")


def _pair(point: Point) -> tuple[Fraction, Fraction]:
    return fraction(point[0]), fraction(variance(point))


def _some(entries: list[str]) -> str:
    more = f" and {len(entries) - _SHOWN:,} more" if len(entries) > _SHOWN else ""
    return ", ".join(entries[:_SHOWN]) + more


def _earned(episodes: Episodes, policy: Policy, in_full: bool) -> Fields:
    if not in_full:
        mean, spread = _pair(moments(episodes, policy))
        return {"mean": mean, "variance": spread, "distribution": None}
    earned = returns(episodes, policy)
    return {"mean": earned.mean, "variance": earned.variance, "distribution": [*earned.distribution.items()]}


def check_returns(problem: Fields, evidence: Fields) -> Conclusion:
    """The mean, the variance and, unless `distribution` is false, the distribution of each `given` policy.

    Several policies must agree in these. The last of them is then a fact, as the match for the others.
    """
    episodes, policies = Episodes(problem), list(map(Policy.read, listed(problem["given"], "the policies")))
    require(policies, "no policy is given")
    facts, *others = (_earned(episodes, policy, problem["distribution"]) for policy in policies)
    require(all(other == facts for other in others), "the returns differ")
    claim = f"the given {policies[0]} earns a return with mean {brief(facts['mean'])} "
    claim += f"and variance {brief(facts['variance'])}"
    alike = "distribution of returns" if problem["distribution"] else "mean and variance"
    claim += "".join(f", and a {policy} earns the same {alike}" for policy in policies[1:])
    return _conclude(episodes, claim, {**facts, "policy": policies[-1]} if others else facts)


def _forced(episodes: Episodes) -> list[Fraction]:
    stages = Stages(episodes)
    return [fraction(stages.step * total) for total in sorted(forced_totals(stages)[0][episodes.start])]


def check_forced(problem: Fields, evidence: Fields) -> Conclusion:
    """The returns that can be earned with variance 0, alike in all the classes that see the total."""
    episodes = Episodes(problem)
    totals = _forced(episodes)
    found = f"are exactly {_some(list(map(brief, totals)))}" if totals else "are none"
    return _conclude(
        episodes, f"the returns that a reward-aware policy can make certain {found}", {"totals": totals}
    )


def check_exists(problem: Fields, evidence: Fields) -> Conclusion:
    """Whether some policy meets the bounds. An `expected` answer that is wrong is refuted."""
    policies, mean = PolicyClass.read(problem), _optional(problem, "mean")
    cap, expected = exact(problem["variance"], "the variance"), problem.get("expected")
    if expected is not None and not isinstance(expected, bool):
        raise InputError("the expected answer must be true or false")
    with reading_evidence():
        facts: dict[str, Any] = {"exists": "policy" in evidence}
        if facts["exists"]:
            policy, point = policies.member(evidence["policy"])
            earned, spread = _pair(point)
            require((mean is None or earned >= mean) and spread <= cap, "the policy misses the bounds")
            facts |= {"mean": earned, "variance": spread, "policy": policy}
        elif "cover" in evidence:
            least = polylines.floor(policies.cover(evidence), None if mean is None else rational(mean))
            require(least is None or least > rational(cap), "the cover leaves room for a policy")
        elif "refutation" in evidence:
            question = {"kind": "zero-variance", **policies.episodes.problem, "mean": mean}
            question |= {"policies": policies.sees, "randomized": policies.randomized}
            decided = Certificate("reduction.decision", {"question": question}, evidence["refutation"])
            require(
                cap == 0 and decided.conclusion.facts["zero_variance"] is False, "it refutes something else"
            )
        else:
            require(cap <= 0, "a positive variance needs a policy or a cover")
            forced = _forced(policies.episodes) if cap == 0 else []
            require(all(mean is not None and total < mean for total in forced), "a total can be forced")
    claimed = facts["exists"] if expected is None else expected
    bounds = ("" if mean is None else f"mean >= {brief(mean)} and ") + f"variance <= {brief(cap)}"
    claim = f"{'some' if claimed else 'no'} {policies} policy has {bounds}"
    return _conclude(policies.episodes, claim, facts, claimed == facts["exists"])


def check_least(problem: Fields, evidence: Fields) -> Conclusion:
    """The least variance at a mean of at least `mean`, or bounds. A wrong `expected` value is refuted."""
    policies = PolicyClass.read(problem)
    mean, expected = _optional(problem, "mean"), _optional(problem, "expected")
    wanted = "" if mean is None else f" with mean >= {brief(mean)}"
    with reading_evidence():
        least = polylines.floor(policies.cover(evidence), None if mean is None else rational(mean))
        policy, point = (None, None) if least is None else policies.member(evidence["policy"])
    facts: dict[str, Any] = {"exists": False, "value": None, "bounds": None}
    claim = f"there is no {policies} policy{wanted}"
    subject = f"the least variance of a {policies} policy{wanted} is"
    if least is not None and point is not None:
        low, (earned, high) = fraction(least), _pair(point)
        require(mean is None or earned >= mean, "the policy misses the mean")
        require(expected is None or low == high or not low <= expected <= high, "the bounds do not decide")
        value = high if low == high else None
        facts = {"exists": True, "value": value, "bounds": [low, high], "mean": earned, "policy": policy}
        claim = f"{subject} {brief(high) if low == high else f'from {brief(low)} to {brief(high)}'}"
    if expected is not None:
        return _conclude(policies.episodes, f"{subject} {brief(expected)}", facts, facts["value"] == expected)
    return _conclude(policies.episodes, claim, facts)


def check_frontier(problem: Fields, evidence: Fields) -> Conclusion:
    """The whole trade-off if the policies meet the cover, and otherwise a floor under each policy."""
    policies = PolicyClass.read(problem)
    with reading_evidence():
        members = [policies.member(policy) for policy in evidence["policies"]]
        held = policies.cover(evidence)
    require(members, "a frontier needs a policy")
    points = [members[0][1], *(b for (_, a), (_, b) in pairwise(members) if a != b)]
    require(all(a[0] < b[0] for a, b in pairwise(points)), "the policies are not in order of mean")
    pairs = list(map(_pair, points))
    listing = _some([f"({brief(mean)}, {brief(spread)})" for mean, spread in pairs])
    complete = _is_curve(policies, members, points, held) if policies.randomized else _is_stair(points, held)
    facts: dict[str, Any] = {"exact": complete, "points": pairs, "floors": None}
    facts["curved"] = complete and policies.randomized and len(points) > 1
    if not complete:
        facts["floors"] = [fraction(polylines.floor(held, mean)) for mean, _ in points]
        claim = f"{policies} policies reach the (mean, variance) pairs {listing}; with at least those means, "
        claim += f"none has a variance below, in turn, {_some(list(map(brief, facts['floors'])))}"
    elif facts["curved"]:
        claim = f"the least variance of a {policies} policy at each mean, from the safest policy to the "
        claim += (
            f"greatest mean, follows the (mean, variance) corners {listing}, with E W^2 linear between them"
        )
    else:
        claim = f"the efficient (mean, variance) pairs of {policies} policies are exactly {listing}"
    return _conclude(policies.episodes, claim, facts)


def _is_stair(points: list[Point], held: list[Polyline]) -> bool:
    """No point dominates another, and between them they dominate everything."""
    rising = all(variance(a) < variance(b) for a, b in pairwise(points))
    return rising and not any(any(polylines.undominated(polyline, points)) for polyline in held)


def _is_curve(
    policies: PolicyClass, members: list[tuple[Policy, Point]], curve: list[Point], held: list[Polyline]
) -> bool:
    """The class reaches each edge, nothing lies below the curve or beyond it, and nothing is safer."""
    for (a, start), (b, end) in pairwise(members):
        # A coin tossed at the outset mixes any two policies, but a Markov policy cannot remember it.
        times = {key[0] for key in {*a.rules, *b.rules} if a.rules.get(key) != b.rules.get(key)}
        if policies.sees == "markov" and start != end and len(times) > 1:
            return False
    safest: fmpq = polylines.floor(held, None)
    over = len(curve) == 1 or all(polylines.stays_above(polyline, curve) for polyline in held)
    return over and all(polyline[-1][0] <= curve[-1][0] for polyline in held) and safest == variance(curve[0])
