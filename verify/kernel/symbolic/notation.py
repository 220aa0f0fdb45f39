"""Terms as statement text that reads back with the same meaning."""

from collections.abc import Iterable, Sequence

from verify.kernel.numbers import brief, text
from verify.kernel.symbolic.arrays import COLON, REDUCTIONS, first_index, in_arrays, is_infinite_sum, revealed
from verify.kernel.symbolic.notions import in_piece
from verify.kernel.symbolic.signatures import spell_set
from verify.kernel.symbolic.terms import (
    BOOL,
    NAT,
    RELATIONS,
    UNIT,
    ZERO,
    Index,
    Term,
    nameless,
    space_of,
    whole,
)

_IF, _OR, _AND, _NOT, _COMPARE, _SUM, _PRODUCT, _SIGN, _POWER, _ATOM = range(10)
_LOOPS = REDUCTIONS | {"series": "sum", "chain": "prod", "argmax": "argmax", "array": ""}
_LOOPS |= {"all": "all", "forall": "all", "any": "any", "exists": "any", "each": "", "every": "", "where": ""}
IN_SUBSET: Index = (("label", BOOL, 1), 0)

Spelling = tuple[str, int]  # the text, and how tightly it binds


def show(term: Term, outer: int = _IF) -> str:
    term = in_arrays(term)
    spelling, strength = _operation(term) or _formula(term) or _reference(term) or _loop(term) or _plain(term)
    return f"({spelling})" if strength < outer else spelling


def show_definition(call: Term) -> str:
    """Such as `T(v)[s] = ...`."""
    body, names = call[2], list[str]()
    while body[0] in ("lambda", "array"):
        names, body = [*names, body[1]], body[3]
    count = first_index(call) - 3
    hidden = [(name, binder[2]) for name, binder in zip(names, _binders(call[2]), strict=True)][count:]
    if hidden and (
        all(name.startswith("_") for name, _ in hidden) or (len(hidden) == 1 and body[:2] == ("member", BOOL))
    ):
        hidden, body = [], _binders(call[2])[count]
    indices = [
        name if isinstance(domain, str) else f"{name} in {spell_set(domain)}" for name, domain in hidden
    ]
    return f"{_applied(call[1], names[:count], indices)} = {show(body)}"


def _binders(body: Term) -> list[Term]:
    return [body, *_binders(body[3])] if body[0] in ("lambda", "array") else []


def show_index(index: Index, outer: int = _IF) -> str:
    head, offset = index
    if head is None:
        return str(offset)
    spelling = head if isinstance(head, str) else show(head, _SUM if offset else outer)
    return (
        spelling if not offset else f"({spelling} + {offset})" if outer > _SUM else f"{spelling} + {offset}"
    )


def _applied(name: str, arguments: Sequence[str], indices: Sequence[str]) -> str:
    while indices and indices[-1] == COLON[0]:
        indices = indices[:-1]
    return name + f"({', '.join(arguments)})" * bool(arguments) + f"[{', '.join(indices)}]" * bool(indices)


def _listed(terms: Iterable[Term]) -> str:
    return ", ".join(map(show, terms))


def _plain(term: Term) -> Spelling:
    if term[0].startswith("norm_"):
        return f"norm({show(term[1])}, {term[0].removeprefix('norm_')})", _ATOM
    return f"{term[0]}({_listed(term[1:])})", _ATOM


