"""The quick part of the campaign, and evidence that the campaign can fail."""

import pkgutil
import random
import subprocess
import sys
from pathlib import Path

import pytest

import verify.kernel
from tests.campaign.certificates import campaign, kernel_kinds, originals
from tests.campaign.oracles import KINDS
from tests.campaign.oracles.common import Unjudged, Wrong
from verify.kernel.certificate import FAMILIES, replay
from verify.kernel.symbolic import theorems
from verify.kernel.verdicts import Conclusion

ROOT = Path(__file__).parents[2]


def test_every_kind_is_in_the_campaign():
    assert sorted(KINDS) == kernel_kinds()


def test_every_table_of_checkers_is_a_family():
    modules = [module.name for module in pkgutil.iter_modules(verify.kernel.__path__)]
    kernel_kinds()
    tables = [name for name in modules if hasattr(getattr(verify.kernel, name, None), "CHECKERS")]
    assert tables == sorted(FAMILIES)


@pytest.mark.parametrize("kind", kernel_kinds())
def test_no_damage_gives_a_false_conclusion(kind):
    tally = campaign(kind, 100)
    assert not tally.faults
    assert tally.counts["tried"] > tally.counts["accepted"] > tally.counts["unjudged"]


def test_the_driver_under_optimization():
    command = [sys.executable, "-O", "-m", "tests.campaign", "--count", "100", "--only", "mdp", "--seed", "1"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    name, tried, accepted, _, false, crashed = run.stdout.splitlines()[-2].split()
    assert (name, tried, false, crashed) == ("all", "100", "0", "0") and int(accepted) > 0


@pytest.mark.parametrize(
    "kind",
    ["mdp.total", "reduction.decision", "symbolic.theorem"],
)
def test_a_kernel_that_requires_nothing_is_caught(kind, monkeypatch):
    genuine = originals(kind, 4, random.Random(0))
    monkeypatch.setattr("tests.campaign.certificates.originals", lambda *_: genuine)
    for name, module in list(sys.modules.items()):
        if name.startswith(f"verify.kernel.{kind.partition('.')[0]}") and hasattr(module, "require"):
            monkeypatch.setattr(module, "require", lambda *_: None)
    monkeypatch.setattr(theorems, "_checked", theorems._checked.__wrapped__)  # or the cache would keep them
    monkeypatch.setattr("verify.kernel.reduction.answers.check_refutation", lambda *_: None)
    assert any("false: Wrong" in description for description, _ in campaign(kind, 150).faults)


@pytest.mark.parametrize("kind", kernel_kinds())
def test_each_oracle_objects_to_a_wrong_conclusion(kind):
    """The other verdict, or the facts of another problem."""
    documents, objections = originals(kind, 3, random.Random(1)), 0
    conclusions = [replay(document).conclusion for document in documents]
    for k, (document, own) in enumerate(zip(documents, conclusions, strict=True)):
        verdict = "certified" if own.verdict == "refuted" else "refuted"
        flipped = Conclusion(verdict, own.scope, "", {"broken_duty": "size_bound", **own.facts})
        for wrong in (flipped, conclusions[k - 1]):
            try:
                KINDS[kind][1](document["problem"], document["evidence"], wrong)
            except Wrong:
                objections += 1
            except (LookupError, TypeError, ValueError, Unjudged):
                continue  # facts of another shape
    assert objections
