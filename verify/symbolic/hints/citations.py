"""The instances of lemmas that speak of the same sums as a claim does.

Both are first brought to one spelling, so that `KL(p, q)` meets a sum of `p[i]*log(p[i]/q[i])`.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from verify.kernel.errors import InputError, Rejected
from verify.kernel.symbolic.clauses import clauses_of
from verify.kernel.symbolic.deduction import lemma_instance
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.polynomials import Poly
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import (
    RELATIONS,
    Binder,
    Term,
    free_names,
    nameless,
    rebuilt,
    subterms,
    whole,
)
from verify.symbolic.applying import Applying, signature_of, unmatched
from verify.symbolic.derivation import instance_of
from verify.symbolic.hints.board import Board
from verify.symbolic.inputs import problem_of
from verify.symbolic.language.arrays import is_formula
from verify.symbolic.lemmas import Theorem
from verify.symbolic.patterns import Match, open_subterms
from verify.symbolic.search.matching import shape
from verify.symbolic.unfolding import is_higher

_MAX_CITED, _MAX_MATCHES = 4, 12
_REDUCTIONS = ("sum", "series", "max_over", "min_over", "prod")
_CURVES = ("abs", "exp", "log", "pow", "sqrt", "apply")

Target = tuple[Term, list[Binder]]


class Citation(NamedTuple):
    """`shared` counts the conclusion's sums and curves that the formulas have, and `missing` the others."""

    lemma: Theorem
    match: Match
    binders: list[Binder]
    hypotheses: list[Term]
    shared: int
    missing: int

    def rank(self) -> tuple[int, int]:
        return self.missing, -self.shared


def cited(board: Board, claim: Term, lemmas: Iterable[Theorem], *, is_exact: bool = False) -> Iterator[int]:
    """The best instances whose hypotheses search can show. An exact one has all of the claim's sums."""
    formulas = [claim, *(board.known[n] for n in board.facts)]
    if _relations(claim) == {"=="}:
        lemmas = (lemma for lemma in lemmas if "==" in _relations(lemma.statement.goal))
    likely = [x for lemma in lemmas for x in citations(lemma, formulas) if x.missing < min(x.shared, 2)]
    if is_exact:
        likely = [
            x for x in likely if not x.missing and x.shared >= max(2, len(_features(claim, deep=False)))
        ]
    plausible = (
        x for x in sorted(likely, key=Citation.rank) if not any(map(board.seems_false, x.hypotheses))
    )
    best = [x for x in islice(plausible, _MAX_CITED) if board.task.level < 2 or x.shared - x.missing > 1]
    return _used(
        board, (x for x in best if all(board.prove(y) is not None for y in x.hypotheses if not is_higher(y)))
    )


def named(board: Board, claim: Term, lemma: Theorem) -> Iterator[int]:
    """A lemma that the user names is worth any instance."""
    formulas = [claim, *(board.known[n] for n in board.using)]
    return _used(board, instances(lemma, formulas, board.prover.derivation.signature)[:_MAX_CITED])


def concluding(board: Board, claim: Term, lemmas: Iterable[Theorem]) -> Iterator[int]:
    formulas = [claim, *(board.known[n] for n in board.using)]
    return _used(board, islice((x for lemma in lemmas for x in conclusive(lemma, formulas)), _MAX_CITED))


def _used(board: Board, found: Iterable[Citation]) -> Iterator[int]:
    for lemma, match, binders, hypotheses, *_ in found:
        shown = [n for x in hypotheses if not is_higher(x) and (n := board.prove(x)) is not None]
        position = board.prover.consequences.lemmas.use(
            lemma, match, binders, [*shown, *board.using], board.task
        )
        yield from () if position is None else [position]


def instances(
    lemma: Theorem, formulas: Sequence[Term], names: Signature, start: Match | None = None
) -> list[Citation]:
    """Best first: those that conclude the claim or share its sums, and the one that keeps every name."""
    signature, start = signature_of(lemma), start or unmatched(lemma)
    same = {x: whole(x, names.space(x)) for x in signature.variables if x in names.axes}
    kept = replace(start, variables={**same, **start.variables})
    is_whole = signature.variables <= kept.variables.keys()
    plain = [x for x in [_scored(lemma, kept, [], formulas) if is_whole else None] if x]
    found = sorted([*plain, *citations(lemma, formulas, start)], key=lambda x: (not x.shared, *x.rank()))
    return list({_key(x.match): x for x in [*conclusive(lemma, formulas, start), *found]}.values())


def _key(match: Match) -> object:
    return frozenset((name, nameless(value)) for name, value in match.variables.items())


def conclusive(lemma: Theorem, formulas: Sequence[Term], start: Match | None = None) -> Iterator[Citation]:
    """The instances whose conclusion is written as the claim is, under any of its indices."""
    goal = lemma.statement.goal
    for target, binders in (x for x in open_subterms(formulas[0]) if is_formula(x[0])):
        for match in (start or unmatched(lemma)).all(goal, target, binders):
            fuller = islice(_completed(lemma.statement, match, formulas[1:]), _MAX_CITED)
            yield from filter(None, (_scored(lemma, x, binders, formulas) for x in fuller))


