"""A statement: hypotheses and a goal, and the conditions for it to be defined."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError
from verify.kernel.symbolic.arrays import first_index
from verify.kernel.symbolic.notation import declared_name, show, show_definition, spell_space
from verify.kernel.symbolic.notions import DEFINED, DESCRIBED, existence, in_piece, meaning, name_of, unfolded
from verify.kernel.symbolic.signatures import Signature, definitions, require_callable
from verify.kernel.symbolic.terms import (
    NAT,
    ZERO,
    Substitution,
    Term,
    binds,
    children,
    read,
    space_of,
    subterms,
)

# The terms that print as a function of their own name.
_NAMED = {*DEFINED, "limit", "inv", "abs", "log", "exp", "sqrt", "xlogy", "quotient", "pi", "len", "delta"}
_NAMED -= {"call", "declared"}


@dataclass(frozen=True)
class Statement:
    given: tuple[Term, ...]
    goal: Term

    @classmethod
    def read(cls, problem: Fields) -> "Statement":
        return cls(tuple(read(formula) for formula in problem["given"]), read(problem["goal"]))

    @property
    def formulas(self) -> tuple[Term, ...]:
        return (*self.given, self.goal)

    def signature(self) -> Signature:
        return Signature.of(self.formulas)

    def definitions(self) -> list[Term]:
        """No definition or function may pass for a variable, or for a function that the language has."""
        calls, signature = definitions(self.formulas), self.signature()
        words = {name_of(x) for formula in self.formulas for x in subterms(formula) if x[0] in _NAMED}
        called = [call[1] for call in calls if first_index(call) > 3]
        for name in [*called, *signature.functions]:
            require_callable(name)
        taken = {*signature.sets, *signature.variables}.intersection(call[1] for call in calls)
        for name in sorted(taken | words.intersection([*called, *signature.functions])):
            raise InputError(f"{name} is defined or declared, and is also used in another sense")
        return calls

    def undeclared(self) -> dict[str, Term]:
        """The space of each name that text would take for something else, if no hypothesis declares it."""
        signature, inner = self.signature(), [x for formula in self.formulas for x in subterms(formula)]
        unseen = {x[1] for x in inner if x[0] == "var" and any(str(i).startswith("_") for i, _ in x[2:])}
        unseen |= {name for name, axes in signature.axes.items() if any(type(x) is tuple for x in axes)}
        names = unseen & signature.axes.keys() | signature.targets.keys() | signature.functions.keys()
        stated = {(declared_name(x), space_of(x)) for formula in self.given for x in _declared(formula)}
        spaces = ((name, signature.space(name)) for name in sorted(names))
        return dict(pair for pair in spaces if pair not in stated)

    def __str__(self) -> str:
        return _printed(self)


@lru_cache(maxsize=512)  # A subject applies one theorem to many instances.
def _printed(statement: Statement) -> str:
    declarations = [f"{name} in {spell_space(space)}" for name, space in statement.undeclared().items()]
    given = [f"given {line}" for line in (*map(show, statement.given), *declarations)]
    where = [f"where {line}" for line in _spell_definitions(statement.definitions())]
    return "\n".join([show(statement.goal), *given, *where])


def _declared(formula: Term) -> list[Term]:
    if formula[0] == "and":
        return [value for part in formula[1:] for value in _declared(part)]
    return [formula[1]] if formula[0] in ("declared", "Simplex") else []


def _spell_definitions(calls: list[Term]) -> list[str]:
    """Where one name has different bodies for arguments of different shapes, each line says which."""
    bodies = Counter(name for name, _ in {(call[1], show_definition(call)) for call in calls})
    return list(dict.fromkeys(show_definition(call, with_spaces=bodies[call[1]] > 1) for call in calls))


def duties(term: Term) -> Iterator[Term]:
    """Formulas that together make a term defined. Connectives and conditionals stop early, as Python's do."""
    tag, inner = term[0], list(children(term))
    if tag in DEFINED and tag != "declared":
        yield from duties(meaning(term))
        return
    for n, child in enumerate(inner):
        for duty in duties(child):
            for guard in reversed(_guards(term, inner, n)):
                duty = ("implies", guard, duty)
            yield _throughout(term, duty) if binds(term) and n == len(inner) - 1 else duty
    if tag in DESCRIBED:
        yield existence(term)
    elif (own := domain(term)) is not None:
        yield own


def _guards(term: Term, inner: list[Term], n: int) -> list[Term]:
    """What is known where a term's child number `n` is reached."""
    if term[0] in ("and", "implies", "where"):
        return inner[:n]
    if term[0] == "or":
        return [("not", earlier) for earlier in inner[:n]]
    if term[0] in ("if", "choose") and n:
        first = n == 1 and (term[0] == "if" or isinstance(term[2][0], tuple))
        return [term[1] if first else ("not", term[1])]
    return []


def _throughout(binder: Term, duty: Term) -> Term:
    tag, name = binder[:2]
    if tag in ("forall", "exists", "every", "lambda"):
        return ("forall", name, binder[2], duty)
    if tag not in ("series", "chain"):
        return ("all", name, binder[2], duty)
    # The ends of the range lie outside its binder, so they are substituted in.
    step = ("count", (name, 0))
    guarded: Term = ("implies", ("<", step, ("var", "?high")), duty)
    guarded = guarded if binder[2] == (None, 0) else ("implies", ("<=", ("var", "?low"), step), guarded)
    ends = Substitution({"?low": ("count", binder[2]), "?high": ("count", binder[3])})
    return ends(("all", name, NAT, guarded))


def is_branched(formula: Term) -> bool:
    """Whether a term has a root, a log or a real power. Outside their domain, these have complex values."""
    return any(
        x[0] in ("log", "sqrt", "xlogy") or (x[0] == "pow" and (domain(x) or ("!=",))[0] != "!=")
        for x in subterms(unfolded(formula))
    )


def domain(term: Term) -> Term | None:
    """The condition under which the outermost operation is defined, if it has one."""
    match term:
        case ("div", _, divisor):
            return None if divisor[0] == "num" and divisor[1] else ("!=", divisor, ZERO)
        case ("log", x):
            return (">", x, ZERO)
        case ("sqrt", x):
            return (">=", x, ZERO)
        case ("xlogy", x, y):
            return ("or", ("==", x, ZERO), (">", y, ZERO))
        case ("pow", base, ("num", power)) if power.denominator == 1:
            return ("!=", base, ZERO) if power < 0 else None
        case ("pow", base, ("num", power)):
            return (">" if power < 0 else ">=", base, ZERO)
        case ("pow", base, power):
            return None if power[0] == "count" else (">", base, ZERO)
        case ("component", ("union", *_) as union, n, index):
            return in_piece(union, n, index)
        case ("steps", x) if any(y[0] == "neg" or (y[0] == "num" and y[1] < 0) for y in subterms(x)):
            return (">=", x, ZERO)
    return None
