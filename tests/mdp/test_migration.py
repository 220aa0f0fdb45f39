"""Certificates that 0.1.0 wrote under its default tolerances."""

import json
from pathlib import Path

import pytest

import verify

SAVED = Path(__file__).parents[1] / "certificates" / "format-1" / "mdp"
LOOSE = {"loose-policy", "loose-values", "loose-bundle", "rare-event", "stages", "q-stages"}
LAST_BITS = ["float-stages", "float-q-values"]  # whose facts depend on the order in which a mean is summed


@pytest.mark.parametrize("name", [*sorted(LOOSE), "bounds", "refuted", "sole-best", "dead-end", *LAST_BITS])
def test_it_replays_to_its_recorded_conclusion(name):
    path = SAVED / f"{name}.json"
    recorded, result = json.loads(path.read_text())["conclusion"], verify.replay(path)
    assert {key: result.to_json()[key] for key in ("verdict", *recorded["facts"])} == {
        "verdict": recorded["verdict"],
        **recorded["facts"],
    }
    assert any("Check it again" in note for note in result.notes) == (name in LOOSE)


def test_a_zero_that_was_recorded_with_a_sign(tmp_path):
    text = (SAVED / "negative-zero.json").read_text()
    assert json.loads(text)["conclusion"]["facts"]["values"] == ["1.0", "-0.0"]
    result = verify.replay(SAVED / "negative-zero.json")
    assert (result.verdict, list(result.values)) == ("certified", [1, 0])
    (path := tmp_path / "edited.json").write_text(text.replace('"1.0"', '"-1.0"'))
    assert verify.replay(path).verdict == "unknown"


def test_the_statement_has_the_atol_that_it_was_made_with():
    assert "atol 10 of" in verify.replay(SAVED / "loose-policy.json").statement
    assert "atol 2e-12 to 100000000, by entry," in verify.replay(SAVED / "stages.json").statement


def test_infinite_totals_that_tied_open_as_unknown():
    result = verify.replay(SAVED / "infinite-tie.json")
    assert result.verdict == "unknown" and "two infinite totals are no tie" in result.notes[0]
    assert "any would pass" in verify.replay(SAVED / "endless-costs.json").notes[0]


def test_the_old_atol_is_no_looser_than_it_was(tmp_path):
    document = json.loads((SAVED / "loose-values.json").read_text())
    document["problem"]["values"][0], document["conclusion"]["facts"] = "9.9999", {}
    (tmp_path / "c.json").write_text(json.dumps(document))
    assert verify.replay(tmp_path / "c.json").verdict == "unknown"
