"""Damage genuine certificates, and put whatever the kernel still accepts before an oracle."""

import json
import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module

from tests.campaign import damage
from tests.campaign.budget import OutOfTime, cpu_limit
from tests.campaign.oracles import KINDS
from tests.campaign.oracles.common import Unjudged, Wrong, confirm
from verify import InputError, Result
from verify.kernel.certificate import FAMILIES, Certificate, replay
from verify.kernel.errors import Rejected

KERNEL_SECONDS, ORACLE_SECONDS = 10, 1
MUTANTS_PER_ORIGINAL = 25


@dataclass
class Tally:
    """`faults` holds a description and the input for each false conclusion or crash."""

    counts: Counter = field(default_factory=Counter)
    faults: list = field(default_factory=list)

    def fault(self, column, error, given):
        self.counts[column] += 1
        self.faults.append((f"{column}: {type(error).__name__}: {error}"[:300], given))


def kernel_kinds():
    tables = {family: import_module(f"verify.kernel.{family}").CHECKERS for family in FAMILIES}
    return sorted(f"{family}.{name}" for family, checkers in tables.items() for name in checkers)


def originals(kind, count, rng):
    found = []
    for _ in range(200 * count):
        # A random question may have no answer, or one of another kind.
        with suppress(InputError):
            certificate = KINDS[kind][0](rng).certificate
            found += [certificate.document()] if certificate and certificate.kind == kind else []
        if len(found) == count:
            return json.loads(json.dumps(found))
    raise RuntimeError(f"too few questions gave a certificate of the kind {kind}")


def mutant(original, donor, rng):
    """Corrupt, truncate or swap the evidence, the problem, both, or the recorded conclusion or kind."""
    roll, document = rng.random(), dict(original)
    if roll < 0.03:
        family = document["kind"].partition(".")[0]
        return document | {"kind": rng.choice([kind for kind in KINDS if kind.startswith(family)])}
    if roll < 0.2:
        path, old = damage.pick(original["problem"], rng)
        new = damage.altered(path, old, rng, donor["problem"])
        return document | {
            part: damage.everywhere(original[part], old, new) for part in ("problem", "evidence")
        }
    both = ["problem", "evidence"] if original["evidence"] else ["problem"]
    for part in (
        ["conclusion"] if roll < 0.27 else rng.choice([both[:1], both[:1], both[-1:], both[-1:], both])
    ):
        how = rng.random()
        if how < 0.6:
            document[part] = damage.corrupted(original[part], rng, donor[part])
        elif how < 0.75:
            document[part] = damage.truncated(original[part], rng)
        else:
            document[part] = damage.grafted(original[part], rng, donor[part])
    return document


def accepted(document):
    """The conclusion that the checker reaches, whatever is recorded, or None. Replay must agree with it."""
    try:
        replayed = replay(document)
    except (InputError, Rejected):
        replayed = None
    try:
        certificate = replayed or Certificate(document["kind"], document["problem"], document["evidence"])
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, Rejected):
        return None
    shown = Result(certificate).to_json()
    json.dumps([shown, repr(Result(certificate))])
    if replayed:
        recorded = document["conclusion"]
        claims = {name: recorded[name] for name in ("verdict", "scope", "rests_on")} | recorded["facts"]
        confirm(all(shown[name] == claim for name, claim in claims.items()), "replay passed a changed record")
    return certificate.conclusion


def trial(document, tally):
    """Returns whether the kernel accepted the document."""
    try:
        with cpu_limit(KERNEL_SECONDS):
            conclusion = accepted(document)
    except (Exception, OutOfTime) as error:
        tally.fault("false" if isinstance(error, Wrong) else "crashed", error, document)
        return False
    if conclusion is None:
        return False
    try:
        with cpu_limit(ORACLE_SECONDS):
            KINDS[document["kind"]][1](document["problem"], document["evidence"], conclusion)
    except (Unjudged, OutOfTime):
        tally.counts["unjudged"] += 1
    except Exception as error:  # A conclusion on a problem that the oracle cannot even read counts as false.
        tally.fault("false", error, document)
    return True


def campaign(kind, count, seed=0):
    """Try `count` distinct damaged certificates."""
    rng, tally = random.Random(f"{kind} {seed}"), Tally()
    genuine = originals(kind, max(4, count // MUTANTS_PER_ORIGINAL), rng)
    for document in genuine:
        if not trial(document, tally):
            tally.fault("crashed", Rejected("a genuine certificate is refused"), document)
    tally.counts["unjudged"], seen = 0, {hash(json.dumps(document)) for document in genuine}
    while tally.counts["tried"] < count:
        spelled = json.dumps(mutant(rng.choice(genuine), rng.choice(genuine), rng))
        if hash(spelled) not in seen:
            seen.add(hash(spelled))
            tally.counts["tried"] += 1
            tally.counts["accepted"] += int(trial(json.loads(spelled), tally))
    return tally
