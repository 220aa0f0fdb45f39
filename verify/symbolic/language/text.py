"""Statement text: a subset of Python that is read with `ast` and never run."""

import ast
import re
import unicodedata
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from verify.kernel.errors import InputError, LimitError
from verify.kernel.symbolic.terms import MAX_DEPTH

MAX_CHARACTERS = 20_000


@dataclass(frozen=True)
class Source:
    """Text on one line, and its syntax tree."""

    text: str
    tree: ast.expr

    @classmethod
    def parse(cls, source: str) -> "Source":
        if len(source) > MAX_CHARACTERS:
            raise LimitError(f"the statement is past the limit of {MAX_CHARACTERS:,} characters")
        lines = source.translate(_TYPOGRAPHY).splitlines()
        text = " ".join(" ".join(lines).split())
        try:
            with _quoting(text):
                if "#" in text:
                    raise InputError("# is not part of a statement")
                _require_stable_names(text)
                _require_one_formula(lines)
                with warnings.catch_warnings(action="ignore"):
                    parsed = cls(text, ast.parse(text, mode="eval").body)
                parsed._require_called_generators()
                return parsed
        except SyntaxError as error:
            raise _syntax_error(text, error) from None
        except InputError:
            raise
        except ValueError:
            raise InputError(
                f"cannot read {_clipped(text)!r}: it holds a character that is not text"
            ) from None

    def _require_called_generators(self) -> None:
        """In `a*(x[i] for i in I)` the word sum is missing, and no array is meant."""
        operations = (x for x in ast.walk(self.tree) if isinstance(x, ast.BinOp | ast.UnaryOp | ast.Compare))
        for operand in (x for operation in operations for x in ast.iter_child_nodes(operation)):
            if isinstance(operand, ast.GeneratorExp):
                raise self.refuse(operand, "needs a word such as sum before it, or brackets to be an array")

    def of(self, tree: ast.expr) -> str:
        return self._bytes[tree.col_offset : tree.end_col_offset].decode()

    @cached_property
    def _bytes(self) -> bytes:
        return self.text.encode()

    def refuse(self, tree: ast.expr, reason: str) -> InputError:
        return InputError(f"{_clipped(self.of(tree))!r} at column {tree.col_offset + 1} {reason}")

    @contextmanager
    def blaming(self, tree: ast.expr) -> Iterator[None]:
        """A misfit within the block names this expression."""
        try:
            yield
        except Misfit as misfit:
            raise self.refuse(tree, str(misfit)) from None

    @contextmanager
    def reading(self) -> Iterator[None]:
        """An error within the block quotes this text."""
        with _quoting(self.text):
            yield

    @property
    def names(self) -> set[str]:
        """The names that the text does not bind."""
        found = [node for node in ast.walk(self.tree) if isinstance(node, ast.Name)]
        return {x.id for x in found} - {x.id for x in found if isinstance(x.ctx, ast.Store)}


class Misfit(InputError):
    """The parts of an expression do not fit. The message goes on from the expression's text."""


@contextmanager
def _quoting(text: str) -> Iterator[None]:
    try:
        yield
    except (RecursionError, MemoryError):
        raise LimitError(f"the statement is nested past the limit of {MAX_DEPTH} levels") from None
    except InputError as error:
        kind = LimitError if isinstance(error, LimitError) else InputError
        raise kind(f"in {_clipped(text)!r}: {error}") from None


class Head(NamedTuple):
    """The left side of a definition, such as "T(v)[s, a]". `sets` has the set of any index that names it."""

    name: str
    parameters: Sequence[str] = ()
    indices: Sequence[str] = ()
    sets: Mapping[str, str] = {}


def parse_head(head: object) -> Head:
    source = Source.parse(str(head))
    tree, indices, sets = source.tree, list[str](), dict[str, str]()
    while isinstance(tree, ast.Subscript):
        for item in reversed(tree.slice.elts if isinstance(tree.slice, ast.Tuple) else [tree.slice]):
            match item:
                case ast.Compare(index, [ast.In()], [domain]):
                    indices.insert(0, source.of(index))
                    sets[indices[0]] = source.of(domain)
                case _:
                    indices.insert(0, source.of(item))
        tree = tree.value
    parameters = []
    if isinstance(tree, ast.Call) and not tree.keywords:
        parameters, tree = list(map(source.of, tree.args)), tree.func
    name, names = source.of(tree), [*parameters, *indices]
    if not all(x.isidentifier() for x in (name, *names)):
        raise InputError(f'expected a name such as "c", "T[s, a]" or "T(v)[s]", not {str(head)!r}')
    if len(set(names)) < len(names):
        raise InputError(f"{name} takes distinct indices and parameters")
    return Head(name, parameters, indices, sets)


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


_HINTS = {
    r"=>|->": "write implies(a, b) for an implication, and >= for a comparison",
    r"=<|<>": "write <= or !=",
    r"(?<![<>=!])(?<!axis)=(?!=)": "write == for equality",
    r"\blambda\b": "lambda is reserved, so write lam",
    r"&&|\|": "write and, or, and abs(x)",
    r"\b\d+(?![eE][-+]?\d)[A-Za-z]": "write * for a product, as in 2*x",
}


def _syntax_error(source: str, error: SyntaxError) -> InputError:
    if "too many nested" in error.msg or "digits" in error.msg:
        return LimitError("the statement is past the limit on nesting, or on the digits of a number")
    hint = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, source)), error.msg)
    return InputError(f"cannot read {_clipped(source)!r} at column {error.offset or len(source)}: {hint}")
