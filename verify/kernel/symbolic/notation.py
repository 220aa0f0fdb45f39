"""Terms as statement text that reads back with the same meaning."""

from collections.abc import Sequence

from verify.kernel.numbers import brief, text
from verify.kernel.symbolic.arrays import (
    COLON,
    REDUCTIONS,
    entry_by_entry,
    first_index,
    in_arrays,
    is_infinite_sum,
    revealed,
)
from verify.kernel.symbolic.notions import in_piece
from verify.kernel.symbolic.signatures import spell_set
from verify.kernel.symbolic.terms import (
    BOOL,
    NAT,
    RELATIONS,
    UNIT,
    ZERO,
    Index,
    Set,
    Term,
    nameless,
    space_of,
    subterms,
    whole,
)

_IF, _OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(10)
_LOOPS = REDUCTIONS | {"series": "sum", "chain": "prod", "argmax": "argmax", "array": ""}
_LOOPS |= {"all": "all", "forall": "all", "any": "any", "exists": "any", "each": "", "every": "", "where": ""}
IN_SUBSET: Index = (("label", BOOL, 1), 0)
_OUTSIDE: Index = (("label", BOOL, 0), 0)

Spelling = tuple[str, int]  # the text, and how tightly it binds


def show(term: Term, outer: int = _IF) -> str:
    spelling, strength = _spelled(in_arrays(term))
    return f"({spelling})" if strength < outer else spelling


def _spelled(term: Term) -> Spelling:
    for kind in (_operation, _of_arrays, _formula, _reference, _element):
        if (found := kind(term)) is not None:
            return found
    return _loop(term) or _plain(term), _ATOM


def show_definition(call: Term, *, with_spaces: bool = False) -> str:
    """Such as `T(v)[s] = ...`. An index has its set beside it, unless the body shows that set."""
    binders, count = _binders(call[2]), first_index(call) - 3
    body, indices = binders[-1][3] if binders else call[2], binders[count:]
    is_subset = len(indices) == 1 and body[:2] == ("member", BOOL)
    if indices and (is_subset or all(name.startswith("_") for _, name, _, _ in indices)):
        body, indices = indices[0], []
    parameters = [_ranging(binder) if with_spaces else binder[1] for binder in binders[:count]]
    spelled = [x[1] if _shows_its_set(x) and not with_spaces else _ranging(x) for x in indices]
    return f"{_applied(call[1], parameters, spelled)} = {show(body)}"


def _binders(body: Term) -> list[Term]:
    return [body, *_binders(body[3])] if body[0] in ("lambda", "array") else []


def _shows_its_set(binder: Term) -> bool:
    """Whether a named set's index stands as it is in some array, and in no array over a larger set."""
    index, inner = (binder[1], 0), list(subterms(binder))
    places = {x[0] for x in inner if index in x}
    return isinstance(binder[2], str) and "inject" not in places and bool(places & {"var", "map", "member"})


def show_index(index: Index, outer: int = _IF) -> str:
    spelling, strength = _index(index)
    return f"({spelling})" if strength < outer else spelling


def _index(index: Index) -> Spelling:
    head, offset = index
    if head is None:
        return str(offset), _ATOM
    if offset:
        return f"{show_index((head, 0), _SUM)} + {offset}", _SUM
    return (head, _ATOM) if isinstance(head, str) else _spelled(head)


def _applied(name: str, arguments: Sequence[str], indices: Sequence[str]) -> str:
    while indices and indices[-1] == COLON[0]:
        indices = indices[:-1]
    return name + f"({', '.join(arguments)})" * bool(arguments) + f"[{', '.join(indices)}]" * bool(indices)


def _plain(term: Term) -> str:
    if term[0].startswith("norm_"):
        return f"norm({show(term[1])}, {term[0].removeprefix('norm_')})"
    return f"{term[0]}({', '.join(map(show, term[1:]))})"


