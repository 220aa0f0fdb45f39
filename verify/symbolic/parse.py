"""Statement text: a subset of Python that is read with `ast` and never run."""

import ast
import re
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce

from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import exact
from verify.kernel.symbolic.clauses import normal_form
from verify.kernel.symbolic.terms import MAX_DEPTH, NAT, Binder, Index, Term, free_names, read

MAX_CHARACTERS = 20_000
PARAMETER = "?"  # the set of an abbreviation's index, which each use decides

_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}
_ARITIES = {"abs": 1, "exp": 1, "log": 1, "sqrt": 1, "xlogy": 2, "quotient": 2, "pi": 0}
_FUNCTIONS = "abs, all, any, delta, exp, iff, implies, len, log, max, min, pi, quotient, sqrt, sum and xlogy"


def parse_formula(source: str, scope: Sequence[Binder] = ()) -> Term:
    return _parse(source, scope, "F")


def parse_term(source: str, scope: Sequence[Binder] = ()) -> Term:
    return _parse(source, scope, "T")


def parse_binders(source: str) -> list[Binder]:
    """Read "s in S, a in A"."""
    found = [re.fullmatch(r"\s*(\w+)\s+in\s+(\w+)\s*", part) for part in source.split(",") if part.strip()]
    if not all(found):
        raise InputError(f'expected indices such as "s in S, a in A", not {source!r}')
    return [(match[1], match[2]) for match in found if match]


def parse_head(source: object) -> tuple[str, list[str]]:
    """Read "T[s, a]", the left side of a definition, which sympy prints the same way."""
    term = parse_term(str(source))
    if term[0] != "var" or any(name is None or offset for name, offset in term[2:]):
        raise InputError(f'expected a name such as "c" or "T[s, a]", not {source!r}')
    return term[1], [name for name, _ in term[2:]]


def _parse(source: str, scope: Sequence[Binder], role: str) -> Term:
    if len(source) > MAX_CHARACTERS:
        raise LimitError(f"the statement is past the limit of {MAX_CHARACTERS:,} characters")
    lines = source.translate(_TYPOGRAPHY).splitlines()
    source = " ".join(" ".join(lines).split())
    try:
        if "#" in source:
            raise InputError("# is not part of a statement")
        _require_stable_names(source)
        _require_one_formula(lines)
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source, mode="eval").body
        reader = _Reader(source.encode(), dict(scope))
        return read(reader.formula(tree) if role == "F" else reader.term(tree), role)
    except (RecursionError, MemoryError):
        raise LimitError(f"the statement is nested past the limit of {MAX_DEPTH} levels") from None
    except SyntaxError as error:
        raise _syntax_error(source, error) from None
    except InputError as error:
        raise type(error)(f"in {_clipped(source)!r}: {error}") from None
    except ValueError:
        raise InputError(f"cannot read {_clipped(source)!r}: it holds a character that is not text") from None


_TYPOGRAPHY = str.maketrans({"\u2264": "<=", "\u2265": ">=", "\u2260": "!=", "\u2212": "-", "\u00b7": "*"})


def _require_stable_names(source: str) -> None:
    """`ast` folds look-alike letters into one, which would merge names that the author keeps apart."""
    for name in source.split() if not source.isascii() else ():
        if (folded := unicodedata.normalize("NFKC", name)) != name:
            raise InputError(f"{_clipped(name)} would be read as {_clipped(folded)}; use plain letters")


def _require_one_formula(lines: Sequence[str]) -> None:
    """`x >= 0` above `-x + y >= 0` would join into the chain `x >= -x + y >= 0`."""
    depth = 0
    for n, line in enumerate(lines):
        if depth == 0 and line.lstrip().startswith(("-", "+")):
            before = re.split(r"\b(?:and|or|if|else)\b", " ".join(lines[:n]))[-1]
            after = re.split(r"\b(?:and|or|if|else)\b", " ".join(lines[n:]))[0]
            if all(re.search("[<>=]", side) for side in (before, after)):
                raise InputError(
                    f"line {n + 1} may start a second statement or continue the first. "
                    "Give each statement by itself, or put parentheses around one that spans lines"
                )
        depth += sum(map(line.count, "([")) - sum(map(line.count, ")]"))


def _clipped(source: str) -> str:
    return source if len(source) <= 90 else source[:87] + "..."


def _syntax_error(source: str, error: SyntaxError) -> InputError:
    if "too many nested" in error.msg or "digits" in error.msg:
        return LimitError("the statement is past the limit on nesting, or on the digits of a number")
    hint = error.msg
    if re.search(r"(?<![<>=!])=(?!=)", source):
        hint = "write == for equality"
    elif re.search(r"\blambda\b", source):
        hint = "lambda is reserved, so write lam"
    return InputError(f"cannot read {_clipped(source)!r} at column {error.offset or len(source)}: {hint}")


