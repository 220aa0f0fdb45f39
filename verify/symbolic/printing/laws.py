"""The kernel's laws and the library's small lemmas, as a paper would cite them. Most need no mention."""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from verify.kernel.certificate import Fields
from verify.kernel.symbolic.atoms import inverse
from verify.kernel.symbolic.polynomials import Poly
from verify.kernel.symbolic.rules import read_poly
from verify.kernel.symbolic.terms import UNIT, ZERO, Term
from verify.symbolic.printing.lines import Lemma, Phrase

_T, _U = ("var", "t"), ("var", "u")
_LOG: Term = ("<=", ("log", _T), ("add", _T, ("neg", UNIT)))
_EXP: Term = (">=", ("exp", _T), ("add", UNIT, _T))
_XLOGY: Term = (">=", ("xlogy", _T, ("div", _T, _U)), ("add", _T, ("neg", _U)))
SQUARE: Phrase = ("a square being nonnegative",)
DEFINITION = "the definition of "
_TRIANGLE = "the triangle inequality"

# A reader looks for where these enter. Of the others, only a chain says more than the formulas that it uses.
_KEY_LAWS = {
    "abs_triangle": _TRIANGLE,
    "abs_sum": _TRIANGLE,
    "enclosure": "a numerical enclosure",
    "exp_monotone": "the monotonicity of exp",
    "exp_increasing": "the monotonicity of exp",
    "log_monotone": "the monotonicity of log",
    "log_increasing": "the monotonicity of log",
    "inverse_tangent": "the convexity of the reciprocal",
    "power_series": "the geometric sum",
}
_PLAIN_LAWS = {
    "count_discrete": "step counts being whole",
    "exp_sum": "the laws of exp",
    "exp_log": "the laws of exp",
    "log_product": "the laws of log",
    "log_inverse": "the laws of log",
    "log_root": "the laws of log",
    "positive": "cases on the condition",
    "power": "the laws of powers",
}
_WRITTEN = {
    "abs": {"abs": "abs", "max": "max", "min": "min"},
    "max": {"max_over": "max", "min_over": "min", "argmax": "argmax"},
    "root": {"sqrt": "sqrt"},
}
_ROUTINE_LEMMAS = {
    **dict.fromkeys(("sign.", "slope.", "equal.", "xlogy.defined", "kl.defined", "mixture.defined"), ""),
    "exp.above": "taking logs",
}


class Law(NamedTuple):
    """`values` are for the `t` and `u` of an inequality, or are the base of a square."""

    words: Phrase
    is_key: bool
    values: tuple[Poly, ...] = ()


def law_of(step: Fields) -> Law | None:
    name, terms = step["name"], list(map(read_poly, step["terms"]))
    if name in ("log_tangent", "log_strict"):
        return Law((_LOG if name == "log_tangent" else _strict(_LOG),), True, (_ratio(terms[::-1]),))
    if name == "log_tangent_ratio":
        return Law((_LOG,), True, (_ratio(terms),))
    if name in ("exp_tangent", "exp_strict"):
        return Law((_EXP if name == "exp_tangent" else _strict(_EXP),), True, (terms[1] - terms[0],))
    if name == "log_weighted_below":
        return Law((_XLOGY,), True, tuple(terms))
    if name == "log_weighted_above":
        return Law((_LOG,), True, (_ratio(terms),))
    if name in _KEY_LAWS:
        return Law((_KEY_LAWS[name],), True)
    if (function := name.partition("_")[0]) in ("abs", "max", "root"):
        return Law((DEFINITION, function), False)
    words = next((words for start, words in _PLAIN_LAWS.items() if name.startswith(start)), None)
    return Law((words,), False) if words else None


def as_written(words: Phrase, tags: Container[str]) -> list[Phrase]:
    """The kernel has a minimum as a maximum, and the larger of two numbers by way of abs."""
    if words[0] != DEFINITION:
        return [words]
    names = [name for tag, name in _WRITTEN[str(words[1])].items() if tag in tags]
    if not names and words[1] == "abs" and ("max_over" in tags or "min_over" in tags):
        return as_written((DEFINITION, "max"), tags)  # over a union, it is the larger of the pieces' maxima
    return [(DEFINITION, name) for name in names or words[1:]]


def _strict(inequality: Term) -> Term:
    exception = ("!=", _T, UNIT if inequality is _LOG else ZERO)
    return ("implies", exception, (inequality[0][0], *inequality[1:]))


def _ratio(terms: Sequence[Poly]) -> Poly:
    return Poly.product([*terms[::2], *map(inverse, terms[1::2])])


def square_in(summand: Fields) -> list[Law]:
    base = read_poly(summand["square"])
    return [] if base.constant is not None else [Law(SQUARE, True, (base,))]


def laws_in(refutation: Sequence[Fields]) -> Iterator[Law]:
    for step in refutation:
        yield from filter(None, [law_of(step)] if step["rule"] == "law" else [])
        yield from (law for summand in step.get("summands", ()) for law in square_in(summand))
        yield from (law for case in step.get("cases", ()) for law in laws_in(case or ()))


def routine_words(lemma: Lemma) -> str | None:
    """For a lemma that is too small to state: what to call it, which may be nothing."""
    name = lemma.name if lemma.is_standard and lemma.name else ""
    return next((words for start, words in _ROUTINE_LEMMAS.items() if name.startswith(start)), None)