def _operation(term: Term) -> Spelling | None:
    match term:
        case ("num", value):
            short = brief(value)
            spelling = text(value) if short.startswith("~") else short
            return spelling, _PRODUCT if "/" in spelling else _SIGN if value < 0 else _ATOM
        case ("add", first, *others):
            signed = ((" - ", x[1]) if x[0] == "neg" else (" + ", x) for x in others)
            return show(first, _SUM) + "".join(sign + show(x, _PRODUCT) for sign, x in signed), _SUM
        case ("mul", first, *others):
            start = show(first, _POWER if in_arrays(first)[0] == "matmul" else _PRODUCT)
            return "*".join([start, *(show(x, _POWER) for x in others)]), _PRODUCT
        case ("div", top, bottom):
            return f"{show(top, _PRODUCT)}/{show(bottom, _POWER)}", _PRODUCT
        case ("neg", x):
            return f"-{show(x, _PRODUCT)}", _PRODUCT
        case ("pow", base, power):
            return f"{show(base, _ATOM)}**{show(power, _ATOM)}", _POWER
        case ("if", condition, a, b):
            return f"{show(a, _OR)} if {show(entry_by_entry(condition), _OR)} else {show(b)}", _IF
        case ("choose", condition, i, j):
            return f"{show_index(i, _OR)} if {show(entry_by_entry(condition), _OR)} else {show_index(j)}", _IF
        case ("lambda", name, _, body):
            return f"lambda {name}: {show(body)}", _IF
    return None


def _of_arrays(term: Term) -> Spelling | None:
    match term:
        case ("matmul", left, right):
            start = show(left, _PRODUCT if left[0] == "matmul" else _POWER)
            return f"{start} @ {show(right, _POWER)}", _PRODUCT
        case ("spread", array, kept):
            return f"{show(array, _ATOM)}[{', '.join(':' if x else 'None' for x in kept)}]", _ATOM
        case ("transpose", matrix):
            return f"{show(matrix, _ATOM)}.T", _ATOM
        case ("reduce", tag, array, axis):
            return f"{REDUCTIONS[tag]}({show(array)}{'' if axis is None else f', axis={axis}'})", _ATOM
    return None


def _formula(term: Term) -> Spelling | None:
    if (test := _test_of_elements(term)) is not None:
        return test, _COMPARE
    match term:
        case ("not", x):
            return f"not {show(x, _SUM)}", _NOT
        case ("and", ("implies", a, b), ("implies", c, d)) if (a, b) == (d, c):
            return f"iff({show(a)}, {show(b)})", _ATOM
        case ("and", a, b) if _is_comparison(a := in_arrays(a)) and _is_comparison(b := in_arrays(b)):
            first, middle, again, last = (show(side, _SUM) for side in (*a[1:], *b[1:]))
            if middle == again:
                return f"{first} {a[0]} {middle} {b[0]} {last}", _COMPARE
            return f"{first} {a[0]} {middle} and {again} {b[0]} {last}", _AND
        case ("and" | "or" as tag, *rest):
            return f" {tag} ".join(show(x, _NOT) for x in rest), _AND if tag == "and" else _OR
        case ("declared", value):
            return f"{declared_name(value)} in {spell_space(space_of(value))}", _COMPARE
        case ("Simplex", value):
            return f"{show(value, _SUM)} in {spell_set(('Simplex', *space_of(value)[1:]))}", _COMPARE
        case (relation, left, right) if relation in RELATIONS:
            return f"{show(left, _SUM)} {relation} {show(right, _SUM)}", _COMPARE
    return None


def declared_name(value: Term) -> str:
    """A value as it stands before `in`. A function is spelled without its arguments."""
    body = _binders(value)[-1][3] if value[0] == "lambda" else value
    return str(body[1]) if value[0] == "lambda" and body[0] == "apply" else show(value, _SUM)


def _is_comparison(formula: Term) -> bool:
    return formula[0] in RELATIONS and formula[1][0] != "delta" and _piece_tested(formula) is None


def _test_of_elements(formula: Term) -> str | None:
    match formula:
        case ("==", ("delta", i, j), number) if number in (ZERO, UNIT):
            return _same_index(i, j, number == UNIT)
    tested = _piece_tested(formula)
    return tested and f"{show_index(tested[0], _SUM)} in {spell_set(tested[1])}"


