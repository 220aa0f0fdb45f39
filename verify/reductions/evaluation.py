"""The kernel's terms on an instance's data: a Python value, or an expression in the choices of a witness.

Each term is compiled once, to a function of the data and of the elements that its free indices stand for.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, reduce
from itertools import product
from math import floor
from typing import Any

from verify.kernel.errors import InputError, LimitError
from verify.kernel.reduction.question import bits, narrowed
from verify.kernel.symbolic.evaluation import Evaluator
from verify.kernel.symbolic.notation import IN_SUBSET, show
from verify.kernel.symbolic.notions import in_piece, minus, unfolded
from verify.kernel.symbolic.polynomials import MAX_BITS
from verify.kernel.symbolic.terms import (
    BOOL,
    FORMULAS,
    NAT,
    RELATIONS,
    TRUE,
    UNIT,
    ZERO,
    Index,
    Term,
    free_names,
    quantified,
)
from verify.reductions import unknowns
from verify.reductions.data import Data, Piece, Undefined, label
from verify.reductions.loops import Code, Guards, Names
from verify.reductions.unknowns import (
    OPEN,
    Cases,
    Linear,
    Literal,
    Number,
    as_number,
    at_least,
    both,
    branches,
    indicator,
    junction,
    merged,
    mixture,
    negation,
    same,
    times,
    total,
)

# What a step of a loop costs, in plain steps, if its result depends on the witness and so must be kept.
_OPEN_STEP = 16

_compiled = lru_cache(maxsize=1 << 12)


def evaluate(term: Term, data: Data) -> Any:
    """A truth, a number or an element. A subset is a list of its members, and any other array a dict."""
    return compiled(term)(data, {})


@_compiled
def compiled(term: Term) -> Code:
    """It refuses a term that has no exact value on finite data."""
    binders, term = [], unfolded(term)
    while term[0] == "array":
        binders.append(term[1:3])
        term = term[3]
    if binders and term[:2] == ("member", BOOL):
        keys = _keys(binders, holds := ("==", ("delta", term[2], IN_SUBSET), UNIT))
        is_member = truth(holds)
        return lambda data, at: [key for key, inner in keys(data, at) if is_member(data, inner)]
    entry = element(term[2]) if term[0] == "member" else truth(term) if term[0] in FORMULAS else number(term)
    keys = _keys(binders, ("==", ZERO, ZERO))
    return (lambda data, at: {key: entry(data, inner) for key, inner in keys(data, at)}) if binders else entry


def _keys(binders: Sequence[tuple[str, Any]], guard: Term) -> Code:
    loops = [loop(quantified(binders[n:], guard, "any")) for n in range(len(binders))]

    def keys(data: Data, at: Names, start: tuple[Any, ...] = ()) -> Iterator[tuple[Any, Names]]:
        for inner in loops[len(start)](data, at):
            key = (*start, inner[binders[len(start)][0]])
            if len(key) < len(loops):
                yield from keys(data, inner, key)
            else:
                yield key if start else key[0], inner

    return keys


@_compiled
def loop(binder: Term) -> Code:
    """The names at each step of a binder, without some steps that cannot change its value."""
    name, elements = binder[1], _range(binder)

    def steps(data: Data, at: Names) -> Iterator[Names]:
        inner = dict(at)
        for inner[name] in elements(data, at):
            data.spend(1)
            yield inner

    return steps


def _range(binder: Term) -> Code:
    tag, name, over, *_, body = binder
    if tag in ("series", "chain"):
        low, high = (_known(("count", end)) for end in binder[2:4])
        return lambda data, at: range(low(data, at), high(data, at))
    if over == NAT:
        if (end := Evaluator.end_of(binder)) is None:
            raise InputError(f"{show(binder)} has infinitely many cases; loop over range(n)")
        last = _known(end)
        return lambda data, at: range(floor(last(data, at)) + 1)
    guard = {"all": body, "any": body, "sum": ("!=", body, ZERO)}.get(tag, ("==", ZERO, ZERO))
    return Guards(name, truth, element).loop(over, guard, tag != "all")


def _values(binder: Term, body: Code) -> Code:
    steps = loop(binder)

    def values(data: Data, at: Names) -> Iterator[Any]:
        for inner in steps(data, at):
            if (kind := type(value := body(data, inner))) is not bool and kind is not int:
                data.spend(1 if kind is Literal or kind is Linear else _OPEN_STEP)
            yield value

    return values


def _known(term: Term) -> Code:
    code = number(term)

    def value(data: Data, at: Names) -> Any:
        if isinstance(found := code(data, at), Linear):
            raise InputError(
                f"{show(term)} depends on the witness, so it is no divisor, exponent or range's end"
            )
        return found

    return value


@_compiled
def truth(formula: Term) -> Code:
    match formula:
        case ("not", inner):
            code = truth(inner)
            return lambda data, at: negation(code(data, at))
        case ("implies", condition, inner):
            return truth(("or", ("not", condition), inner))
        case ("and" | "or" as tag, *parts):
            return _junction(tag == "or", list(map(truth, parts)))
        case ("all" | "any" as tag, _, _, body):
            values = _values(formula, truth(body))
            return lambda data, at: junction(tag == "any", values(data, at))
        case ("==", ("delta", i, j), value) if value == UNIT:
            return _same(i, j)
        case ("==", ("delta", _, _) as delta, value) if value == ZERO:
            return truth(("not", ("==", delta, UNIT)))
        case (">", ("sum", _, _, ("delta", index, (("inject", union, n, _), 0))), _) if formula == in_piece(
            union, n, index
        ):
            return _tested(element(index), lambda data, x: x[0] == n)
        case (">=", a, b):
            left, right = number(a), number(b)
            return lambda data, at: at_least(left(data, at), right(data, at))
        case (relation, a, b) if relation in RELATIONS:
            up, down = (">=", a, b), (">=", b, a)
            equal = ("and", up, down)
            return truth(
                {"<=": down, "<": ("not", up), ">": ("not", down), "==": equal}.get(relation, ("not", equal))
            )
    raise InputError(f"{show(formula)} cannot be evaluated on an instance: make what it seeks a witness")


def _junction(is_any: bool, parts: Sequence[Code]) -> Code:
    def value(data: Data, at: Names) -> Any:
        undecided = []
        for part in parts:
            if (found := part(data, at)) is is_any:
                return is_any
            if type(found) is not bool:
                undecided.append(found)
        return junction(is_any, undecided) if undecided else not is_any

    return value


def _same(i: Index, j: Index) -> Code:
    match i:
        case (("map", name, target, first, *rest), 0) if target == BOOL and j == IN_SUBSET:
            return _tested(_key([first, *rest]), lambda data, key: data.members(name).get(key, False))
    left, right = element(i), element(j)
    return lambda data, at: same(left(data, at), right(data, at))


def _tested(subject: Code, test: Callable[[Data, Any], Any]) -> Code:
    def value(data: Data, at: Names) -> Any:
        if type(x := subject(data, at)) is not Cases:
            return test(data, x)
        return junction(True, (both(condition, test(data, each)) for condition, each in branches(x)))

    return value


def _mapped(
    subject: Code, function: Callable[[Data, Any], Any], combine: Callable[..., Any] = merged
) -> Code:
    def value(data: Data, at: Names) -> Any:
        if type(x := subject(data, at)) not in OPEN:
            return function(data, x)
        return combine((condition, function(data, each)) for condition, each in branches(x))

    return value


def _key(indices: Sequence[Index]) -> Code:
    parts = list(map(element, indices))

    def value(data: Data, at: Names) -> Any:
        key = tuple([part(data, at) for part in parts])
        if OPEN.isdisjoint(map(type, key)):
            return key
        ways = (zip(*way, strict=True) for way in product(*map(branches, key)))
        return Cases({values: both(*conditions) for conditions, values in ways})

    return value if len(parts) > 1 else parts[0]


def _entry(name: str, indices: Sequence[Index], combine: Callable[..., Any]) -> Code:
    def look_up(data: Data, key: Any) -> Any:
        try:
            return data.values[name][key]
        except (KeyError, IndexError):
            raise Undefined(f"{name} has no entry {key!r}") from None

    return _mapped(_key(indices), look_up, combine) if indices else lambda data, at: data.values[name]


def _conditional(condition: Term, first: Code, second: Code, combine: Callable[..., Any]) -> Code:
    test = truth(condition)

    def value(data: Data, at: Names) -> Any:
        if type(holds := test(data, at)) is bool:
            return (first if holds else second)(data, at)
        return combine([(holds, first(data, at)), (negation(holds), second(data, at))])

    return value


@_compiled
def element(index: Index) -> Code:
    head, offset = index
    if head is None:
        return lambda data, at: offset
    if offset:
        return number(("add", ("count", (head, 0)), ("num", offset)))
    match head:
        case str():
            return lambda data, at: at[head]
        case ("label", labels, n):
            value = label(labels[1 + n])
            return lambda data, at: value
        case ("map", _, target, _, *_) if target == BOOL:
            return element((("choose", ("==", ("delta", index, IN_SUBSET), UNIT), (None, 1), (None, 0)), 0))
        case ("map", name, _, *indices):
            return _entry(name, indices, merged)
        case ("tuple", _, *indices):
            return _key(indices)
        case ("inject", _, n, inner):
            return _mapped(element(inner), lambda data, x: Piece(n, x))
        case ("component", ("product", *_), n, inner):
            return _mapped(element(inner), lambda data, x: x[n])
        case ("component", _, n, inner):
            return _mapped(
                element(inner), lambda data, x: x[1] if x[0] == n else _undefined(("count", index))
            )
        case ("choose", condition, i, j):
            return _conditional(condition, element(i), element(j), merged)
        case ("steps", count):
            code = number(count)
            return lambda data, at: n if at_least(n := code(data, at), 0) is True else _undefined(count)
    return _argmax(head)


def _argmax(head: Term) -> Code:
    steps, body = loop(head), _known(head[3])
    # The best of an indicator is the first element that meets its condition, which guards may lead to.
    is_indicator = head[3][0] == "if" and head[3][2:] == (UNIT, ZERO)
    likely = loop(("any", *head[1:3], head[3][1] if is_indicator else ("not", TRUE)))

    def value(data: Data, at: Names) -> Any:
        for inner in likely(data, at):
            if body(data, inner):
                return inner[head[1]]
        scores = {inner[head[1]]: body(data, inner) for inner in steps(data, at)}
        return max(scores, key=scores.__getitem__) if scores else _undefined(("count", (head, 0)))

    return value


def _undefined(term: Term) -> Any:
    raise Undefined(f"{show(term)} may be undefined on this instance")


@_compiled
def number(term: Term) -> Code:
    match term:
        case ("num", value):
            constant = narrowed(value)
            return lambda data, at: constant
        case ("var", name, *indices):
            return _entry(name, indices, mixture)
        case ("count", index):
            code = element(index)
            return lambda data, at: as_number(code(data, at))
        case ("len", over):
            return lambda data, at: data.size(over)
        case ("delta", i, j):
            code = _same(i, j)
            return lambda data, at: indicator(code(data, at))
        case ("if", condition, a, b):
            return _conditional(condition, number(a), number(b), mixture)
        case ("neg", x):
            return number(("mul", x, ("num", -1)))
        case ("abs", x):
            return number(("max", x, minus(ZERO, x)))
        case ("quotient", a, b):
            return number(("if", ("==", b, ZERO), ZERO, ("div", a, b)))
        case ("div" | "pow", a, b):
            left, right = number(a), _known(b)
            return _kept(
                term, lambda data, at: _divided_or_raised(term, data, left(data, at), right(data, at))
            )
        case ("add" | "mul" | "max" | "min" as tag, *terms):
            parts = list(map(number, terms))
            return lambda data, at: _combined(term, tag, data, (part(data, at) for part in parts))
        case (tag, *_, body) if tag in _FOLDED:
            return _folded(term, _FOLDED[tag], _values(term, number(body)))
        case ("least" | "greatest" as tag, collection):
            return _folded(term, "min" if tag == "least" else "max", _collected(collection))
    raise InputError(
        f"{show(term)} cannot be evaluated on an instance: use rational arithmetic and finite sums"
    )


_FOLDED = {"sum": "add", "series": "add", "prod": "mul", "chain": "mul", "max_over": "max", "min_over": "min"}


def _folded(term: Term, tag: str, values: Code) -> Code:
    return _kept(term, lambda data, at: _combined(term, tag, data, values(data, at)))


def _kept(term: Term, code: Code) -> Code:
    """A costly value that depends on one index at most is kept, since loops around it repeat it."""
    names = list(free_names(term))

    def value(data: Data, at: Names) -> Any:
        if len(key := (code, *[(name, at[name]) for name in names if name in at])) > 2:
            return code(data, at)
        if key not in data.remembered:
            data.remembered[key] = code(data, at)
        return data.remembered[key]

    return value


def _collected(collection: Term) -> Code:
    """The numbers that an optimum with a filter is taken over."""
    if collection[0] == "every":
        raise InputError(f"an optimum over {collection[1]} cannot be evaluated on an instance")
    if collection[0] == "value":
        code = number(collection[1])
        return lambda data, at: [code(data, at)]
    inner = _collected(collection[-1])
    if collection[0] == "each":
        steps = loop(collection)
        return lambda data, at: [x for names in steps(data, at) for x in inner(data, names)]
    test = truth(collection[1])

    def filtered(data: Data, at: Names) -> Any:
        if type(holds := test(data, at)) is not bool:
            raise InputError(
                f"max and min cannot filter by the witness, as {show(collection[1])} does; use all"
            )
        return inner(data, at) if holds else []

    return filtered


def _combined(term: Term, tag: str, data: Data, numbers: Iterator[Number]) -> Number:
    def combine(a: Number, b: Number) -> Number:
        sizes = [len(x.weights) if isinstance(x, Linear) else 0 for x in (a, b)]
        data.spend(_OPEN_STEP * (sizes[0] * sizes[1] if tag == "mul" else sum(sizes)))
        if tag == "mul":
            return times(a, b)
        first = at_least(a, b) if tag == "max" else at_least(b, a)
        return mixture([(first, a), (negation(first), b)])

    if tag == "add":
        return total(numbers)
    listed = list(numbers)
    return reduce(combine, listed) if listed else 1 if tag == "mul" else _undefined(term)


def _divided_or_raised(term: Term, data: Data, a: Number, b: Any) -> Number:
    if term[0] == "div":
        return unknowns.quotient(a, b) if b else _undefined(term)
    # The language gives a real exponent a meaning only on a positive base.
    is_real = term[2][0] not in ("num", "count")
    if (
        b.denominator != 1
        or (is_real and at_least(0, a) is not False)
        or (b < 0 and (isinstance(a, Linear) or not a))
    ):
        return _undefined(term)
    if abs(b) * (MAX_BITS // 8 if isinstance(a, Linear) else bits(a)) > MAX_BITS:
        raise LimitError(f"{show(term)} is past the limit on powers")
    if isinstance(a, Linear):
        return _combined(term, "mul", data, iter([a] * int(b)))
    return a ** int(b) if b >= 0 else unknowns.quotient(1, a ** int(-b))
