"""Syntax trees to values and formulas."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from verify.kernel.errors import LimitError
from verify.kernel.numbers import exact
from verify.kernel.symbolic.arrays import revealed
from verify.kernel.symbolic.notions import in_piece
from verify.kernel.symbolic.signatures import spell_set
from verify.kernel.symbolic.terms import (
    NAT,
    UNIT,
    ZERO,
    Index,
    Set,
    Term,
    conjunction,
    free_names,
    quantified,
    space_of,
)
from verify.symbolic.language import arrays, elements, loops, sets
from verify.symbolic.language.arrays import ANY, axes_of, entry_of, entrywise, is_formula, shape
from verify.symbolic.language.functions import FUNCTIONS, norm, power
from verify.symbolic.language.text import MAX_CHARACTERS, Misfit, Source
from verify.symbolic.language.vocabulary import Scope, Vocabulary, is_open, variable

_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">"}
_REDUCTIONS = {"sum": "sum", "prod": "prod", "max": "max_over", "min": "min_over"}
_OTHERS = (
    "all",
    "any",
    "argmax",
    "argmin",
    "cast",
    "delta",
    "eye",
    "iff",
    "implies",
    "len",
    "norm",
    "ones",
    "zeros",
)
BUILT_IN = sorted({*FUNCTIONS, *_REDUCTIONS, *_OTHERS}, key=str.lower)


@dataclass(frozen=True)
class Reading:
    """Reads the parts of one text, within a scope."""

    source: Source
    words: Vocabulary
    scope: Scope = field(default_factory=dict)

    def within(self, names: Scope) -> "Reading":
        return replace(self, scope={**self.scope, **names})

    def expression(self, tree: ast.expr) -> Term:
        """A value of any shape, or a formula."""
        try:
            return self._formula(tree) or self._arithmetic(tree) or self._reference(tree)
        except Misfit as misfit:
            raise self.source.refuse(tree, str(misfit)) from None

    def formula(self, tree: ast.expr) -> Term:
        if not is_formula(formula := self.expression(tree)):
            raise self.source.refuse(tree, "is a number, where a comparison such as x <= y is needed")
        return formula

    def value(self, tree: ast.expr) -> Term:
        if is_formula(value := self.expression(tree)):
            raise self.source.refuse(tree, "is a condition, where a number is needed; write 1 if ... else 0")
        return value

    def number(self, tree: ast.expr) -> Term:
        """A real, or an array of reals."""
        return self._numeric(tree, self.value(tree))

    def _numeric(self, tree: ast.expr, value: Term) -> Term:
        if (entry := entry_of(value))[0] != "member":
            return value
        if entry[1] != NAT and not is_open(entry[1]):
            raise self.source.refuse(tree, f"is in {spell_set(entry[1])}, and an index is not a number")
        return entrywise(lambda member: ("count", self.words.index(member, NAT)), value)

    def index(self, tree: ast.expr, domain: Set | None) -> Index:
        """An element of a set, or of any set if none is given."""
        if isinstance(tree, ast.IfExp) and domain is not None:
            return (
                (
                    "choose",
                    self.formula(tree.test),
                    *(self.index(x, domain) for x in (tree.body, tree.orelse)),
                ),
                0,
            )
        if isinstance(tree, ast.Tuple) and isinstance(domain, tuple) and domain[0] == "product":
            if len(tree.elts) != len(domain) - 1:
                raise self.source.refuse(tree, f"is not an element of {spell_set(domain)}")
            return (("tuple", domain, *map(self.index, tree.elts, domain[1:])), 0)
        match value := self.value(tree):
            case ("var", name) | ("add", ("var", name), ("num", _)) if name not in {
                *self.scope,
                *self.words.spaces,
            }:
                # An index that nothing binds. sympy may have those, and a statement is refused for it later.
                return (name, 0 if value[0] == "var" else self.words.index(value[2], NAT)[1])
        try:
            return self.words.index(value, domain)
        except Misfit as misfit:
            raise self.source.refuse(tree, str(misfit)) from None

    def _formula(self, tree: ast.expr) -> Term | None:
        match tree:
            case ast.Compare(left, operators, others):
                return conjunction(
                    [self._compare(*link) for link in zip([left, *others], operators, others, strict=False)]
                )
            case ast.Constant(False):
                return ("<", UNIT, ZERO)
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
            case ast.Tuple([*names, ast.Compare(ast.Name() as last, [ast.In() as operator], [space])]) if (
                names
            ):
                return ("and", *(self._compare(name, operator, space) for name in (*names, last)))
        return None

    def _compare(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> Term:
        if isinstance(operator, ast.In | ast.NotIn):
            inside = self._membership(left, right)
            is_delta = inside[0] == "==" and inside[2] == UNIT
            return (
                inside
                if isinstance(operator, ast.In)
                else (*inside[:2], ZERO)
                if is_delta
                else ("not", inside)
            )
        if (relation := _RELATIONS.get(type(operator))) is None:
            raise Misfit("is not part of the statement language")
        a, b = self.value(left), self.value(right)
        members = [x for x in map(entry_of, (a, b)) if x[0] == "member" and x[1] != NAT]
        if members and relation in ("==", "!=") and (len(members) == 2 or not is_open(members[0][1])):
            binders, (a, b) = arrays.broadcast([a, b])
            same = ("delta", *self._together(a, b)[1:])
            if not binders:
                return ("==", same, UNIT if relation == "==" else ZERO)
            entries: Term = ("==", same, UNIT)
        else:
            binders, sides = arrays.broadcast([self._numeric(left, a), self._numeric(right, b)])
            entries = ("==" if binders and relation == "!=" else relation, *sides)
        if ANY in dict(binders).values():
            raise Misfit("has an axis that None adds, and that no array fills")
        return (
            ("not", quantified(binders, entries))
            if binders and relation == "!="
            else quantified(binders, entries)
        )

    def _together(self, a: Term, b: Term) -> tuple[Set, Index, Index]:
        for one, other in ((a, b), (b, a)):
            if one[0] == other[0] == "member" and is_open(one[1]):
                self.words.index(one, None if is_open(other[1]) else other[1])
                return other[1], a[2], b[2]
        return elements.together(a, b)

    def _membership(self, left: ast.expr, right: ast.expr) -> Term:
        if isinstance(left, ast.Name) and left.id in self.words.functions and sets.is_function(right):
            return ("declared", self.words.function(left.id))
        value = self.value(left)
        if (found := sets.space(self, right)) is not None:
            space, is_simplex = found
            if space_of(value) != space:
                raise Misfit(f"has the shape {shape(value)} on its left, and {spell_set(space)} on its right")
            return ("Simplex" if is_simplex else "declared", value)
        members = sets.members(self, right)
        if (
            value[0] == "member"
            and isinstance(value[1], tuple)
            and value[1][0] == "union"
            and members.within in value[1][1:]
        ):
            tests = [in_piece(value[1], value[1][1:].index(members.within), value[2])]
        else:
            tests = []
        index = self.words.index(value, members.within)
        return conjunction(
            [*tests, *members.conditions(index)] or [("declared", ("member", members.within, index))]
        )

    def _arithmetic(self, tree: ast.expr) -> Term | None:
        match tree:
            case ast.Constant(value) if type(value) in (int, float):
                return ("num", exact(self.source.of(tree).replace("_", "")))
            case ast.UnaryOp(ast.USub(), operand):
                return entrywise(lambda x: ("neg", x), self.number(operand))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.number(operand)
            case ast.BinOp(_, ast.Add() | ast.Sub()):
                return entrywise(lambda *xs: ("add", *xs), *self._operands(tree, (ast.Add, ast.Sub)))
            case ast.BinOp(_, ast.Mult()):
                return entrywise(lambda *xs: ("mul", *xs), *self._operands(tree, (ast.Mult,)))
            case ast.BinOp(left, ast.Div(), right):
                return entrywise(lambda x, y: ("div", x, y), self.number(left), self.number(right))
            case ast.BinOp(left, ast.Pow(), right):
                return self._power(self.number(left), self.number(right))
            case ast.BinOp(left, ast.MatMult(), right):
                return arrays.matmul(self.number(left), self.number(right))
            case ast.BinOp(_, ast.BitXor()):
                raise Misfit("uses ^; write ** for a power")
            case ast.Attribute(matrix, "T"):
                return arrays.transposed(self.value(matrix))
            case ast.IfExp(test, yes, no):
                return self._conditional(self.formula(test), self.expression(yes), self.expression(no))
        return None

    def _operands(self, tree: ast.expr, operators: tuple[type, ...]) -> list[Term]:
        """Those of a + b - c, without recursion, so that a long sum is not a deep one."""
        operands = []
        while isinstance(tree, ast.BinOp) and isinstance(tree.op, operators):
            right = self.number(tree.right)
            operands.append(entrywise(lambda x: ("neg", x), right) if isinstance(tree.op, ast.Sub) else right)
            tree = tree.left
        return [self.number(tree), *reversed(operands)]

    @staticmethod
    def _power(base: Term, exponent: Term) -> Term:
        axes = axes_of(base)
        if len(axes) == 2 and axes[0] == axes[1] and (exponent[0] == "count" or exponent == ("neg", UNIT)):
            raise Misfit("may mean a power of the matrix or of its entries; write inv(M), or index it")
        return entrywise(power, base, exponent)

    def _conditional(self, condition: Term, yes: Term, no: Term) -> Term:
        if is_formula(yes) != is_formula(no):
            raise Misfit("has a condition on one side and a number on the other")
        if is_formula(yes):
            return ("and", ("implies", condition, yes), ("implies", ("not", condition), no))

        def entry(a: Term, b: Term) -> Term:
            if "member" not in (a[0], b[0]):
                return ("if", condition, a, b)
            domain, i, j = self._together(a, b)
            return ("member", domain, (("choose", condition, i, j), 0))

        return entrywise(entry, yes, no, avoid=free_names(condition))

    def _reference(self, tree: ast.expr) -> Term:
        match tree:
            case ast.Name(name) if name.lower() in ("inf", "infinity", "nan", "oo"):
                raise Misfit("is no real number; every term is finite")
            case ast.Name() | ast.Subscript():
                return self._subscripted(tree)
            case ast.Call(ast.Name(name)) if (
                name in self.words.definitions
                and name not in self.scope
                and self.words.definitions[name].parameters
            ):
                return self._subscripted(tree)
            case ast.Call(ast.Name(name), arguments, keywords):
                return self._call(name, arguments, keywords)
            case ast.Constant(str(label)):
                return sets.label(self.words, label)
            case ast.Tuple(items) if len(items) > 1 and all(
                (values := list(map(self.value, items)))[n][0] == "member" for n in range(len(items))
            ):
                domain = ("product", *(value[1] for value in values))
                return ("member", domain, (("tuple", domain, *(value[2] for value in values)), 0))
            case ast.ListComp() | ast.GeneratorExp() | ast.SetComp():
                return loops.comprehension(self, "set" if isinstance(tree, ast.SetComp) else "array", tree)
        raise Misfit("is not part of the statement language")

    def _subscripted(self, tree: ast.expr) -> Term:
        subscripts: list[ast.expr] = []
        while isinstance(tree, ast.Subscript):
            index, tree = tree.slice, tree.value
            subscripts[:0] = index.elts if isinstance(index, ast.Tuple) else [index]
            if any(isinstance(x, ast.Slice) or _is_none(x) for x in subscripts) and isinstance(
                tree, ast.Subscript
            ):
                return self._indexed(self.expression(tree), subscripts)
        head, arguments = (
            (tree.func, tree.args) if isinstance(tree, ast.Call) and not tree.keywords else (tree, None)
        )
        name = head.id if isinstance(head, ast.Name) else ""
        definition = None if name in self.scope else self.words.definitions.get(name)
        if definition and (arguments is None or definition.parameters):
            return self._defined(name, list(map(self.value, arguments or ())), subscripts)
        if not isinstance(tree, ast.Name):
            return self._indexed(self.expression(tree), subscripts)
        if (space := self.scope.get(name) or self.words.spaces.get(name)) is not None:
            return self._indexed(variable(name, space), subscripts)
        if name in self.words.functions:
            raise Misfit("is a function, and needs its arguments")
        return ("var", name, *(self.index(subscript, None) for subscript in subscripts))

    def _defined(self, name: str, arguments: list[Term], subscripts: list[ast.expr]) -> Term:
        own = subscripts[: len(self.words.definitions[name].indices)]
        if any(isinstance(x, ast.Slice | ast.IfExp) or _is_none(x) for x in own):
            own = []
        return self._indexed(
            self.words.called(name, arguments, list(map(self.value, own))), subscripts[len(own) :]
        )

    def _indexed(self, value: Term, subscripts: Sequence[ast.expr]) -> Term:
        axes, indices, waiting = axes_of(value), list[Index | slice | None](), list(subscripts)
        while waiting and (axes or _is_none(waiting[0])):
            subscript = waiting.pop(0)
            if _is_none(subscript):
                indices.append(None)
            elif isinstance(subscript, ast.Slice) and not (
                subscript.lower or subscript.upper or subscript.step
            ):
                indices.append(slice(axes.pop(0)))
            else:
                indices.append(self.index(self._gathered(subscript, waiting, axes[0]), axes.pop(0)))
        whole, value = value, arrays.sliced(value, indices) if indices else value
        for subscript in waiting:
            if (
                value[0] != "member"
                or not isinstance(subscript, ast.Constant)
                or type(subscript.value) is not int
            ):
                raise Misfit(f"has too many indices for {'the shape ' * bool(indices)}{shape(whole)}")
            value = elements.component(value, subscript.value)
        return elements.as_value(value[2], value[1]) if value[0] == "member" else value

    def _gathered(self, first: ast.expr, waiting: list[ast.expr], axis: Set) -> ast.expr:
        """Python does not tell `x[s, a]` from `x[(s, a)]`, so a product axis may take several indices."""
        factors = axis[1:] if isinstance(axis, tuple) and axis[0] == "product" else ()
        if not 1 < len(factors) <= len(waiting) + 1 or isinstance(first, ast.Tuple):
            return first
        if self.value(first)[:2] == ("member", axis):
            return first
        return ast.copy_location(
            ast.Tuple([first, *(waiting.pop(0) for _ in factors[1:])], ast.Load()), first
        )

    def _call(self, name: str, arguments: list[ast.expr], keywords: list[ast.keyword]) -> Term:
        match name, arguments, keywords:
            case _, _, [] if name in self.words.functions:
                return self.words.applied(name, list(map(self.number, arguments)))
            case _, [ast.GeneratorExp() | ast.ListComp() as loop], [] if name in loops.WORDS:
                return loops.comprehension(self, name, loop)
            case _, [array], [] | [ast.keyword("axis")] if name in _REDUCTIONS:
                return self._reduction(name, self.number(array), keywords)
            case _, _, [] if name in FUNCTIONS and len(arguments) in FUNCTIONS[name][0]:
                return FUNCTIONS[name][1](*map(self.number, arguments))
            case _, _, [] if (special := self._special(name, arguments)) is not None:
                return special
        if name in BUILT_IN:
            raise Misfit(f"is not how {name} is used")
        raise Misfit(
            f"calls an unknown function. Define it with let, or declare {name} in Function(Real, Real); "
            f"the functions are {', '.join(BUILT_IN)}"
        )

    def _reduction(self, name: str, array: Term, keywords: list[ast.keyword]) -> Term:
        if not axes_of(array):
            raise Misfit(f"needs a generator, as in {name}(x[i] for i in I), or a declared array")
        axis = self.source.of(keywords[0].value) if keywords else None
        if axis is not None and not axis.removeprefix("-").isdecimal():
            raise Misfit("needs a whole number as its axis")
        return arrays.reduced(_REDUCTIONS[name], array, None if axis is None else int(axis))

    def _special(self, name: str, arguments: list[ast.expr]) -> Term | None:
        """The functions with an argument that is not a number."""
        match name, arguments:
            case "norm", [array, *order] if [self.source.of(x) for x in order] in (["1"], ["2"], ["inf"], []):
                return norm(self.number(array), self.source.of(order[0]) if order else "2")
            case "delta", [i, j]:
                a, b = self.value(i), self.value(j)
                if "member" not in (a[0], b[0]):
                    raise Misfit("is not defined: delta compares two indices of one finite set")
                return ("delta", *self._together(a, b)[1:])
            case "len", [domain]:
                members = sets.members(self, domain)
                return ("len", members.within) if members.is_whole else loops.size(members)
            case "eye", [domain]:
                return quantified(
                    [(i, sets.whole_set(self, domain)) for i in ("_1", "_2")],
                    ("delta", ("_1", 0), ("_2", 0)),
                    "array",
                )
            case "ones" | "zeros", [_, *_]:
                return quantified(
                    arrays.hidden([sets.whole_set(self, x) for x in arguments], []),
                    UNIT if name == "ones" else ZERO,
                    "array",
                )
            case "cast", [domain, element]:
                return elements.as_value(self.index(element, within := sets.whole_set(self, domain)), within)
            case "argmax" | "argmin", [array] if len(axes_of(vector := self.number(array))) == 1:
                return loops.maximizer(name, *revealed(vector)[1:])
        return None


def _is_none(tree: ast.expr) -> bool:
    return isinstance(tree, ast.Constant) and tree.value is None