def _piece_tested(formula: Term) -> tuple[Index, Set] | None:
    match formula:
        case (">", ("sum", _, _, ("delta", i, (("inject", union, n, _), 0))), _):
            if _stands_apart(union, n) and formula == in_piece(union, n, i):
                return i, union[1 + n]
    return None


def _stands_apart(union: Term, n: int) -> bool:
    """Whether no element of this piece is spelled like an element of another."""
    return not any(_overlap(union[1 + n], piece) for m, piece in enumerate(union[1:]) if m != n)


def _overlap(a: Set, b: Set) -> bool:
    match a, b:
        case (("union", *pieces), other) | (other, ("union", *pieces)):
            return any(_overlap(piece, other) for piece in pieces)
        case ("product", *ours), ("product", *theirs):
            return len(ours) == len(theirs) and all(map(_overlap, ours, theirs))
        case ("labels", *ours), ("labels", *theirs):
            return not set(ours).isdisjoint(theirs)
    return bool(a == b)


def _same_index(i: Index, j: Index, truth: bool) -> str:
    word = "in" if truth else "not in"
    match i[0] if j == IN_SUBSET else None:
        case ("map", name, _, *leading, last):
            return f"{show_index(last, _SUM)} {word} {_applied(name, [], list(map(show_index, leading)))}"
        case ("call", *_, ("member", _, last)) as call if first_index(call) < len(call):
            return f"{show_index(last, _SUM)} {word} {show(call[:-1])}"
    return f"{show_index(i, _SUM)} {'==' if truth else '!='} {show_index(j, _SUM)}"


def spell_space(space: Term) -> str:
    """As in a declaration. A function's last indices are the axes of its result."""
    kind, *sets = space
    if kind == "Function":
        count = max((n for n, x in enumerate(sets, 1) if x and (x[0] == "Real" or x[2:])), default=1)
        result = ("Real", *(x[1] for x in sets[count:] if x))
        return f"Function({', '.join(map(spell_set, [*sets[:count], result]))})"
    return spell_set(("Subset", *sets[:-1]) if kind == "Map" and sets[1:] and sets[-1] == BOOL else space)


def _reference(term: Term) -> Spelling | None:
    """A variable, a call or an index."""
    match term:
        case ("var", name, *indices) | ("map", name, _, *indices):
            name = "not'" if name == "not" else name  # or `not - x > 0` would be a negation
            return _applied(name, [], list(map(show_index, indices))), _ATOM
        case ("call" | "apply" as tag, name, *_):
            arguments, last = term[2 + (tag == "call") : first_index(term)], term[first_index(term) :]
            return _applied(name, list(map(show, arguments)), list(map(show, last))), _ATOM
        case ("inv", matrix, i, j):
            return _applied("inv", [show(matrix)], [show_index(i), show_index(j)]), _ATOM
        case ("count", index) | ("member", _, index):
            return _index(index)
        case ("steps", number):
            return show(number, _SUM), _SUM
        case ("len" | "eye" as tag, domain):
            return f"{tag}({spell_set(domain)})", _ATOM
        case ("delta", i, j):
            return f"delta({show_index(i)}, {show_index(j)})", _ATOM
    return None


def _element(term: Term) -> Spelling | None:
    """One of a constructed set. Where pieces of a union overlap, the number of the piece is shown."""
    match term:
        case ("tuple", _, *indices):
            return f"({', '.join(map(show_index, indices))})", _ATOM
        case ("label", (_, *labels), n):
            return labels[n] if labels[n].isdecimal() else f'"{labels[n]}"', _ATOM
        case ("inject", union, n, index):
            return _index(index) if _stands_apart(union, n) else (f"inject({n}, {show_index(index)})", _ATOM)
        case ("component", ("union", *pieces) as union, n, index) if _stands_apart(union, n):
            return f"cast({spell_set(pieces[n])}, {show_index(index)})", _ATOM
        case ("component", _, n, index):
            return f"{show_index(index, _ATOM)}[{n}]", _ATOM
    return None


