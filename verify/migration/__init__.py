"""Opens certificates of earlier formats, by restating them in the current one. Nothing here is trusted.

The kernel checks what a migration makes, and prints the statement from that. A migration loads no solver.
"""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from verify.kernel import certificate as kernel
from verify.kernel.certificate import FORMAT, Certificate, Fields

# A family whose fields differ between formats 1 and 2 has a module here, which defines `upgrade`.
_CHANGED = {module.name for module in pkgutil.iter_modules(__path__)}


@dataclass(frozen=True)
class Part:
    """A certificate without its envelope. `notes` tell the reader what its format implies."""

    kind: str
    problem: Fields
    evidence: Fields
    notes: tuple[str, ...] = ()
    citations: tuple[tuple[str, str], ...] = ()  # each source, and what it is cited for, as that now prints


def replay(document: Any) -> tuple[Certificate, tuple[str, ...]]:
    """Recheck a certificate of any format. Raises `Rejected`, and says why, if it concluded wrongly."""
    kernel.check_envelope(document)
    if document["format"] != 1:
        return kernel.replay(document), ()
    with kernel.hostile():
        part = _upgrade(Part(document["kind"], document["problem"], document["evidence"]))
    fields = {"format": FORMAT, "kind": part.kind, "problem": part.problem, "evidence": part.evidence}
    recorded = document["conclusion"]
    if part.citations and isinstance(recorded.get("rests_on"), list):
        fields["conclusion"] = recorded | {"rests_on": _respelled(recorded["rests_on"], part.citations)}
    return kernel.replay(document | fields), part.notes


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
    pairs = zip(bundle.problem["parts"], bundle.evidence["parts"], strict=True)
    parts = [_upgrade(Part(part["kind"], part["problem"], evidence)) for part, evidence in pairs]
    return Part(
        bundle.kind,
        {"parts": [{"kind": part.kind, "problem": part.problem} for part in parts]},
        {"parts": [part.evidence for part in parts]},
        tuple(dict.fromkeys(note for part in parts for note in part.notes)),
        tuple(cited for part in parts for cited in part.citations),
    )
