"""The one result type, and the ways to make one."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from verify import migration
from verify.files import at_file, read_json, write_file
from verify.kernel.certificate import Certificate, Fields, to_json
from verify.kernel.errors import InputError, Rejected
from verify.kernel.verdicts import Conclusion, Scope, Verdict
from verify.plaintext import LazyLines, describe

BUNDLE = "bundle.all"
_HOLDS = (Verdict.PROVED, Verdict.CERTIFIED, Verdict.CONDITIONAL)
_NEEDS_CERTIFICATE = (Verdict.PROVED, Verdict.CERTIFIED, Verdict.REFUTED)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """A verdict on a statement. The values that were established, such as `.value`, are attributes."""

    basis: Certificate | Conclusion
    remarks: tuple[str, ...] = ()
    explanation: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.certificate is None and self.verdict in _NEEDS_CERTIFICATE:
            raise TypeError(f"only the kernel can call a statement {self.verdict}")

    @property
    def certificate(self) -> Certificate | None:
        return self.basis if isinstance(self.basis, Certificate) else None

    @property
    def _conclusion(self) -> Conclusion:
        return self.basis.conclusion if isinstance(self.basis, Certificate) else self.basis

    @property
    def verdict(self) -> Verdict:
        return self._conclusion.verdict

    @property
    def scope(self) -> Scope:
        return self._conclusion.scope

    @property
    def statement(self) -> str:
        return self._conclusion.statement

    @property
    def facts(self) -> Mapping[str, Any]:
        return self._conclusion.facts

    @property
    def rests_on(self) -> tuple[str, ...]:
        return self._conclusion.rests_on

    @property
    def notes(self) -> tuple[str, ...]:
        return self._conclusion.notes + self.remarks

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "basis":
            raise AttributeError(name)
        if name not in self.facts:
            raise AttributeError(
                f"this {self.verdict} result has no {name!r}. {' '.join(self.notes)}".strip()
            )
        return self.facts[name]

    def __bool__(self) -> bool:
        raise TypeError("a result is neither true nor false: compare result.verdict, or use verify.testing")

    def __repr__(self) -> str:
        return describe(self)

    def _repr_html_(self) -> str:
        from verify.report.notebook import to_html

        return to_html(self)

    def annotated(self, *, notes: Iterable[str] = (), explanation: Iterable[str] = ()) -> Self:
        """The same verdict with more words for the reader. The kernel does not check these."""
        lines = (*self.explanation, *more) if (more := tuple(explanation)) else self.explanation
        return replace(self, remarks=(*self.remarks, *notes), explanation=lines)

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        common = ("verdict", "scope", "statement", "rests_on", "notes")
        return to_json({**{name: getattr(self, name) for name in common}, **self.facts})

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the certificate, for `verify replay`."""
        if self.certificate is None:
            raise InputError(f"this {self.verdict} result has no certificate to save")
        write_file(path, json.dumps(self.certificate.document(), separators=(",", ":")) + "\n")


def checked(kind: str, problem: Fields, evidence: Fields, *, question: str) -> Result:
    """The kernel's verdict on the evidence, or `unknown` on `question` if it rejects the evidence."""
    try:
        return Result(Certificate(kind, problem, evidence))
    except Rejected as error:
        return unknown(question, f"The kernel rejected the evidence: {error}.")


def unknown(statement: str, reason: str, scope: Scope = Scope.INSTANCE, **facts: Any) -> Result:
    """No verdict was reached, for the given reason."""
    return Result(Conclusion(Verdict.UNKNOWN, scope, statement, facts, notes=(reason,)))


def tested(statement: str, outcomes: Iterable[bool], *, seed: int) -> Result:
    """`tested` if each sampled outcome is true. A failure that the kernel has not seen gives `unknown`."""
    count = 0
    for count, outcome in enumerate(outcomes, 1):
        if not outcome:
            return unknown(statement, f"Sample {count} failed (seed {seed}).", Scope.SAMPLE)
    if count == 0:
        return unknown(statement, "The sample was empty.", Scope.SAMPLE)
    return Result(Conclusion(Verdict.TESTED, Scope.SAMPLE, statement, {"seed": seed, "count": count}))


def every(results: Iterable[Result]) -> Result:
    """The conjunction. It is as weak as its weakest part; a refuted or unknown part is returned as it is."""
    parts = _listed(results)
    if not parts:
        raise InputError("every() needs at least one result")
    for verdict in (Verdict.REFUTED, Verdict.UNKNOWN):
        for part in parts:
            if part.verdict is verdict:
                return part
    if len(parts) == 1:
        return parts[0]
    certificates = [part.certificate for part in parts if part.certificate and part.verdict in _HOLDS]
    if len(certificates) == len(parts):
        problem = {"parts": [{"kind": part.kind, "problem": part.problem} for part in certificates]}
        basis: Certificate | Conclusion = Certificate(
            BUNDLE, problem, {"parts": [part.evidence for part in certificates]}
        )
    else:
        basis = Conclusion(
            Verdict.TESTED if any(part.verdict is Verdict.TESTED for part in parts) else Verdict.CONDITIONAL,
            max((part.scope for part in parts), key=list(Scope).index),
            "\n".join(f"({number}) {part.statement}" for number, part in enumerate(parts, 1)),
            rests_on=tuple(dict.fromkeys(source for part in parts for source in part.rests_on)),
            notes=tuple(f"Seed {p.seed}, {p.count:,} samples." for p in parts if "seed" in p.facts),
        )
    return Result(basis, explanation=LazyLines(_numbered, [part.explanation for part in parts[:8]]))


def _numbered(explanations: Sequence[Sequence[str]]) -> list[str]:
    return [f"({n}) {line}" for n, lines in enumerate(explanations, 1) for line in lines]


def parts_of(certificate: Certificate, skipping: str | None = None) -> Iterator[Certificate]:
    """Each part is rechecked as it is taken, but for those whose kind starts with `skipping`."""
    if certificate.kind == BUNDLE:
        for part, evidence in zip(certificate.problem["parts"], certificate.evidence["parts"], strict=True):
            if skipping is None or not part["kind"].startswith(skipping):
                yield Certificate(part["kind"], part["problem"], evidence)


def cite(statement: str, source: str, *, using: Iterable[Result] = ()) -> Result:
    """A `conditional` statement, which follows from the results in `using` by the theorem in `source`."""
    parts = _listed(using)
    for part in parts:
        if part.verdict not in _HOLDS:
            return unknown(
                statement, f"It uses a statement that is {part.verdict}: {part.statement}", part.scope
            )
    sources = dict.fromkeys([source, *(name for part in parts for name in part.rests_on)])
    conclusion = Conclusion(Verdict.CONDITIONAL, Scope.ALL_SIZES, statement, rests_on=tuple(sources))
    return Result(conclusion, explanation=tuple(f"Uses ({p.verdict}): {p.statement}" for p in parts))


def _listed(results: Iterable[Result]) -> list[Result]:
    parts = list(results) if isinstance(results, Iterable) else [results]
    for part in parts:
        if not isinstance(part, Result):
            raise InputError(f"expected results, not {type(part).__name__}")
    return parts


def replay(path: str | os.PathLike[str]) -> Result:
    """Recheck a saved certificate with the kernel alone. Evidence that fails gives `unknown`."""
    document = read_json(path)
    try:
        with at_file(path):
            return Result(*migration.replay(document))
    except Rejected as error:
        return unknown(f"The conclusion recorded in {Path(path).name}", f"The kernel rejected it: {error}.")