def _loop(term: Term) -> str | None:
    match term:
        case ("limit", (_, _, _, ("series", t, _, _, body))) if is_infinite_sum(term):
            return f"sum({show(body)} for {t} in {NAT})"
        case ("limit" | "converges" | "tends" as tag, sequence, *limit):
            _, k, _, body = revealed(sequence)
            sequence = f"{show(body)} for {k} in {NAT}"
            return f"{tag}([{sequence}], {show(limit[0])})" if limit else f"{tag}({sequence})"
        case ("sum", name, _, ("if", test, one, zero)) if (one, zero) == (UNIT, ZERO):
            members, condition = f"{name} for {_ranging(term)}", show(test, _OR)
            subset = condition.removeprefix(f"{name} in ")
            return (
                f"len({subset})"
                if subset.isidentifier() and test[0] == "=="
                else f"len({{{members} if {condition}}})"
            )
        case ("least" | "greatest" as tag, collection):
            return f"{'min' if tag == 'least' else 'max'}({_comprehension(collection)})"
        case ("array", name, _, ("member", _, (("choose", test, i, j), 0))) if (i, j) == (
            IN_SUBSET,
            _OUTSIDE,
        ):
            return f"{{{name} for {_ranging(term)} if {show(test, _OR)}}}"
        case ("array", _, _, body):
            return f"[{show(body)} for {_ranging(term)}]"
        case ("argmax", _, _, ("neg", body)):
            return f"argmin({show(body)} for {_ranging(term)})"
        case ("argmax", _, _, body):
            return f"argmax({show(body)} for {_ranging(term)})"
    return f"{_LOOPS[term[0]]}({_comprehension(term)})" if term[0] in _LOOPS else None


def loops_of(term: Term) -> tuple[Term, list[tuple[str, Term] | Term]]:
    """The element of a comprehension, and its clauses: each is a filter, or a name with its binder."""
    word, clauses = _LOOPS[term[0]], list[tuple[str, Term] | Term]()
    while _LOOPS.get((term := in_arrays(term))[0]) == word and term[0] != "array":
        clauses.append(term[1] if term[0] == "where" else ("for", term))
        binder, term = term, term[-1]
        otherwise = {"sum": (ZERO,), "prod": (UNIT,), "all": ()}.get(word)
        if term[0] == "and" and word == "any" and is_simplex(binder, term[1]):
            clauses.append(term[1])
            term = term[2] if len(term) == 3 else ("and", *term[2:])
        while term[0] == ("implies" if word == "all" else "if") and term[3:] == otherwise:
            clauses.append(term[1])
            term = term[2]
    return (term[1] if term[0] == "value" else term), clauses


def is_simplex(binder: Term, condition: Term) -> bool:
    """Whether a condition says just that the binder's array is in a simplex."""
    if binder[0] not in ("forall", "exists", "every") or condition[0] != "Simplex" or binder[2][0] != "Real":
        return False
    return nameless(condition[1]) == nameless(whole(binder[1], binder[2]))


def _comprehension(term: Term) -> str:
    element, clauses = loops_of(term)
    words = []
    for before, clause in zip([("",), *clauses], clauses, strict=False):
        if clause[0] == "for":
            words.append(f"for {_ranging(clause[1])}")
        elif before[0] == "for" and is_simplex(before[1], clause):
            words[-1] = f"for {before[1][1]} in {spell_set(('Simplex', *before[1][2][1:]))}"
        else:
            words.append(f"if {show(clause, _OR)}")
    return " ".join([show(element), *words])


def _ranging(binder: Term) -> str:
    """Such as `i in I`."""
    tag, name, domain = binder[:3]
    if tag in ("series", "chain"):
        ends = binder[3:4] if domain == (None, 0) else binder[2:4]
        return f"{name} in range({', '.join(map(show_index, ends))})"
    is_variable = tag in ("forall", "exists", "every", "lambda")
    return f"{name} in {spell_space(domain) if is_variable else spell_set(domain)}"
