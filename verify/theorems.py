"""The proofs of the library's lemmas, kept as package data so that no user waits for their search.

They are not trusted: the kernel checks one whenever it is loaded. `python -m verify.symbolic.library`
writes them. Reading one needs no prover, so every subject can apply a lemma to its arrays.
"""

import gzip
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from verify.kernel.certificate import Certificate, Fields, hostile, to_json
from verify.kernel.errors import Rejected
from verify.kernel.numeric.instance import Proved
from verify.kernel.symbolic.statements import Statement

FOLDER = Path(__file__).parent / "symbolic" / "library" / "stored"
SUFFIX = ".json.gz"


@cache
def stored(id: str) -> Certificate:
    """The library's lemma with this id, as it was stored."""
    return _checked(id, stated_problem(id))


@cache
def proved(id: str) -> Proved:
    """Its evidence, in the form that spares each instance the check of the proof."""
    return Proved(stored(id).problem, stored(id).evidence)


def stated_problem(id: str) -> Fields:
    """The `problem` of the library's lemma with this id. Its proof is not checked."""
    return _read(id)["proof"]["problem"]


def stated(id: str) -> Statement | None:
    """What the library's lemma with this id says, if there is one. Its proof is not checked."""
    try:
        return Statement.read(stated_problem(id))
    except FileNotFoundError:
        return None


def load(id: str, statement: Statement) -> Certificate | None:
    """None if no proof is stored, or if the kernel does not accept it for this statement."""
    try:
        return _checked(id, {"given": list(statement.given), "goal": statement.goal})
    except (FileNotFoundError, Rejected):
        return None


def _checked(id: str, problem: Fields) -> Certificate:
    with hostile():
        listed = _read(id)["lemmas"]
        once = (x for n, x in enumerate(listed) if not isinstance(x, str) or x not in listed[:n])
        lemmas = [_read(x)["proof"] if isinstance(x, str) else x for x in once]
        evidence = {name: field for name, field in _read(id)["proof"].items() if name != "problem"}
        return Certificate("symbolic.theorem", problem, evidence | {"lemmas": lemmas})


def save(id: str, certificate: Certificate, ids: Mapping[Statement, str]) -> None:
    """The lemmas that it uses are stored by their `ids`, if they have one."""
    proof = {"problem": certificate.problem, **certificate.evidence}
    lemmas = [ids.get(Statement.read(x["problem"]), x) for x in proof.pop("lemmas", ())]
    text = json.dumps(to_json({"proof": proof, "lemmas": lemmas}), separators=(",", ":"))
    (FOLDER / f"{id}{SUFFIX}").write_bytes(gzip.compress(text.encode(), mtime=0))
    _read.cache_clear()


@cache  # A certificate lists a lemma once if those that use it share the object.
def _read(id: str) -> Fields:
    return json.loads(gzip.decompress((FOLDER / f"{id}{SUFFIX}").read_bytes()))
