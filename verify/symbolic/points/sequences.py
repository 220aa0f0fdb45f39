"""How a sequence without variables behaves in the long run, read off from a closed form."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import count, pairwise
from math import ceil, comb, prod

from verify.kernel.errors import require
from verify.kernel.numbers import endpoints, exact
from verify.kernel.symbolic import atoms
from verify.kernel.symbolic.evaluation import Evaluator
from verify.kernel.symbolic.forms import normal_form
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.polynomials import Monomial, Poly
from verify.kernel.symbolic.terms import NAT, RELATIONS, Term, at, free_names, rebuilt, subterms
from verify.symbolic.readable import Namer

_K = atoms.variable("k", NAT)
_MAX_START, _SAMPLED, _FAR = 64, 24, 10**30


def as_term(value: Poly) -> Term:
    return Namer([]).term(value) if value.constant is None else ("num", exact(value.constant))


def is_closed(term: Term) -> bool:
    return free_names(term) <= {NAT}


def shifted(binder: Term, steps: int) -> Term:
    """A sequence, or a claim on all step counts, without its first steps."""
    return (*binder[:3], at(binder, (binder[1], steps)))


def last_case(term: Term) -> int:
    """The step count from which no condition on the count changes, as in a table that repeats its end."""
    tests = (x for inner in subterms(term) if inner[0] in ("if", "choose") for x in subterms(inner[1]))
    ends = (
        ceil(number[1]) + (test[0] not in ("<", ">=")) - test[1][1][1]
        for test in tests
        if test[0] in RELATIONS and test[1][0] == "count" and isinstance(test[1][1][0], str)
        if (number := test[2])[0] == "num"
    )
    return max((end for end in ends if 0 < end <= _MAX_START), default=0)


@dataclass(frozen=True)
class Decay:
    """A summand that tends to 0. Each of its terms is at most `ratio` times the last in size."""

    term: Poly
    ratio: Fraction


class Tail:
    """A sequence from step `start` on. Raises `Rejected` where it has no closed form."""

    def __init__(self, sequence: Term, evaluator: Evaluator) -> None:
        self.sequence, self._evaluator = sequence, evaluator
        lows = (x[2][1] for x in subterms(sequence) if x[0] == "series")
        self.start = max([last_case(sequence), *lows])
        self.late = shifted(sequence, self.start)
        self.sums: list[tuple[Term, Term]] = []  # the closed forms of each series' terms, and of itself

    def sequence_of(self, p: Poly) -> Term:
        namer = Namer([])
        return ("array", namer.name(_K), NAT, namer.term(p))

    def _value(self, sequence: Term, k: int) -> Poly:
        return self._evaluator.value(sequence[3], {sequence[1]: k})

    def _size(self, sequence: Term, k: int) -> Fraction:
        return abs(_rational_near(self._value(sequence, k)))

    @cached_property
    def form(self) -> Poly:
        return self._closed(self.late)

    def _closed(self, sequence: Term) -> Poly:
        name = sequence[1]

        def eventually(term: Term) -> Term:
            if is_closed(term):
                return term if term[0] != "series" else as_term(self._evaluator.value(term, {}))
            if term[0] == "if" and set(free_names(term[1])) <= {name, NAT}:
                return eventually(term[2 if self._evaluator.truth(term[1], {name: 2 * _MAX_START}) else 3])
            if term[0] == "series":
                require(term[2][0] is None and term[3][0] == name, "the range is not a plain one")
                require(name not in free_names(term[4]) or name == term[1], "a summand varies with the range")
                return at(self._summed(("array", name, NAT, term)), name)
            return rebuilt(term, eventually)

        form = normal_form(eventually(unfolded(sequence[3])), {name: _K})
        require(is_closed(self.sequence_of(form)), "a part of the sequence has no closed form")
        return form

    def _summed(self, total: Term) -> Term:
        """The sum of q(t)*r**t below k is Q(k)*r**k - Q(0), where r*Q(t + 1) - Q(t) = q(t)."""
        _, name, _, (_, offset), body = total[3]
        terms = shifted(("array", name, NAT, body), offset)
        form, result = self._closed(terms), self._value(total, 0)
        for powers, weight in _by_powers(form).items():
            ratio = _ratio(powers)
            for degree, factor in _by_degree(weight).items():
                weights = _antidifference(degree, ratio)
                polynomial = Poly.total(atoms.count(_K) ** n * w for n, w in enumerate(weights))
                result += factor * (polynomial * Poly.product(powers) - weights[0])
        self.sums.append((self._equals(terms, form), self._equals(total, result)))
        return self.sequence_of(result)

    def _equals(self, sequence: Term, form: Poly) -> Term:
        return ("all", sequence[1], NAT, ("==", sequence[3], at(self.sequence_of(form), sequence[1])))

    @cached_property
    def decays(self) -> list[Decay]:
        return [
            x for powers, weight in _by_powers(self.form).items() if powers for x in _decays(powers, weight)
        ]

    @property
    def slow(self) -> Term:
        """The part that has no power in it."""
        return self.sequence_of(_by_powers(self.form).get((), Poly.of(0)))

    def limit(self) -> Poly | None:
        """None if it diverges."""
        groups = [(_ratio(x), weight) for x, weight in _by_powers(self.form).items() if x]
        if lasting := [(ratio, _by_degree(weight)) for ratio, weight in groups if abs(ratio) >= 1]:
            require(len({ratio for ratio, _ in lasting} - {1}) == len(lasting), "its powers may cancel")
            return None
        slow = _by_powers(self.form).get((), Poly.of(0))
        constant = Poly({m: weight for m, weight in slow.terms.items() if not any(x.free for x in m)})
        near, far = (
            _rational_near(self._value(self.sequence_of(slow - constant), k)) for k in (_FAR, _FAR**2)
        )
        if abs(far) > abs(near) + 1:
            return None
        require(
            abs(far - (simple := far.limit_denominator(10**6))) * _FAR < 1, "the limit has no closed form"
        )
        return constant + simple

    def harmonic_bound(self, limit: Poly) -> int:
        """A likely bound on k + 1 times the slow part's distance from the limit."""
        steps = [*range(_SAMPLED), _FAR]
        return ceil(max(2 * (k + 1) * abs(_rational_near(self._value(self.slow, k) - limit)) for k in steps))

    def jump(self) -> tuple[int, Fraction]:
        """A step count, and a likely bound below each later change."""
        values = [_rational_near(self._value(self.sequence, self.start + k)) for k in range(_SAMPLED)]
        changes = [abs(b - a) for a, b in pairwise(values)]
        first = max((n + 1 for n, change in enumerate(changes[:-1]) if not change), default=0)
        return self.start + first, Fraction(1, ceil(2 / min(changes[first:]))) if changes[-1] else Fraction(0)

    def is_slow_series(self) -> bool:
        """Whether it sums terms that have no power in them, and that shrink no faster than 1/k."""
        if (series := self.sequence[3])[0] != "series" or self.sequence[1] in free_names(series[4]):
            return False
        terms = ("array", series[1], NAT, series[4])
        if any(
            x[0] in ("series", "chain", "exp") or (x[0] == "pow" and x[2][0] != "num")
            for x in subterms(terms)
        ):
            return False
        near, far = (k * self._size(terms, k) for k in (_FAR, _FAR**2))
        return far > near * Fraction(999_999, 1_000_000)


