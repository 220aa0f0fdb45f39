"""Which indices a loop can skip, because its body is the same wherever its sparse arrays are 0."""

from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from verify.kernel.rows import Indices
from verify.kernel.symbolic.terms import RELATIONS, TRUE, UNIT, ZERO, Term, binds, free_names, rebuilt

FALSE: Term = ("<", ZERO, ZERO)

# An entry or a delta, the number of the index that is the loop's, and those of the indices that stay fixed.
# Or a sum, whose summand is 0 off some patterns for its own index, and also off some for the loop's.
Pattern = tuple[Term, Any, tuple[Any, ...]]
Names = frozenset[str]


@lru_cache(maxsize=1 << 12)
def support(
    index: str, body: Term, sparse: Names, outer: Names, free: Names = frozenset()
) -> tuple[Term, tuple[Pattern, ...]] | None:
    """Patterns such that, where all are 0, a loop's body is a term without its index, whatever is `free`.

    Those that have the most of the `outer` indices come first, since they leave the fewest positions.
    """

    def zeroed(term: Term, bound: Names, least: int, sums: bool) -> Term:
        if binds(term) and term[1] == index:
            return term
        pattern = (_product if sums and term[0] == "sum" else _pattern)(term, index, bound, sparse, outer)
        if pattern is not None and len(pattern[2]) >= least:
            patterns[pattern] = None
            return ZERO
        inner = bound | {term[1]} if binds(term) else bound
        return _folded(rebuilt(term, lambda part: zeroed(part, inner, least, sums)))

    for least, sums in ((2, False), (1, False), (1, True), (0, True)):
        patterns: dict[Pattern, None] = {}
        rest = zeroed(body, free, least, sums)
        if patterns and index not in free_names(rest):
            return rest, tuple(patterns)
    return None


def _product(term: Term, index: str, bound: Names, sparse: Names, outer: Names) -> Pattern | None:
    """As in `sum(A[i, k]*B[k, j] for k in K)`, where `i` leaves few `k`, and each of those leaves few `j`."""
    (_, k, _, body), names = term, frozenset(free_names(term))
    first = support(k, body, sparse, outer & names, bound & names | {index}) if index in names else None
    then = first and support(index, body, sparse, outer & names | {k}, bound & names)
    if first and then and first[0] == then[0] == ZERO and all(x[2] for x in first[1] + then[1]):
        return term, first[1], then[1]
    return None


def _pattern(term: Term, index: str, bound: Names, sparse: Names, outer: Names) -> Pattern | None:
    """An entry's indices that are neither the loop's nor fixed may be anything. A delta has none of those."""
    is_entry = term[0] == "var" and term[1] in sparse and term[1] not in bound and (index, 0) in term[2:]
    if not is_entry and term[0] != "delta":
        return None
    names = [set(free_names(("count", i))) for i in term[1 + is_entry :]]
    fixed = tuple(n for n, own in enumerate(names) if own.isdisjoint({index, *bound}))
    if is_entry:
        return term, term[2:].index((index, 0)), fixed
    moving = [n for n, own in enumerate(names) if index in own and own.isdisjoint({*bound, *outer})]
    return (term, moving[0], fixed) if fixed and moving else None


def _folded(term: Term) -> Term:
    """With what zeros and constant conditions settle. As in a proof, 0 times anything is 0, and so is 0/0."""
    tag, *parts = term
    if tag in RELATIONS and parts[0][0] == parts[1][0] == "num":
        gap: Fraction = parts[0][1] - parts[1][1]
        return TRUE if (gap > 0) - (gap < 0) in RELATIONS[tag] else FALSE
    if tag in ("if", "not", "implies") and parts[0] in (TRUE, FALSE):
        outcomes = {"if": parts[1:], "not": [FALSE, TRUE], "implies": [parts[-1], TRUE]}[tag]
        return outcomes[parts[0] == FALSE]
    if tag in ("and", "or"):
        decisive = FALSE if tag == "and" else TRUE
        return decisive if decisive in parts else term
    vanishes = (
        (tag == "mul" and ZERO in parts)
        or (tag in ("neg", "abs", "div", "quotient", "xlogy") and parts[0] == ZERO)
        or (tag == "pow" and parts[0] == ZERO and parts[1][0] == "num" and parts[1] >= UNIT)
        or (tag in ("add", "max", "min") and set(parts) == {ZERO})
        or (tag == "sum" and parts[2] == ZERO)
    )
    return ZERO if vanishes else term


class Spans(NamedTuple):
    """Parts of a list of positions. Each has an owner, in rising order, a start and a length."""

    positions: Indices
    owners: Indices
    firsts: Indices
    lengths: Indices

    def keys(self, start: int, stop: int, size: int) -> Indices:
        """`(owner - start)*size + position`, for each position of the owners from `start` to `stop`."""
        owners, firsts, lengths = (x[slice(*self.owners.searchsorted([start, stop]))] for x in self[1:])
        places = np.repeat(firsts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())
        return np.repeat((owners - start) * size, lengths) + self.positions[places]


def with_stand_ins(keys: Indices, count: int, size: int) -> tuple[Indices, Indices, Indices]:
    """Owners, positions and weights. Each owner gains its first missing position, weighing all it misses."""
    owners, positions = np.divmod(keys, size)
    lengths = np.bincount(owners, minlength=count)
    starts = np.cumsum(lengths) - lengths
    missing = np.bincount(owners[positions == np.arange(len(keys)) - starts[owners]], minlength=count)
    short = np.flatnonzero(lengths < size)
    return (
        np.insert(owners, starts[short], short),
        np.insert(positions, starts[short], missing[short]),
        np.insert(np.ones_like(keys), starts[short], size - lengths[short]),
    )
