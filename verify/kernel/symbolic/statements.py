"""A statement: hypotheses and a goal, the conditions for it to be defined, and its printed form."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

from verify.kernel.certificate import Fields
from verify.kernel.numbers import brief, text
from verify.kernel.symbolic.terms import NAT, RELATIONS, Index, Signature, Term, parts, read

ZERO: Term = ("num", Fraction(0))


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

    def __str__(self) -> str:
        return "\n".join([show(self.goal), *(f"given {show(formula)}" for formula in self.given)])


def duties(term: Term) -> Iterator[Term]:
    """Formulas that together make a term defined. Connectives stop early, as Python's do."""
    tag = term[0]
    guards: list[Term] = []
    for letter, part in parts(term):
        if letter not in "TF":
            continue
        for duty in duties(part):
            for guard in reversed(guards):
                duty = ("implies", guard, duty)
            binds = tag in ("all", "any", "sum", "max_over", "min_over", "series")
            yield ("all", term[1], NAT if tag == "series" else term[2], duty) if binds else duty
        if tag in ("and", "or", "implies"):
            guards.append(("not", part) if tag == "or" else part)
    if (own := domain(term)) is not None:
        yield own


def is_branched(term: Term) -> bool:
    """Whether a term has a root, a log or a real power. Outside their domain, these have complex values."""
    whole = term[0] == "pow" and (
        term[2][0] == "count" or (term[2][0] == "num" and term[2][1].denominator == 1)
    )
    inner = (part for letter, part in parts(term) if letter in "TF")
    return (term[0] in ("log", "pow", "sqrt", "xlogy") and not whole) or any(map(is_branched, inner))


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
    return None


_OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(9)


def show(term: Term, outer: int = _OR) -> str:
    """Statement text that reads back with the same meaning."""
    spelling, strength = _spell(term)
    return f"({spelling})" if strength < outer else spelling


def show_index(index: Index) -> str:
    name, offset = index
    return str(offset) if name is None else f"{name} + {offset}" if offset else name


def _spell(term: Term) -> tuple[str, int]:
    tag, *rest = term
    match term:
        case ("num", value):
            short = brief(value)
            spelling = text(value) if short.startswith("~") else short
            return spelling, _PRODUCT if "/" in spelling else _SIGN if value < 0 else _ATOM
        case ("var", name, *indices):
            return (f"{name}[{', '.join(map(show_index, indices))}]" if indices else name), _ATOM
        case ("count", index):
            return show_index(index), _SUM if all(index) else _ATOM
        case ("len", name):
            return f"len({name})", _ATOM
        case ("delta", i, j):
            return f"delta({show_index(i)}, {show_index(j)})", _ATOM
        case ("add", first, *others):
            tail = (
                f" - {show(x[1], _PRODUCT)}" if x[0] == "neg" else f" + {show(x, _PRODUCT)}" for x in others
            )
            return show(first, _SUM) + "".join(tail), _SUM
        case ("mul", first, *others):
            return "*".join([show(first, _PRODUCT), *(show(x, _POWER) for x in others)]), _PRODUCT
        case ("div", top, bottom):
            return f"{show(top, _PRODUCT)}/{show(bottom, _POWER)}", _PRODUCT
        case ("neg", x):
            return f"-{show(x, _PRODUCT)}", _PRODUCT
        case ("pow", base, power):
            return f"{show(base, _ATOM)}**{show(power, _ATOM)}", _POWER
        case ("not", x):
            return f"not {show(x, _SUM)}", _NOT
        case ("and", (first, low, middle), (second, same, high)) if (
            middle == same and {first, second} <= RELATIONS.keys()
        ):
            return f"{show((first, low, middle))} {second} {show(high, _SUM)}", _COMPARE
        case ("and" | "or", *_):
            return f" {tag} ".join(show(x, _NOT) for x in rest), _AND if tag == "and" else _OR
        case ("series", name, stop, body):
            return f"sum({show(body)} for {name} in range({show_index(stop)}))", _ATOM
        case ("sum" | "max_over" | "min_over" | "all" | "any", *_):
            loops = ""
            while term[0] == tag:
                loops, term = f"{loops} for {term[1]} in {term[2]}", term[3]
            return f"{tag.removesuffix('_over')}({show(term)}{loops})", _ATOM
    if tag in RELATIONS:
        return f"{show(rest[0], _SUM)} {tag} {show(rest[1], _SUM)}", _COMPARE
    return f"{tag}({', '.join(map(show, rest))})", _ATOM