def _relations(formula: Term) -> set[str]:
    return {x[0] for x in subterms(formula) if x[0] in RELATIONS}


def citations(lemma: Theorem, formulas: Sequence[Term], start: Match | None = None) -> list[Citation]:
    """A lemma's instances, best first. The first formula is the claim, and must have part in each."""
    start = start or unmatched(lemma)
    targets = [target for formula in formulas for target in _targets(formula)]
    found: dict[object, Citation] = {}
    for match, binders in islice(_matches(start, _triggers(lemma.statement), targets, []), 4 * _MAX_MATCHES):
        for full in _completed(lemma.statement, match, formulas[1:]):
            if _key(full) not in found and len(found) < _MAX_MATCHES:
                citation = _scored(lemma, full, binders, formulas)
                found |= {_key(full): citation} if citation and citation.shared else {}
    return sorted(found.values(), key=Citation.rank)


@lru_cache(maxsize=1 << 10)
def spelled(term: Term) -> Term:
    """One spelling of a term without definitions: products and sums are flat, and no operation is total."""
    term = rebuilt(term, spelled)
    term = (
        ("mul", term[1], ("log", term[2]))
        if term[0] == "xlogy"
        else ("div", *term[1:])
        if term[0] == "quotient"
        else term
    )
    if term[0] in ("add", "mul"):
        return (term[0], *(x for part in term[1:] for x in (part[1:] if part[0] == term[0] else [part])))
    return term


@lru_cache(maxsize=1 << 10)
def _targets(formula: Term) -> list[Target]:
    return [
        x for x in open_subterms(spelled(unfolded(formula))) if x[0][0] in (*_REDUCTIONS, *_CURVES, "mul")
    ]


@lru_cache(maxsize=1 << 10)
def _triggers(lemma: Statement) -> list[Term]:
    """The conclusion's sums, largest first. A lemma on reals has its curves, or products with one."""
    closed = [x for x, binders in _targets(lemma.goal) if not binders]
    sums = [x for x in closed if x[0] in _REDUCTIONS]
    curves = [x for x in closed if any(y[0] in _CURVES for y in subterms(x))]
    return sorted(dict.fromkeys(sums or curves), key=lambda x: -len(list(subterms(x))))


def _matches(
    match: Match, triggers: Sequence[Term], targets: Sequence[Target], binders: list[Binder]
) -> Iterator[tuple[Match, list[Binder]]]:
    """Each trigger with an unknown left in it is matched, or passed over."""
    open_ = [
        x
        for x in triggers
        if any(
            name in match.unknown and name not in {*match.variables, *match.sets} for name in free_names(x)
        )
    ]
    if not open_:
        yield match, binders
        return
    for target, own in (x for x in targets if x[0][0] == open_[0][0]):
        for fuller in match.all(open_[0], target, own):
            yield from _matches(fuller, open_[1:], targets, list(dict.fromkeys([*binders, *own])))
    yield from _matches(match, open_[1:], targets, binders) if open_[1:] or match.variables else ()


def _completed(lemma: Statement, match: Match, facts: Sequence[Term]) -> Iterator[Match]:
    """With values for the variables that no sum has, from the facts shaped like a hypothesis."""
    if not (lacking := sorted(lemma.signature().variables - match.variables.keys())):
        yield match
        return
    pieces = [piece for fact in facts for piece in (fact[1:] if fact[0] == "and" else ())]
    for pattern in (x for x in lemma.given if lacking[0] in free_names(x)):
        for fuller in (x for fact in [*facts, *pieces] for x in match.all(pattern, fact)):
            yield from _completed(lemma, fuller, facts) if lacking[0] in fuller.variables else ()


def _scored(lemma: Theorem, match: Match, binders: list[Binder], formulas: Sequence[Term]) -> Citation | None:
    match = Applying.with_sets(lemma, match)
    names = {name for value in match.variables.values() for name in free_names(value)}
    binders = [binder for binder in binders if binder[0] in names]
    try:
        *hypotheses, conclusion = lemma_instance(
            instance_of(problem_of(lemma.statement), lemma.id, match.variables, match.sets, binders)
        )
        own = _features(conclusion, deep=False)
        claimed, known = _features(formulas[0]), frozenset().union(*map(_features, formulas))
    except (InputError, Rejected):  # Matching does not check shapes.
        return None
    return Citation(
        lemma, match, binders, hypotheses, len(own & known) * bool(own & claimed), len(own - known)
    )


@lru_cache(maxsize=1 << 10)
def _features(formula: Term, deep: bool = True) -> frozenset[str]:
    """The shapes of the sums and curves in a formula's normal form. With `deep`, those under a sum too."""

    def within(p: Poly) -> Iterator[str]:
        for atom in (
            atom for monomial in p.terms for atom in monomial if atom.polys and atom.kind != "function"
        ):
            is_scalar_curve = not atom.bound and atom.kind != "inverse" and not atom.polys[0].height
            yield from (
                [shape(atom)] if (atom.bound and atom.polys[0].constant is None) or is_scalar_curve else ()
            )
            yield from within(atom.polys[0]) if deep or not atom.bound else ()

    [clauses] = clauses_of([unfolded(formula)])
    return frozenset(found for clause in clauses for literal in clause for found in within(literal.poly))
