"""Certificates that 0.1.0 wrote, on answers that it judged rightly and wrongly."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import verify

FOLDER = Path(__file__).parents[1] / "certificates" / "format-1" / "transport"

# What the note must say, where today's rules differ.
NOTES = {
    "entropic-plan-close-epsilon": "distance from the entropic plan for its marginals is ~0.00035",
    "entropic-plan-converged": "Its marginals pass",
    "infeasible-rounded": "takes the weights as exact",
    "plan-constant": "costs up to 1 more",
    "plan-dust-at-zero": "costs up to 20 more",
    "plan-empty": "row 0 sums to 0",
    "plan-forbidden-dust": "would not call the answer refuted",
    "plan-marginal-cost": "would not call the answer refuted",
    "plan-small-depot": "row 0 sums to 0",
    "plan-transposed": "only when transposed",
    "value-900-for-0": "takes an atol",
    "value-distance-at-0": "takes an atol",
    "value-rounded-weight": "no more than rounding",
}
SAVED = sorted(FOLDER.glob("*.json"))


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_it_replays_as_recorded_and_says_where_the_rules_changed(path):
    recorded, result = json.loads(path.read_text())["conclusion"], verify.replay(path)
    reached = result.to_json()
    assert result.verdict == recorded["verdict"]
    assert {name: reached[name] for name in recorded["facts"]} == recorded["facts"]
    assert NOTES[path.stem] in result.remarks[0] if path.stem in NOTES else not result.remarks


def test_each_note_has_its_file_and_no_solver_is_loaded():
    assert set(NOTES) < {path.stem for path in SAVED}
    script = "import sys, verify; list(map(verify.replay, sys.argv[1:])); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script, *SAVED], capture_output=True, text=True
    ).stdout.split()
    assert "verify.migration.transport" in loaded and not {"ot", "scipy", "cvxpy"} & set(loaded)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("value-900-for-0", {"value": "1001"}),
        ("value-900-for-0", {"rtol": "0"}),
        ("plan-constant", {"rtol": "1e-8"}),
        ("plan-small-depot", {"rtol": "1e-7"}),
        ("entropic-plan-close-epsilon", {"rtol": "0", "atol": "0"}),
    ],
)
def test_a_changed_problem_does_not_keep_the_recorded_verdict(name, change, tmp_path):
    document = json.loads((FOLDER / f"{name}.json").read_text())
    document["problem"] |= change
    document["conclusion"]["facts"] = {}
    (path := tmp_path / "changed.json").write_text(json.dumps(document))
    assert "recorded verdict" in verify.replay(path).notes[0]
