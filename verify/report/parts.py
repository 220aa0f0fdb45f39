"""The parts of a conjunction, each as a certificate of its own."""

from collections.abc import Iterator

from verify.kernel.certificate import Certificate

BUNDLE = "bundle.all"


def parts_of(certificate: Certificate, skipping: str | None = None) -> Iterator[Certificate]:
    """Each part is rechecked as it is taken, but for those whose kind starts with `skipping`."""
    if certificate.kind == BUNDLE:
        for part, evidence in zip(certificate.problem["parts"], certificate.evidence["parts"], strict=True):
            if skipping is None or not part["kind"].startswith(skipping):
                yield Certificate(part["kind"], part["problem"], evidence)
