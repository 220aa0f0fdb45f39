"""For each kind of certificate, a maker and an oracle.

`make(rng)` returns a genuine result. `judge(problem, evidence, conclusion)` raises `Wrong` if the conclusion
is false of that problem. It reads the evidence only for a witness, which it evaluates for itself.
"""

import verify
from tests.campaign.oracles import (
    features,
    line,
    mdp,
    numeric,
    offpolicy,
    reduction,
    symbolic,
    variance,
)
from tests.campaign.oracles.common import confirm
from verify.kernel.certificate import Certificate

_PARTS = ("features.binning", "mdp.total", "offpolicy.kernel", "symbolic.theorem")


def bundled(rng):
    results = [KINDS[kind][0](rng) for kind in rng.choices(_PARTS, k=2)]
    return verify.every([*results, verify.every(results)] if rng.random() < 0.2 else results)


def bundle(problem, evidence, conclusion):
    """Each part's own conclusion must be true, and no weaker than the whole."""
    strengths = ["proved", "certified", "conditional", "tested", "unknown", "refuted"]
    confirm(conclusion.verdict in strengths[:3], "the verdict")
    for part, reason in zip(problem["parts"], evidence["parts"], strict=True):
        reached = Certificate(part["kind"], part["problem"], reason).conclusion
        KINDS[part["kind"]][1](part["problem"], reason, reached)
        confirm(strengths.index(reached.verdict) <= strengths.index(conclusion.verdict), "a part is weaker")
        confirm(set(reached.rests_on) <= set(conclusion.rests_on), "a citation is hidden")


KINDS = {"bundle.all": (bundled, bundle)}
for topic in (features, line, mdp, numeric, offpolicy, reduction, symbolic, variance):
    KINDS |= topic.KINDS
