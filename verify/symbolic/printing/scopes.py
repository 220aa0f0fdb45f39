"""The blocks that a step stands in: what is arbitrary there, and what is supposed."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from verify.kernel.symbolic.arrays import in_arrays, revealed
from verify.kernel.symbolic.deduction import UNIVERSAL, space_under
from verify.kernel.symbolic.terms import Set, Term, free_names, whole
from verify.symbolic.printing.checked import Checked
from verify.symbolic.printing.lines import Phrase, listed


class Arbitrary(NamedTuple):
    name: str
    space: Term


class Supposed(NamedTuple):
    condition: Term


Frame = Arbitrary | Supposed


class Scoped(NamedTuple):
    """`body` holds within the frames. `indices` has, for each index among them, its binder in the claim."""

    frames: tuple[Frame, ...]
    body: Term
    indices: Mapping[str, tuple[str, Set]]


def open_frames(proof: Checked, n: int) -> tuple[Frame, ...]:
    """The assumptions that a step rests on, and the variables that are neither the statement's nor chosen."""
    chosen = (proof.witnesses[x] for x in proof.behind([proof.known[n]]) if x in proof.witnesses)
    # A step stays in the block where it was taken or its witness was chosen, if it is of no use outside.
    near = set(range(n) if n in proof.outline else ()).union(*(proof.assumed[m] for m in chosen))
    assumed = sorted(proof.assumed[n] | (proof.around[n] & near))
    taken = {*proof.behind(proof.statement.formulas), *proof.witnesses}
    frames: dict[Frame, None] = {}
    for m in [*assumed, n]:
        names = [x for x in proof.behind([proof.known[m]]) if x in proof.signature.axes and x not in taken]
        frames |= {Arbitrary(x, proof.signature.space(x)): None for x in sorted(names, key=proof.entrance)}
        frames |= {Supposed(proof.known[m]): None} if m in assumed else {}
    return tuple(frames)


def peeled(formula: Term, frames: Sequence[Frame], *, entrywise: bool = False, until: int = -1) -> Scoped:
    """With leading quantifiers and conditions as frames. Arrays stay whole, if they can."""
    opened, indices = list(frames), dict[str, tuple[str, Set]]()
    while formula[0] in (*UNIVERSAL, "implies") and (until := until - 1) != -1:
        if formula[0] == "implies":
            opened, formula = [*opened, Supposed(formula[1])], formula[2]
            continue
        if in_arrays(formula)[0] != formula[0] and not entrywise:
            break
        binder = revealed(formula) if formula[0] == "all" else formula
        if any(binder[1] in names_in(frame) for frame in opened):
            break
        if binder[1] in free_names(binder[3]):
            opened.append(Arbitrary(binder[1], space_under(binder)))
            indices |= {binder[1]: formula[1:3]} if formula[0] == "all" else {}
        formula = binder[3]
    return Scoped(tuple(opened), formula, indices)


def names_in(frame: Frame) -> set[str]:
    return {frame.name} if isinstance(frame, Arbitrary) else set(free_names(frame.condition))


def heading(frames: Sequence[Frame]) -> Phrase:
    """Such as "For each s in S with p[s] > 0:"."""
    words: Phrase = ()
    for is_arbitrary, run in groupby(frames, key=lambda frame: isinstance(frame, Arbitrary)):
        first, later = ("For each ", ". For each ") if is_arbitrary else ("Suppose ", " with ")
        words += (later if words else first, *listed([x] for x in _spelled(list(run))))
    return (*words, ":")


def _spelled(frames: Sequence[Frame]) -> Iterator[Term]:
    for frame in frames:
        yield ("declared", whole(*frame)) if isinstance(frame, Arbitrary) else frame.condition
