"""Opens certificates of earlier formats, by restating them in the current one. A migration loads no solver.

The kernel checks what a migration makes, and prints the statement from that, unless a subject words it.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

from verify.kernel import certificate as kernel
from verify.kernel.bundle import conjunction
from verify.kernel.certificate import FORMAT, Certificate, Fields, to_json
from verify.kernel.errors import require
from verify.kernel.verdicts import Conclusion

# A family whose fields differ between formats 1 and 2 has a module here, which defines `upgrade`.
# If its present certificates name it as `problem.subject.family`, it also defines `reworded`. It may define
# `parsed`, which reads the arrays of the problem, so that the kernel and the wording need not each do that.
_CHANGED = {module.name for module in pkgutil.iter_modules(__path__)}


@dataclass(frozen=True)
class Part:
    """A certificate without its envelope. `notes` tell the reader what its format implies."""

    kind: str
    problem: Fields
    evidence: Fields
    notes: tuple[str, ...] = ()
    citations: tuple[tuple[str, str], ...] = ()  # each source, and what it is cited for, as that now prints
    wording: Conclusion | None = None  # see `Result.wording`
    reached: Conclusion | None = None  # the kernel's own, if it has checked this part already


def replay(document: Any) -> tuple[Certificate, tuple[str, ...], Conclusion | None]:
    """Recheck a certificate of any format. Raises `Rejected`, and says why, if it concluded wrongly."""
    kernel.check_envelope(document)
    if document["format"] != 1:
        with kernel.hostile():
            document = document | {"problem": _parsed(_part(document))}
        certificate = kernel.replay(document)
        with kernel.hostile():
            part = replace(_part(document), reached=certificate.conclusion)
            return certificate, (), _agreeing(_reworded(part), certificate)
    with kernel.hostile():
        part = _upgrade(_part(document))
    fields = {"format": FORMAT, "kind": part.kind, "problem": part.problem, "evidence": part.evidence}
    recorded = document["conclusion"]
    if part.citations and isinstance(recorded.get("rests_on"), list):
        fields["conclusion"] = recorded | {"rests_on": _respelled(recorded["rests_on"], part.citations)}
    if part.wording and isinstance(recorded.get("facts"), dict):
        for name, fact in recorded["facts"].items():
            same = name in part.wording.facts and _unsigned(to_json(part.wording.facts[name])) == _unsigned(
                fact
            )
            require(same, f"the recorded {name[:40]} is not what the evidence shows")
        fields["conclusion"] = recorded | {"facts": {}}
    certificate = kernel.replay(document | fields)
    return certificate, part.notes, _agreeing(part.wording, certificate)


def agree(wording: Conclusion, certificate: Certificate) -> bool:
    """Whether the two differ in words and facts alone."""
    own = certificate.conclusion
    return (wording.verdict, wording.scope, wording.rests_on) == (own.verdict, own.scope, own.rests_on)


def _agreeing(wording: Conclusion | None, certificate: Certificate) -> Conclusion | None:
    require(wording is None or agree(wording, certificate), "the theorem does not answer the question named")
    return wording


def _unsigned(fact: Any) -> Any:
    """Format 1 may have recorded a zero with a sign."""
    return list(map(_unsigned, fact)) if isinstance(fact, list) else "0.0" if fact == "-0.0" else fact


def _part(document: Fields) -> Part:
    return Part(document["kind"], document["problem"], document["evidence"])


def _parts(bundle: Part) -> list[Part]:
    pairs = zip(bundle.problem["parts"], bundle.evidence["parts"], strict=True)
    return [Part(part["kind"], part["problem"], evidence) for part, evidence in pairs]


def _parsed(part: Part) -> Fields:
    family = part.problem.get("subject", {}).get("family")
    parse = getattr(import_module(f"{__name__}.{family}"), "parsed", None) if family in _CHANGED else None
    return parse(part) if parse else part.problem


def _reworded(part: Part) -> Conclusion | None:
    if part.kind == "bundle.all":
        return _conjoined([replace(each, wording=_reworded(each)) for each in _parts(part)])
    family = part.problem.get("subject", {}).get("family")
    return import_module(f"{__name__}.{family}").reworded(part) if family in _CHANGED else None


def _conjoined(parts: list[Part]) -> Conclusion | None:
    if not any(part.wording for part in parts):
        return None
    return conjunction([x.wording or Certificate(x.kind, x.problem, x.evidence).conclusion for x in parts])


def _respelled(recorded: list[Any], citations: tuple[tuple[str, str], ...]) -> list[Any]:
    """The recorded sources in their order, each with today's spelling of the formula that it is cited for."""
    waiting, respelled = list(dict.fromkeys(citations)), []
    for entry in recorded:
        found = next((cited for cited in waiting if str(entry).startswith(cited[0])), None)
        waiting = [cited for cited in waiting if cited != found]
        respelled.append("".join(found) if found else entry)
    return respelled


def _upgrade(part: Part) -> Part:
    family = part.kind.partition(".")[0]
    if part.kind == "bundle.all":
        return _upgrade_bundle(part)
    if family not in _CHANGED:
        return part
    upgrade: Callable[[Part], Part] = import_module(f"{__name__}.{family}").upgrade
    return upgrade(part)


def _upgrade_bundle(bundle: Part) -> Part:
    parts = [_upgrade(part) for part in _parts(bundle)]
    return Part(
        bundle.kind,
        {"parts": [{"kind": part.kind, "problem": part.problem} for part in parts]},
        {"parts": [part.evidence for part in parts]},
        tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        tuple(cited for part in parts for cited in part.citations),
        _conjoined(parts),
    )
