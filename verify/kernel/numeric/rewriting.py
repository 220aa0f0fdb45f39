"""The operations that the evaluator reduces to others."""

from fractions import Fraction

from verify.kernel.errors import InputError
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import minus, over_collection
from verify.kernel.symbolic.terms import TRUE, UNIT, ZERO, Substitution, Term

_EXTREMES = ("min_over", "max_over")


def rewritten(term: Term) -> Term | None:
    """The term in simpler operations, or None if it is a simple one. It may be void where the term is not."""
    match term:
        case ("xlogy", x, y):
            return ("if", ("==", x, ZERO), ZERO, ("mul", x, ("log", y)))
        case ("quotient", x, y):
            return ("if", ("==", y, ZERO), ZERO, ("div", x, y))
        case ("pow", x, ("num", power)) if power <= 0:
            return ("div", UNIT, ("pow", x, ("num", -power))) if power else UNIT
        case ("pow", x, ("num", power)) if power == Fraction(1, 2):
            return ("sqrt", x)
        case ("pow", x, y):
            real = ("exp", ("mul", y, ("log", x)))
            return ("if", ("==", x, ZERO), ZERO, real) if y[0] == "num" else real
        case ("log", ("sum", k, over, ("exp", x))) if not _is_shifted(x):
            top = ("max_over", k, over, x)  # taken out, so that nothing overflows
            return ("add", top, ("log", ("sum", k, over, ("exp", minus(x, top)))))
        case ("least" | "greatest", collection):
            return _optimum(collection, *(_EXTREMES if term[0] == "least" else _EXTREMES[::-1]))
        case ("add" | "mul" | "max" | "min" | "neg" | "abs" | "div" | "exp" | "log" | "sqrt", *_):
            return None
    raise unsupported(term)


def _is_shifted(x: Term) -> bool:
    return x[0] == "add" and x[-1][0] == "neg" and x[-1][1][0] == "max_over"


def _optimum(collection: Term, best: str, worst: str) -> Term:
    """What a filter leaves out counts as a value that is no better than any that it lets in."""

    def looped(link: Term, tag: str, left_out: Term) -> Term:
        if link[0] == "every":
            raise unsupported(("least" if best == "min_over" else "greatest", collection))
        if link[0] == "value":
            return link[1]
        inner = looped(link[-1], tag, left_out)
        return (tag, *link[1:3], inner) if link[0] == "each" else ("if", link[1], inner, left_out)

    optimum = Substitution({"?": looped(collection, worst, ZERO)})(looped(collection, best, ("var", "?")))
    return ("if", over_collection(collection, lambda _: TRUE, some=True), optimum, ("div", UNIT, ZERO))


def unsupported(term: Term) -> InputError:
    return InputError(f"{show(term)} cannot be evaluated on arrays; verify.confirm takes it at small sizes")