def _operation(term: Term) -> Spelling | None:
    match term:
        case ("num", value):
            short = brief(value)
            spelling = text(value) if short.startswith("~") else short
            return spelling, _PRODUCT if "/" in spelling else _SIGN if value < 0 else _ATOM
        case ("add", first, *others):
            tail = (
                f" - {show(x[1], _PRODUCT)}" if x[0] == "neg" else f" + {show(x, _PRODUCT)}" for x in others
            )
            return show(first, _SUM) + "".join(tail), _SUM
        case ("mul", first, *others):
            start = show(first, _POWER if in_arrays(first)[0] == "matmul" else _PRODUCT)
            return "*".join([start, *(show(x, _POWER) for x in others)]), _PRODUCT
        case ("div", top, bottom):
            return f"{show(top, _PRODUCT)}/{show(bottom, _POWER)}", _PRODUCT
        case ("matmul", left, right):
            return (
                f"{show(left, _PRODUCT if left[0] == 'matmul' else _POWER)} @ {show(right, _POWER)}",
                _PRODUCT,
            )
        case ("spread", array, kept):
            return f"{show(array, _ATOM)}[{', '.join(':' if x else 'None' for x in kept)}]", _ATOM
        case ("transpose", matrix):
            return f"{show(matrix, _ATOM)}.T", _ATOM
        case ("reduce", tag, array, axis):
            return f"{REDUCTIONS[tag]}({show(array)}{'' if axis is None else f', axis={axis}'})", _ATOM
        case ("neg", x):
            return f"-{show(x, _PRODUCT)}", _PRODUCT
        case ("pow", base, power):
            return f"{show(base, _ATOM)}**{show(power, _ATOM)}", _POWER
        case ("if", condition, a, b):
            return f"{show(a, _OR)} if {show(condition, _OR)} else {show(b)}", _IF
        case ("choose", condition, i, j):
            return f"{show_index(i, _OR)} if {show(condition, _OR)} else {show_index(j)}", _IF
    return None


def _formula(term: Term) -> Spelling | None:
    match term:
        case ("==", ("delta", i, j), number) if number in (ZERO, UNIT) and COLON not in (i, j):
            return _same_index(i, j, number == UNIT), _COMPARE
        case (">", ("sum", _, _, ("delta", i, (("inject", union, n, _), 0))), _) if _is_piece_test(
            term, union, n, i
        ):
            return f"{show_index(i, _SUM)} in {spell_set(union[1 + n])}", _COMPARE
        case ("not", x):
            return f"not {show(x, _SUM)}", _NOT
        case ("and", a, b) if (chained := _chained(in_arrays(a), in_arrays(b))) is not None:
            return chained, _COMPARE
        case ("and" | "or" as tag, *rest):
            return f" {tag} ".join(show(x, _NOT) for x in rest), _AND if tag == "and" else _OR
        case ("declared" | "Simplex" as tag, value):
            return f"{_declared(value)} in {spell_space(value, tag)}", _COMPARE
        case (relation, left, right) if relation in RELATIONS:
            return f"{show(left, _SUM)} {relation} {show(right, _SUM)}", _COMPARE
    return None


def _is_piece_test(term: Term, union: Term, n: int, index: Index) -> bool:
    return union.count(union[1 + n]) == 1 and term == in_piece(union, n, index)


def _chained(a: Term, b: Term) -> str | None:
    if {a[0], b[0]} <= RELATIONS.keys() and a[1][0] != "delta" and show(a[2]) == show(b[1]):
        return f"{show(a)} {b[0]} {show(b[2], _SUM)}"
    return None


def _same_index(i: Index, j: Index, truth: bool) -> str:
    word = "in" if truth else "not in"
    match i[0], j[0]:
        case ("map", name, _, *leading, last), _ if j == IN_SUBSET:
            return f"{show_index(last, _SUM)} {word} {_applied(name, [], list(map(show_index, leading)))}"
        case ("call", *_, ("member", _, last)) as call, _ if j == IN_SUBSET and first_index(call) < len(call):
            return f"{show_index(last, _SUM)} {word} {show(call[:-1])}"
    return f"{show_index(i, _SUM)} {'==' if truth else '!='} {show_index(j, _SUM)}"


def _declared(value: Term) -> str:
    return (
        _binders(value)[-1][3][1]
        if value[0] == "lambda" and _binders(value)[-1][3][0] == "apply"
        else show(value, _SUM)
    )


def spell_space(value: Term, tag: str = "declared") -> str:
    kind, *sets = space_of(value)
    if kind == "Function":
        count = max(n for n, binder in enumerate(_binders(value), 1) if binder[0] == "lambda")
        result = ("Real", *(space[1] for space in sets[count:] if space))
        return f"Function({', '.join(map(spell_set, [*sets[:count], result]))})"
    return _space(("Simplex" if tag == "Simplex" else kind, *sets))


def _space(space: Term) -> str:
    return spell_set(
        ("Subset", *space[1:-1]) if space[0] == "Map" and space[2:] and space[-1] == BOOL else space
    )