def _rational_near(value: Poly) -> Fraction:
    return endpoints(atoms.enclose(value, 512))[0] if value.constant is None else exact(value.constant)


def _grouped(p: Poly, is_key: Callable[..., bool]) -> dict[Monomial, Poly]:
    groups: dict[Monomial, Poly] = {}
    for monomial, weight in p.terms.items():
        rest = Poly({tuple(x for x in monomial if not is_key(x)): weight})
        key = tuple(filter(is_key, monomial))
        groups[key] = groups.get(key, Poly.of(0)) + rest
    return groups


def _by_powers(p: Poly) -> dict[Monomial, Poly]:
    return _grouped(p, lambda x: x.kind == "power" or (x.kind == "inverse" and _is_power(x.polys[0])))


def _is_power(p: Poly) -> bool:
    return len(p.terms) == 1 and [x.kind for x in min(p.terms)] == ["power"]


def _by_degree(p: Poly) -> dict[int, Poly]:
    groups = _grouped(p, lambda x: x.kind == "count")
    require(not any(weight.free for weight in groups.values()), "a factor is no polynomial")
    return {len(counts): weight for counts, weight in groups.items()}


def _ratio(powers: Monomial) -> Fraction:
    def of(atom: Monomial) -> Fraction:
        [only] = atom
        if only.kind == "inverse":
            require(ratio := of(min(only.polys[0].terms)), "a power of 0 divides")
            return 1 / ratio
        require(only.polys[0].constant is not None and only.indices == [_K], "a ratio is not rational")
        return exact(only.polys[0].constant)

    return prod((of((atom,)) for atom in powers), start=Fraction(1))


def _antidifference(degree: int, ratio: Fraction) -> list[Fraction]:
    """The weights of the polynomial Q with ratio*Q(t + 1) - Q(t) = t**degree, from the constant up."""
    weights = [Fraction(0)] * (degree + 2)
    for n in reversed(range(degree + 1)):
        left = (n == degree) - ratio * sum(comb(m, n) * weights[m] for m in range(n + 1, degree + 2))
        weights[n + (ratio == 1)] = left / (n + 1 if ratio == 1 else ratio - 1)
    return weights


def _decays(powers: Monomial, weight: Poly) -> Iterator[Decay]:
    """In powers of k + m, for an m so large that they grow more slowly than the geometric factor shrinks."""
    size, factors = abs(_ratio(powers)), _by_degree(weight)
    ratio = (1 + size) / 2
    m = next(2**n for n in count() if size * (1 + Fraction(1, 2**n)) ** max(factors) <= ratio)
    while weight.terms:
        degree, factor = max(_by_degree(weight).items(), key=lambda item: item[0])
        weight -= (leading := factor * (atoms.count(_K) + m) ** degree)
        yield Decay(leading * Poly.product(powers), ratio)