@dataclass(frozen=True)
class _Reader:
    source: bytes
    scope: Mapping[str, str] = field(default_factory=dict)

    def _text(self, tree: ast.expr) -> str:
        return self.source[tree.col_offset : tree.end_col_offset].decode()

    def _refuse(self, tree: ast.expr, reason: str) -> InputError:
        return InputError(f"{_clipped(self._text(tree))!r} at column {tree.col_offset + 1} {reason}")

    def formula(self, tree: ast.expr) -> Term:
        match tree:
            case ast.Compare(left, operators, others) if all(type(op) in _RELATIONS for op in operators):
                sides = [left, *others]
                links = [self._compare(op, *sides[n : n + 2]) for n, op in enumerate(operators)]
                return links[0] if len(links) == 1 else ("and", *links)
            case ast.BoolOp(operator, values):
                return ("and" if isinstance(operator, ast.And) else "or", *map(self.formula, values))
            case ast.UnaryOp(ast.Not(), operand):
                return ("not", self.formula(operand))
            case ast.Call(ast.Name("implies"), [condition, consequence], []):
                return ("implies", self.formula(condition), self.formula(consequence))
            case ast.Call(ast.Name("iff"), [left, right], []):
                a, b = self.formula(left), self.formula(right)
                if len(str(a)) + len(str(b)) > 20 * MAX_CHARACTERS:
                    raise LimitError("iff is nested past the limit")
                return ("and", ("implies", a, b), ("implies", b, a))
            case ast.Call(ast.Name("all" | "any" as tag), [ast.GeneratorExp() | ast.ListComp() as loop], []):
                return self._loop(tag, loop.elt, loop.generators)
        self.term(tree)
        raise self._refuse(tree, "is a number, where a comparison such as x <= y is needed")

    def _compare(self, operator: ast.cmpop, left: ast.expr, right: ast.expr) -> Term:
        relation = _RELATIONS[type(operator)]
        names = [side.id for side in (left, right) if isinstance(side, ast.Name)]
        if relation in ("==", "!=") and len(names) == 2 and all(self.scope.get(x, NAT) != NAT for x in names):
            return ("==", ("delta", (names[0], 0), (names[1], 0)), ("num", Fraction(relation == "==")))
        return (relation, self.term(left), self.term(right))

    def term(self, tree: ast.expr) -> Term:
        match tree:
            case ast.Constant(value) if type(value) in (int, float):
                return ("num", exact(self._text(tree).replace("_", "")))
            case ast.Name(name) if name.lower() in ("inf", "infinity", "nan", "oo"):
                raise self._refuse(tree, "is no real number; every term is finite")
            case ast.Name(name):
                return ("count", (name, 0)) if self.scope.get(name) in (NAT, PARAMETER) else ("var", name)
            case ast.Subscript(ast.Name() | ast.Subscript() as array, index):
                indices = index.elts if isinstance(index, ast.Tuple) else [index]
                if (head := self.term(array))[0] == "var":
                    return (*head, *map(self._index, indices))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as operator, operand):
                return ("neg", self.term(operand)) if isinstance(operator, ast.USub) else self.term(operand)
            case ast.BinOp(_, ast.Add() | ast.Sub()):
                return ("add", *self._chain(tree, (ast.Add, ast.Sub)))
            case ast.BinOp(_, ast.Mult()):
                return ("mul", *self._chain(tree, (ast.Mult,)))
            case ast.BinOp(left, ast.Div(), right):
                return ("div", self.term(left), self.term(right))
            case ast.BinOp(left, ast.Pow(), right):
                return power(self.term(left), self.term(right))
            case ast.BinOp(_, ast.BitXor()):
                raise self._refuse(tree, "uses ^; write ** for a power")
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(tree, name, arguments)
            case ast.Compare() | ast.BoolOp():
                raise self._refuse(tree, "is a condition, where a number is needed")
        raise self._refuse(tree, "is not part of the statement language")

    def _chain(self, tree: ast.expr, operators: tuple[type, ...]) -> list[Term]:
        """The operands of a + b - c, without recursion, so that a long sum is not a deep one."""
        operands = []
        while isinstance(tree, ast.BinOp) and isinstance(tree.op, operators):
            right = self.term(tree.right)
            operands.append(("neg", right) if isinstance(tree.op, ast.Sub) else right)
            tree = tree.left
        return [self.term(tree), *reversed(operands)]

    def _call(self, tree: ast.expr, name: str, arguments: list[ast.expr]) -> Term:
        match name, arguments:
            case "sum" | "max" | "min", [ast.GeneratorExp() | ast.ListComp() as loop]:
                return self._loop(name if name == "sum" else f"{name}_over", loop.elt, loop.generators)
            case "max" | "min", [_, _, *_]:
                return (name, *map(self.term, arguments))
            case "sum" | "max" | "min", _:
                raise self._refuse(tree, f"needs a generator, as in {name}(x[i] for i in I)")
            case "len", [ast.Name(domain)]:
                return ("len", domain)
            case "delta", [i, j]:
                return ("delta", self._index(i), self._index(j))
            case _, _ if _ARITIES.get(name) == len(arguments):
                return (name, *map(self.term, arguments))
        if re.search(rf"\b{name}\b", _FUNCTIONS.replace(" and", "")):
            raise self._refuse(tree, f"is not how {name} is used")
        raise self._refuse(tree, f"calls an unknown function; the functions are {_FUNCTIONS}")

    def _loop(self, tag: str, element: ast.expr, loops: list[ast.comprehension]) -> Term:
        if not loops:
            return self.formula(element) if tag in ("all", "any") else self.term(element)
        loop = loops[0]
        if not isinstance(loop.target, ast.Name) or loop.is_async:
            raise self._refuse(loop.target, "must be a single index name")
        match loop.iter:
            case ast.Name(name):
                head: Term = (tag, loop.target.id, name)
            case ast.Call(ast.Name("range"), [stop], []) if tag == "sum":
                head = ("series", loop.target.id, self._index(stop))
            case _:
                raise self._refuse(loop.iter, "must be the name of an index set, or range(n) in a sum")
        inner = replace(self, scope={**self.scope, head[1]: NAT if head[0] == "series" else head[2]})
        body = inner._loop(tag, element, loops[1:])
        return (*head, reduce(lambda inside, test: inner._filtered(tag, test, inside), loop.ifs[::-1], body))

    def _filtered(self, tag: str, test: ast.expr, body: Term) -> Term:
        condition = self.formula(test)
        if tag in ("all", "any"):
            return ("implies" if tag == "all" else "and", condition, body)
        if tag == "sum" and condition[0] == "==" and condition[1][0] == "delta" and condition[2][0] == "num":
            guard = {1: condition[1], 0: ("add", ("num", Fraction(1)), ("neg", condition[1]))}
            if condition[2][1] in guard:
                return ("mul", guard[condition[2][1]], body)
        raise self._refuse(test, "cannot filter here; a sum can be filtered by i == j or i != j")

    def _index(self, tree: ast.expr) -> Index:
        match tree:
            case ast.Name(name):
                return (name, 0)
            case ast.Constant(int(number)) if not isinstance(number, bool):
                return (None, number)
            case ast.BinOp(ast.Name(name), ast.Add(), ast.Constant(int(offset))):
                return (name, offset)
        raise self._refuse(tree, "is not an index such as i, 0 or k + 1")


