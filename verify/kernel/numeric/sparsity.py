"""Which indices a loop can skip, because its body is the same wherever its sparse arrays are 0."""

from collections.abc import Container, Set
from fractions import Fraction

import numpy as np

from verify.kernel.rows import Indices
from verify.kernel.symbolic.terms import RELATIONS, TRUE, UNIT, ZERO, Term, binds, free_names, rebuilt

FALSE: Term = ("<", ZERO, ZERO)

# An entry or a delta, the number of the index that is the loop's, and those of the indices that stay fixed.
Pattern = tuple[Term, int, tuple[int, ...]]


def support(loop: Term, sparse: Container[str], outer: Set[str]) -> tuple[Term, list[Pattern]] | None:
    """Entries and deltas such that, where all are 0, the loop's body is a term without its index.

    Those that have the most of the `outer` indices come first, since they leave the fewest positions.
    """
    index = loop[1]

    def zeroed(term: Term, bound: frozenset[str], least: int, patterns: dict[Pattern, None]) -> Term:
        pattern = _pattern(term, index, bound, sparse, outer)
        if pattern is not None and len(pattern[2]) >= least:
            patterns[pattern] = None
            return ZERO
        if binds(term) and term[1] == index:
            return term
        inner = bound | {term[1]} if binds(term) else bound
        return _folded(rebuilt(term, lambda part: zeroed(part, inner, least, patterns)))

    for least in (2, 1, 0):
        rest = zeroed(loop[3], frozenset(), least, patterns := dict[Pattern, None]())
        if patterns and index not in free_names(rest):
            return rest, list(patterns)
    return None


def _pattern(
    term: Term, index: str, bound: frozenset[str], sparse: Container[str], outer: Set[str]
) -> Pattern | None:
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


def spanned(positions: Indices, firsts: Indices, lengths: Indices, size: int) -> Indices:
    """`owner*size + position` for each position in each owner's span."""
    owners = np.repeat(np.arange(len(firsts)), lengths)
    ranks = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]
    return owners * size + positions[firsts[owners] + ranks]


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