def _reference(term: Term) -> Spelling | None:
    """A variable, a call or an index."""
    match term:
        case ("var", name, *indices) | ("map", name, _, *indices):
            return _applied(name, [], list(map(show_index, indices))), _ATOM
        case ("call" | "apply" as tag, name, *_):
            arguments, last = term[2 + (tag == "call") : first_index(term)], term[first_index(term) :]
            return _applied(name, list(map(show, arguments)), list(map(show, last))), _ATOM
        case ("inv", matrix, i, j):
            return _applied("inv", [show(matrix)], [show_index(i), show_index(j)]), _ATOM
        case ("count", index) | ("member", _, index):
            return show_index(index), _IF if _is_compound(index, "choose") else _SUM if all(
                index
            ) or _is_compound(index, "steps") else _ATOM
        case ("steps", number):
            return show(number, _SUM), _SUM
        case ("len" | "eye" as tag, domain):
            return f"{tag}({spell_set(domain)})", _ATOM
        case ("delta" | "tuple" as tag, *rest):
            return (
                f"{'delta' * (tag == 'delta')}({', '.join(map(show_index, rest[tag == 'tuple' :]))})",
                _ATOM,
            )
        case ("label", (_, *labels), n):
            return (labels[n] if labels[n].isdecimal() else f'"{labels[n]}"'), _ATOM
        case ("inject", (_, *pieces), n, index):
            return (
                show_index(index, _ATOM)
                if pieces.count(pieces[n]) == 1
                else f"inject({n}, {show_index(index)})"
            ), _ATOM
        case ("component", (kind, *pieces), n, index):
            plain = kind == "product" or pieces.count(pieces[n]) > 1
            return (
                f"{show_index(index, _ATOM)}[{n}]"
                if plain
                else f"cast({spell_set(pieces[n])}, {show_index(index)})"
            ), _ATOM
    return None


def _is_compound(index: Index, tag: str) -> bool:
    return isinstance(index[0], tuple) and index[0][0] == tag


def _loop(term: Term) -> Spelling | None:
    match term:
        case ("limit", (_, _, _, ("series", t, _, _, body))) if is_infinite_sum(term):
            return f"sum({show(body)} for {t} in {NAT})", _ATOM
        case ("limit" | "converges" | "tends" as tag, sequence, *limit):
            _, k, _, body = revealed(sequence)
            sequence = f"{show(body)} for {k} in {NAT}"
            return (f"{tag}([{sequence}], {show(limit[0])})" if limit else f"{tag}({sequence})"), _ATOM
        case ("least" | "greatest" as tag, collection):
            return f"{'min' if tag == 'least' else 'max'}({_comprehension(collection)})", _ATOM
        case ("array", name, domain, ("member", _, (("choose", condition, i, j), 0))) if (i, j[0][1:]) == (
            IN_SUBSET,
            (BOOL, 0),
        ):
            return f"{{{name} for {name} in {spell_set(domain)} if {show(condition, _OR)}}}", _ATOM
        case ("array", name, domain, body):
            return f"[{show(body)} for {name} in {spell_set(domain)}]", _ATOM
        case ("argmax", name, domain, ("neg", body)):
            return f"argmin({show(body)} for {name} in {spell_set(domain)})", _ATOM
        case ("argmax", name, domain, body):
            return f"argmax({show(body)} for {name} in {spell_set(domain)})", _ATOM
    return (f"{_LOOPS[term[0]]}({_comprehension(term)})", _ATOM) if term[0] in _LOOPS else None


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
            words.append(f"for {clause[1][1]} in {_range(clause[1])}")
        elif before[0] == "for" and is_simplex(before[1], clause):
            words[-1] = f"for {before[1][1]} in {spell_space(clause[1], 'Simplex')}"
        else:
            words.append(f"if {show(clause, _OR)}")
    return " ".join([show(element), *words])


def _range(binder: Term) -> str:
    if binder[0] in ("series", "chain"):
        return f"range({', '.join(map(show_index, binder[3:4] if binder[2] == (None, 0) else binder[2:4]))})"
    return _space(binder[2]) if binder[0] in ("forall", "exists", "every") else spell_set(binder[2])
