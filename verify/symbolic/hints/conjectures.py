"""Simple facts about the arrays that equations define: signs, ranges, totals, and which is the larger."""

from collections.abc import Iterator
from itertools import chain, combinations

from verify.kernel.symbolic.notions import minus, unfolded
from verify.kernel.symbolic.terms import (
    NAT,
    UNIT,
    ZERO,
    Binder,
    Substitution,
    Term,
    at,
    free_names,
    nameless,
    quantified,
    subterms,
)
from verify.symbolic.hints.board import Board, has_binder
from verify.symbolic.patterns import open_subterms

_MAX_ARRAYS, _MAX_SCALES = 4, 4


def conjectured(board: Board, goal: Term) -> Iterator[int]:
    """Those that hold at every sample, and that search then proves. Each joins the board."""
    arrays = _solved_for(board)[:_MAX_ARRAYS]
    for options in chain(_partial_sums(board, goal), _conjectures(board, arrays)):
        claim = next((x for x in options if not board.seems_false(x)), None)
        if claim is not None and (position := _shown(board, claim)) is not None:
            board.facts += [] if position in board.facts else [position]
            yield position


def _partial_sums(board: Board, goal: Term) -> Iterator[list[Term]]:
    """That a partial sum of nonnegative terms is nonnegative takes an induction of its own."""
    found = (x for x, _ in open_subterms(unfolded(goal)) if x[0] == "series" and x[2][0] is None)
    sums = ((*x[:3], ("n__", x[2][1]), x[4]) for x in found if not has_binder(x[4]))
    for total in {nameless(x): x for x in sums if free_names(x) - {"n__"} <= free_names(goal)}.values():
        if board.prove(("all", total[1], NAT, (">=", total[4], ZERO))) is not None:
            yield [("all", "n__", NAT, (">=", total, ZERO))]


def _shown(board: Board, claim: Term) -> int | None:
    facts = _defining(board, claim)
    position = board.prove(claim, facts, board.task.level)
    return _as_a_measure(board, claim, facts) if position is None else position


def _as_a_measure(board: Board, claim: Term, facts: list[int]) -> int | None:
    """That a solution x of x = c + x @ K is nonnegative. K is read off by putting unit vectors in."""
    if (
        (entry := entry_of_all(claim))[0] != ">="
        or entry[2] != ZERO
        or (rule := board.solved(entry[1])) is None
    ):
        return None
    name, axes = entry[1][1], board.prover.derivation.signature.axes[entry[1][1]]
    domain = ("product", *axes) if axes[1:] else axes[0]
    source, target = (
        [(("component", domain, n, (u, 0)), 0) for n in range(len(axes))] if axes[1:] else [(u, 0)]
        for u in ("u__", "w__")
    )
    binders = [(f"_{n}", axis) for n, axis in enumerate(axes, 1)]
    unit = ("mul", UNIT, *(("delta", (i, 0), j) for (i, _), j in zip(binders, source, strict=True)))
    image = at(quantified(binders, rule, "array"), *target)
    kernel = minus(*(Substitution({name: quantified(binders, x, "array")})(image) for x in (unit, ZERO)))
    values = {
        "x": ("array", "w__", domain, ("var", name, *target)),
        "K": quantified([("u__", domain), ("w__", domain)], kernel, "array"),
    }
    position = board.use("comparison.columns", values, [], facts, level=0)
    return None if position is None else board.prove(claim, [position])


def entry_of_all(claim: Term) -> Term:
    return entry_of_all(claim[3]) if claim[0] == "all" else claim


def _solved_for(board: Board) -> list[str]:
    """The arrays that are on both sides of an equation, or that a system with no lone entry has unsigned."""
    signature, comparisons = board.prover.derivation.signature, [x for x, _ in board.comparisons()]
    bounded = {side[1] for x in comparisons if x[0] != "==" for side in x[1:] if side[0] == "var"}
    found = []
    for _, left, right in (x for x in comparisons if x[0] == "=="):
        lone = [a[1] for a, b in ((left, right), (right, left)) if a[0] == "var" and a[1] in free_names(b)]
        is_system = "var" not in (left[0], right[0]) and any(
            x[0] == "delta" for x in subterms(("add", left, right))
        )
        found += lone or (list(free_names(("add", left, right))) if is_system else [])
    return [
        name
        for name in dict.fromkeys(found)
        if signature.axes.get(name) and name not in bounded | signature.targets.keys()
    ]


def _defining(board: Board, claim: Term) -> list[int]:
    """The facts less those on the other solved arrays, unless the claim compares two."""
    others = set(_solved_for(board)) - free_names(claim)
    return [n for n in board.facts if others.isdisjoint(free_names(board.known[n]))]


def _conjectures(board: Board, arrays: list[str]) -> Iterator[list[Term]]:
    """Lists of alternatives, strongest first."""
    axes, (totals, scales) = board.prover.derivation.signature.axes, _scales(board)
    entries: dict[str, tuple[list[Binder], Term]] = {}
    for name in (name for name in arrays if None not in axes[name]):
        binders = [(f"_{n}", axis) for n, axis in enumerate(axes[name], 1)]
        entries[name] = binders, ("var", name, *((i, 0) for i, _ in binders))
    for binders, entry in entries.values():
        if NAT in dict(binders).values():
            yield [quantified(binders, (">", entry, ZERO))]
        elif board.has_samples:
            yield [quantified(binders, (">=", entry, low)) for low in (ZERO, *(("neg", x) for x in scales))]
            yield [quantified(binders, ("<=", entry, high)) for high in (ZERO, *scales)]
            total = quantified(binders[-1:], entry, "sum")
            yield [quantified(binders[:-1], ("==", total, x)) for x in totals]
    for (binders, a), (same, b) in combinations(entries.values(), 2) if board.has_samples else ():
        yield [quantified(binders, (relation, a, b)) for relation in ("<=", ">=")] if binders == same else []


def _scales(board: Board) -> tuple[list[Term], list[Term]]:
    """Likely totals, and likely bounds on entries: each stated one, and its geometric sum."""
    upper = [
        x
        for x, _ in board.comparisons()
        if x[0] in ("<", "<=") and x[2][0] in ("var", "num") and len(x[2]) == 2
    ]
    ratios = [left for relation, left, right in upper if relation == "<" and right == UNIT and len(left) == 2]
    sizes = list(
        dict.fromkeys(
            high
            for _, left, high in upper
            if high != ZERO and (len(left) > 2 or left[0] == "abs") and left[0] != "sum"
        )
    )[:_MAX_SCALES]
    totals, bounds = (
        [*xs, *(("div", x, minus(UNIT, g)) for g in ratios for x in xs)] for xs in ([UNIT], sizes)
    )
    return totals, bounds
