"""Clause refutations by reverse unit propagation, with the clauses to propagate given as hints."""

from collections.abc import Iterable, Sequence
from typing import Any

from verify.kernel.errors import Rejected, require

Clause = Sequence[int]


def check_refutation(clauses: Iterable[Clause], steps: Any) -> None:
    """Reject the steps unless they derive the empty clause.

    A step is (lemma, hints). Hints are positions in the clauses followed by the lemmas so far. With the
    lemma assumed false, each hinted clause must force one literal, until one of them is false.
    """
    known = list(map(frozenset, clauses))
    require(isinstance(steps, list | tuple), "a refutation must be a list of steps")
    for step in steps:
        require(isinstance(step, list | tuple) and len(step) == 2, "a step must be a lemma and its hints")
        lemma, hints = step
        require(whole_numbers(lemma) and 0 not in lemma, "a lemma must be a list of literals")
        require(whole_numbers(hints) and hints, "a lemma needs a list of hints")
        require(min(hints) >= 0 and max(hints) < len(known), "a hint names no earlier clause")
        _propagate_to_conflict(set(lemma), map(known.__getitem__, hints))
        if not lemma:
            return
        known.append(frozenset(lemma))
    raise Rejected("the refutation does not reach the empty clause")


def _propagate_to_conflict(false: set[int], hinted: Iterable[frozenset[int]]) -> None:
    for clause in hinted:
        undecided = clause - false
        if not undecided:
            return
        if len(undecided) > 1:
            break
        (forced,) = undecided
        false.add(-forced)
    raise Rejected("a lemma does not follow from its hints")


def whole_numbers(data: Any) -> bool:
    return isinstance(data, list | tuple) and set(map(type, data)) <= {int}