def power(base: Term, exponent: Term) -> Term:
    """Constants and step counts are exponents that need no positive base, so they are brought out."""
    if not free_names(exponent) and _is_arithmetic(exponent):
        value = normal_form(exponent, {}).constant
        return ("pow", base, exponent if value is None else ("num", exact(value)))
    match exponent if _is_natural(exponent) else None:
        case ("add", ("count", (name, shift)), ("num", more)) | (
            "add",
            ("num", more),
            ("count", (name, shift)),
        ):
            return ("pow", base, ("count", (name, shift + int(more))))
        case ("add", *summands):
            return ("mul", *(power(base, summand) for summand in summands))
        case ("mul", *factors):
            return reduce(power, sorted(factors, key=lambda factor: factor[0] == "num"), base)
    return ("pow", base, exponent)


def _is_natural(term: Term) -> bool:
    if term[0] == "num":
        return bool(term[1].denominator == 1 and term[1] >= 0)
    return term[0] == "count" or (term[0] in ("add", "mul") and all(map(_is_natural, term[1:])))


def _is_arithmetic(term: Term) -> bool:
    """Whether a constant is surely defined, so that folding it hides nothing."""
    match term:
        case ("num", _):
            return True
        case ("div", top, ("num", bottom)):
            return bottom != 0 and _is_arithmetic(top)
        case ("pow", base, ("num", _) as exponent):
            return _is_natural(exponent) and _is_arithmetic(base)
    return term[0] in ("add", "mul", "neg") and all(map(_is_arithmetic, term[1:]))
