"""Terms and formulas for math mode."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise

from verify.kernel.symbolic.arrays import COLON, entry_by_entry, first_index, is_infinite_sum
from verify.kernel.symbolic.notation import IN_SUBSET, is_simplex, show
from verify.kernel.symbolic.notions import in_piece
from verify.kernel.symbolic.terms import BOOL, RELATIONS, UNIT, ZERO, Index, Term, nameless, space_of
from verify.symbolic.language.arrays import is_formula
from verify.symbolic.latex import names
from verify.symbolic.latex.names import index_set, membership, name
from verify.symbolic.linear import indices_of, on_paper, rank, with_indices

# How tightly a form binds. A sum or maximum reaches to the right over products, and not over additions.
_QUANTIFIER, _LOGIC, _COMPARE, _ADD, _OPERATOR, _ENTRYWISE, _PRODUCT, _POWER, _ATOM = range(9)
_SIGNS = {"<=": r"\le", "==": "=", "!=": r"\ne", ">=": r"\ge", "and": r"\land", "or": r"\lor"}
_OPERATORS = {
    **dict.fromkeys(("sum", "series"), r"\sum"),
    **dict.fromkeys(("prod", "chain"), r"\prod"),
    **dict.fromkeys(("all", "forall"), r"\forall"),
    **dict.fromkeys(("any", "exists"), r"\exists"),
    **dict.fromkeys(("each", "every"), ""),
    "max_over": r"\max",
    "min_over": r"\min",
}
_TALL = re.compile(r"\\(frac|sum|prod|begin|left)|\\(max|min|lim)_")
_SHORT = 40  # characters of text; longer conditions do not fit under an operator

Spelling = tuple[str, int]


def math(term: Term, outer: int = _QUANTIFIER) -> str:
    """One term or formula."""
    spelling, strength = _spell(term)
    return _fenced(spelling) if strength < outer else spelling


def definition(call: Term) -> str:
    """Such as `T(v)_s := ...`."""
    body, arguments, ranges, indices = call[2], list[str](), list[str](), list[Index]()
    for _ in range(first_index(call) - 3):
        arguments, body = [*arguments, name(body[1])], body[3]
    while body[0] == "array" and (body := on_paper(body))[0] == "array" and _subset(body) is None:
        ranges, indices, body = [*ranges, _range(body)], [*indices, (body[1], 0)], body[3]
    head = _indexed(_called(call[1], arguments), indices, is_map=body[0] == "member")
    sign = r"\;:\Leftrightarrow\;" if is_formula(body) else ":="
    return f"{head} {sign} {math(body)}" + rf" \quad ({', '.join(ranges)})" * bool(ranges)


def _spell(term: Term) -> Spelling:
    term = on_paper(term)
    for printer in (_arithmetic, _array, _formula, _reference, _element, _loop):
        if (spelling := printer(term)) is not None:
            return spelling
    return _function(term)


def _fenced(spelling: str, left: str = "(", right: str = ")") -> str:
    """A line cannot break between `\\left` and `\\right`, so only what is tall gets them."""
    if _TALL.search(spelling):
        return rf"\left{left} {spelling} \right{right}"
    return f"{left}{' ' * left[-1].isalpha()}{spelling}{right}"


def _listed(terms: Iterable[Term], separator: str = ", ", outer: int = _QUANTIFIER) -> str:
    return separator.join(math(term, outer) for term in terms)


def _function(term: Term) -> Spelling:
    match term:
        case ("norm_1" | "norm_2" | "norm_inf" as tag, x):
            order = r"\infty" if tag == "norm_inf" else tag[-1]
            return _fenced(math(x), r"\lVert", r"\rVert") + f"_{{{order}}}", _ATOM
        case ("E", p, x):
            return rf"\mathbb{{E}}_{{{math(p)}}}" + _fenced(math(x), "[", "]"), _ATOM
        case ("Var", p, x):
            return rf"\operatorname{{Var}}_{{{math(p)}}}" + _fenced(math(x)), _ATOM
        case ("KL", p, q):
            return r"\operatorname{KL}" + _fenced(rf"{math(p)} \,\Vert\, {math(q)}"), _ATOM
        case ("max" | "min" as tag, *values):
            return f"\\{tag}" + _fenced(_listed(values), r"\{", r"\}"), _POWER
        case ("exp" | "log" as tag, x):
            return f"\\{tag}" + _fenced(math(x)), _POWER
    word = "H" if term[0] == "entropy" else term[0]
    return rf"\operatorname{{{word}}}" + _fenced(_listed(term[1:])), _ATOM


def _arithmetic(term: Term) -> Spelling | None:
    match term:
        case ("num", value):
            plain = re.sub(r"(\d+)/(\d+)", r"\\frac{\1}{\2}", show(term))
            plain = re.sub(r"e\+?(.*)", r" \\times 10^{\1}", plain)
            return plain, _ADD if value < 0 else _ATOM if plain.isdigit() else _PRODUCT
        case ("pi",):
            return r"\mathrm{\pi}", _ATOM
        case ("add", first, *others):
            tail = (
                f" - {math(x[1], _OPERATOR)}" if x[0] == "neg" else f" + {math(x, _OPERATOR)}" for x in others
            )
            return math(first, _ADD) + "".join(tail), _ADD
        case ("mul", ("neg", first), *others):
            return _arithmetic(("neg", ("mul", first, *others)))
        case ("mul", *factors):
            return _product(factors)
        case ("xlogy", x, y):
            return _product([x, ("log", y)])
        case ("neg", x):
            return f"-{math(x, _OPERATOR)}", _ADD
        case ("div", top, bottom):
            return rf"\frac{{{math(top)}}}{{{math(bottom)}}}", _POWER
        case ("pow", base, power):
            mark = r"\odot " * (max(rank(base), rank(power)) > 1)
            exponent = show(power) if power[0] == "num" and "e" not in show(power) else math(power)
            return f"{math(base, _ATOM)}^{{{mark}{exponent}}}", _POWER
        case ("abs", x):
            return _fenced(math(x), r"\lvert", r"\rvert"), _ATOM
        case ("sqrt", x):
            return rf"\sqrt{{{math(x)}}}", _POWER
        case ("if", condition, a, b) if (a, b) == (UNIT, ZERO):
            return r"\mathbf{1}" + _fenced(math(entry_by_entry(condition)), "[", "]"), _ATOM
        case ("if" | "choose", *_):
            return _cases(term), _COMPARE
    return None


def _product(factors: Sequence[Term]) -> Spelling:
    """Juxtaposed arrays are a matrix product, so a product entry by entry has a sign."""
    is_entrywise, pieces = sum(rank(x) > 0 for x in factors) > 1, list[str]()
    for n, factor in enumerate(factors):
        spelling, strength = _spell(factor)
        is_open = strength == _OPERATOR and n == len(factors) - 1
        if (strength < _PRODUCT and not is_open) or (is_entrywise and factor[0] in ("matmul", "outer")):
            spelling = _fenced(spelling)
        if rank(factor) and any(map(rank, factors[:n])):
            pieces.append(r" \odot ")
        elif pieces:
            pieces.append(r" \cdot " if spelling[0].isdigit() or spelling.startswith(r"\frac") else r"\,")
        pieces.append(spelling)
    return "".join(pieces), _OPERATOR if is_open else _ENTRYWISE if is_entrywise else _PRODUCT


def _cases(term: Term) -> str:
    rows = []
    while term[0] in ("if", "choose"):
        tag, condition, yes, no = term
        if tag == "choose":
            yes, no = ("count", yes), no[0] if isinstance(no[0], tuple) and not no[1] else ("count", no)
        rows.append(rf"{math(yes)} & \text{{if }} {math(entry_by_entry(condition))}")
        term = no
    return r"\begin{cases} " + r" \\ ".join([*rows, rf"{math(term)} & \text{{otherwise}}"]) + r" \end{cases}"


def _array(term: Term) -> Spelling | None:
    """A vector is a column."""
    match term:
        case ("matmul", left, right) if rank(left) == rank(right) == 1:
            return rf"{_row(left)}\,{math(right, _PRODUCT)}", _PRODUCT
        case ("matmul", left, right) if rank(left) == 1:
            return _array(("matmul", ("transpose", right), left))
        case ("matmul", left, right):
            return (
                rf"{math(left, _PRODUCT)}\,{math(right, _POWER if right[0] == 'mul' else _PRODUCT)}",
                _PRODUCT,
            )
        case ("outer", a, b):
            return rf"{math(a, _PRODUCT)}\,{math(('transpose', b))}", _PRODUCT
        case ("transpose", ("transpose", matrix)):
            return _spell(matrix)
        case ("transpose", matrix):
            return rf"{math(matrix, _ATOM)}^{{\top}}", _POWER
        case ("eye", _):
            return r"\mathrm{Id}", _ATOM
        case ("constant", number, _):
            return rf"\mathbf{{{math(number)}}}", _ATOM
        case ("array", *_) if (subset := _subset(term)) is not None:
            return subset, _ATOM
        case ("array", *_):
            ranges = list[str]()
            while term[0] == "array":
                ranges, term = [*ranges, _range(term)], term[3]
            return f"{_fenced(math(term))}_{{{', '.join(ranges)}}}", _POWER
        case ("lambda", parameter, _, body):
            return rf"{name(parameter)} \mapsto {math(body)}", _QUANTIFIER
    return None


def _row(vector: Term) -> str:
    if vector[0] == "matmul" and rank(vector[1]) == 1:
        return rf"{_row(vector[1])}\,{math(vector[2], _PRODUCT)}"
    return math(("transpose", vector))


def _subset(array: Term) -> str | None:
    match array[3]:
        case ("member", _, (("choose", test, i, j), 0)) if (i, j) == (IN_SUBSET, (("label", BOOL, 0), 0)):
            return _fenced(f"{_range(array)} : {math(test)}", r"\{", r"\}")
    return None


def _formula(term: Term) -> Spelling | None:
    match term:
        case ("==", ("delta", i, j), number) if number in (ZERO, UNIT) and COLON not in (i, j):
            if j == IN_SUBSET and (found := _in_subset(i)) is not None:
                return (r" \in " if number == UNIT else r" \notin ").join(found), _COMPARE
            return (" = " if number == UNIT else r" \ne ").join(map(_index, (i, j))), _COMPARE
        case (">", ("sum", _, piece, ("delta", i, (("inject", union, n, _), 0))), _) if _is_alike(
            term, in_piece(union, n, i)
        ):
            return rf"{_index(i)} \in {index_set(piece)}", _COMPARE
        case ("not", x):
            return rf"\lnot {math(x, _ADD)}", _COMPARE
        case ("implies", a, b):
            return _listed((a, b), r" \implies ", _COMPARE), _LOGIC
        case ("and", ("implies", a, b), ("implies", c, d)) if (a, b) == (d, c):
            return _listed((a, b), r" \iff ", _COMPARE), _LOGIC
        case ("and", *parts) if (joined := _chain(parts) or _declared_together(parts)) is not None:
            return joined, _COMPARE
        case ("and" | "or" as tag, *parts):
            return _listed(parts, rf" \;{_SIGNS[tag]}\; ", _COMPARE), _LOGIC
        case ("declared", ("lambda", *_) as function):
            return _signature(function), _COMPARE
        case ("declared" | "Simplex", value):
            return membership(math(value, _ADD), _space(term)), _COMPARE
        case ("invertible", matrix):
            return rf"{math(matrix, _ADD)} \text{{ is invertible}}", _COMPARE
        case ("converges", sequence):
            return rf"{math(with_indices(sequence))} \text{{ converges}}", _COMPARE
        case ("tends", sequence, limit):
            _, k, _, body = with_indices(sequence)
            return rf"{math(body)} \to {math(limit)} \text{{ as }} {name(k)} \to \infty", _COMPARE
        case (relation, left, right) if relation in RELATIONS:
            return f"{math(left, _ADD)} {_SIGNS.get(relation, relation)} {math(right)}", _COMPARE
    return None


def _is_alike(a: Term, b: Term) -> bool:
    return nameless(a) == nameless(b)


def _in_subset(index: Index) -> tuple[str, str] | None:
    """The element and the subset, if this index says whether one is in the other."""
    head = index[0]
    if isinstance(head, tuple) and head[0] in ("map", "call") and indices_of(head):
        return _index(indices_of(head)[-1]), math(head[:-1])
    return None


def _chain(parts: Sequence[Term]) -> str | None:
    links = list(map(on_paper, parts))
    if any(link[0] not in RELATIONS or link[1][0] == "delta" for link in links):
        return None
    if any(a[2] != b[1] for a, b in pairwise(links)):
        return None
    return math(links[0][1], _ADD) + "".join(f" {_SIGNS.get(x[0], x[0])} {math(x[2], _ADD)}" for x in links)


def _space(declaration: Term) -> Term:
    own = space_of(declaration[1])
    return ("Simplex", *own[1:]) if declaration[0] == "Simplex" else own


def _declared_together(parts: Sequence[Term]) -> str | None:
    if any(x[0] not in ("declared", "Simplex") or x[1][0] == "lambda" for x in parts):
        return None
    spaces = set(map(_space, parts))
    return membership(_listed((x[1] for x in parts), outer=_ADD), *spaces) if len(spaces) == 1 else None


def _signature(function: Term) -> str:
    arguments, entry = list[str](), _innermost(function)
    while function[0] == "lambda":
        arguments, function = [*arguments, names.space(function[2])], function[3]
    head = name(entry[1]) if entry[0] == "apply" else _fenced(math(function))
    return rf"{head} : " + r" \times ".join(arguments) + rf" \to {names.space(space_of(function))}"


def _innermost(value: Term) -> Term:
    return _innermost(value[3]) if value[0] in ("lambda", "array") else value


def _reference(term: Term) -> Spelling | None:
    match term:
        case ("var" | "map", text, *_):
            head = name(text)
        case ("call" | "apply", text, *_):
            head = _called(text, list(map(math, term[2 + (term[0] == "call") : first_index(term)])))
        case ("inv", matrix, _, _):
            head = f"{math(matrix, _ATOM)}^{{-1}}"
        case _:
            return None
    indices = indices_of(term)
    while indices and indices[-1] == COLON:
        indices.pop()
    is_map = term[0] == "map" or (term[0] == "call" and _innermost(term[2])[0] == "member")
    spelling = _indexed(_fenced(head) if term[0] == "inv" and indices else head, indices, is_map)
    return spelling, _POWER if "^" in head and not head.endswith(")") else _ATOM


def _called(text: str, arguments: Sequence[str]) -> str:
    return name(text, "rm") + _fenced(", ".join(arguments)) if arguments else name(text)


def _indexed(head: str, indices: Sequence[Index], is_map: bool) -> str:
    if not indices:
        return head
    if is_map:
        return head + _fenced(", ".join(map(_index, indices)))
    has_subscript = "_{" in head and not head.endswith(")")
    return f"{_fenced(head) if has_subscript else head}_{{{','.join(map(_index, indices))}}}"


def _index(index: Index) -> str:
    return math(("count", index))


def _element(term: Term) -> Spelling | None:
    match term:
        case ("count", (head, offset)) | ("member", _, (head, offset)):
            if head is None or head == COLON[0]:
                return r"\cdot" if head else str(offset), _ATOM
            own = ("var", head) if isinstance(head, str) else head
            return (f"{math(own, _ADD)} + {offset}", _ADD) if offset else _spell(own)
        case ("steps", number):
            return _spell(number)
        case ("len", domain):
            return _fenced(index_set(domain), r"\lvert", r"\rvert"), _ATOM
        case ("delta", i, j):
            return rf"\delta_{{{_index(i)},{_index(j)}}}", _ATOM
        case ("tuple", _, *indices):
            return _fenced(", ".join(map(_index, indices))), _ATOM
        case ("label", (_, *labels), n):
            return names.label(labels[n]), _ATOM
        case ("component", ("product", *_), n, index):
            return rf"\operatorname{{pr}}_{{{n + 1}}}" + _fenced(_index(index)), _ATOM
        case ("inject" | "component", _, _, index):  # A union lists no piece twice.
            return _spell(("count", index))
    return None


def _loop(term: Term) -> Spelling | None:
    match term:
        case ("limit", (_, _, _, ("series", t, _, _, body))) if is_infinite_sum(term):
            return _operator(("series", t, (None, 0), None, body))
        case ("limit", sequence):
            _, k, _, body = with_indices(sequence)
            return rf"\lim_{{{name(k)} \to \infty}} {math(body, _OPERATOR)}", _OPERATOR
        case ("argmax", *_, body):
            word, body = ("min", body[1]) if body[0] == "neg" else ("max", body)
            return (
                rf"\underset{{{_range(term)}}}{{\operatorname{{arg{word}}}}}\, {math(body, _OPERATOR)}",
                _OPERATOR,
            )
        case ("least" | "greatest" as tag, collection):
            return _optimum(r"\min" if tag == "least" else r"\max", collection)
        case ("all" | "forall" | "any" | "exists" as tag, *_):
            ranges, conditions, body = _clauses(term)
            among = r" \text{ with } " * bool(conditions) + _listed(conditions, r",\ ", _LOGIC)
            return rf"{_OPERATORS[tag]} {', '.join(ranges)}{among}:\; {math(body)}", _QUANTIFIER
    return _operator(term) if term[0] in _OPERATORS else None


def _operator(term: Term) -> Spelling:
    """A sum, a product or an extreme over one index."""
    [own], conditions, body = _clauses(term, most=1)
    word, above = _OPERATORS[term[0]], ""
    if term[0] == "sum" and body == UNIT:
        members = _fenced(f"{own} : {_listed(conditions)}", r"\{", r"\}")
        return _fenced(members if conditions else own.partition(r" \in ")[2], r"\lvert", r"\rvert"), _ATOM
    if term[0] in ("series", "chain"):
        above = "^{" + (r"\infty" if term[3] is None else _last(term[3])) + "}"
    return f"{word}_{{{_stacked([own, *map(math, conditions)])}}}{above} {math(body, _OPERATOR)}", _OPERATOR


def _last(stop: Index) -> str:
    return (
        _index((stop[0], stop[1] - 1)) if stop[1] or stop[0] is None else f"{math(('count', stop), _ADD)} - 1"
    )


def _optimum(word: str, collection: Term) -> Spelling:
    ranges, conditions, (_, value) = _clauses(collection)
    rows = [", ".join(ranges), *(math(x, _LOGIC) for x in conditions)]
    if sum(len(show(x)) for x in conditions) <= _SHORT:
        return f"{word}_{{{_stacked(rows)}}} {math(value, _OPERATOR)}", _OPERATOR
    return word + _fenced(rf"{math(value)} \;:\; " + r",\ ".join(rows), r"\{", r"\}"), _POWER


def _stacked(rows: Sequence[str]) -> str:
    return rows[0] if len(rows) == 1 else r"\substack{" + r" \\ ".join(rows) + "}"


def _range(binder: Term) -> str:
    if binder[0] in ("series", "chain"):
        return f"{name(binder[1])} = {_index(binder[2])}"
    is_space = binder[0] in ("forall", "exists", "every")
    return membership(name(binder[1]), binder[2] if is_space else ("Map", binder[2]))


def _clauses(term: Term, most: int | None = None) -> tuple[list[str], list[Term], Term]:
    """The ranges of nested binders of one kind, the conditions on them, and what is within."""
    word, ranges, conditions = _OPERATORS[term[0]], list[str](), list[Term]()
    while len(ranges) != most and _OPERATORS.get((term := on_paper(term))[0]) == word:
        binder, term = term, term[-1]
        ranges.append(_range(binder))
        while (split := _filter(word, term)) is not None:
            if (narrower := _narrowed(binder, split[0])) is not None:
                ranges[-1], binder = narrower, ("",)
            elif word == r"\exists":
                break
            else:
                is_list = split[0][0] == "and" and _chain(split[0][1:]) is None
                conditions += split[0][1:] if is_list else [split[0]]
            term = split[1]
        if conditions and word:
            break
    return ranges, conditions, term


def _filter(word: str, term: Term) -> tuple[Term, Term] | None:
    """The condition that a binder's body starts with, and the rest."""
    match word, term:
        case ("", ("where", condition, rest)) | (r"\forall", ("implies", condition, rest)):
            return condition, rest
        case (r"\exists", ("and", condition, rest)):
            return condition, rest
        case (_, ("if", condition, rest, other)) if other == {r"\sum": ZERO, r"\prod": UNIT}.get(word):
            return condition, rest
    return None


def _narrowed(binder: Term, condition: Term) -> str | None:
    """A range that says the condition too, such as `p in Simplex(I)` or `i in B`."""
    if is_simplex(binder, condition):
        return membership(name(binder[1]), _space(condition))
    match condition:
        case ("==", ("delta", i, j), number) if (j, number) == (IN_SUBSET, UNIT) and binder[0]:
            found = _in_subset(i)
            return r" \in ".join(found) if found and found[0] == name(binder[1]) else None
    return None
