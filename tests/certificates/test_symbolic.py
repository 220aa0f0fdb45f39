"""Proofs and points that an earlier release wrote, each with something that format 2 does differently."""

import json
from pathlib import Path

import pytest

from verify.kernel.symbolic.deduction import RULES
from verify.kernel.symbolic.terms import FORMULAS, HEADS, TERMS

FOLDER = Path(__file__).parent / "format-1" / "symbolic"
SOUND = sorted(path for path in FOLDER.glob("*.json") if path.stem != "cube-root")


@pytest.mark.parametrize("path", SOUND, ids=lambda path: path.stem)
def test_it_opens_with_its_recorded_conclusion(cli, path):
    document, reached = json.loads(path.read_text()), cli("replay", path, "--json").json
    recorded = document["conclusion"]
    assert document["format"] == 1
    assert [reached[x] for x in ("verdict", "scope", "statement")] == [
        recorded[x] for x in ("verdict", "scope", "statement")
    ]
    assert len(reached["rests_on"]) == len(recorded["rests_on"])


def test_each_tag_and_rule_is_documented():
    page = (Path(__file__).parents[2] / "docs" / "certificates.md").read_text()
    assert [name for name in (*TERMS, *FORMULAS, *HEADS, *RULES) if f"`{name}`" not in page] == []


def test_citations_are_spelled_as_formulas_now_are(cli):
    assert cli("replay", FOLDER / "citations.json", "--json").json["rests_on"] == [
        "A book: all(f >= 1 for i in I if x[i] < 0)",
        "A book: h >= 0",
    ]


def test_a_root_that_vouched_for_its_own_domain_is_unknown_and_says_why(cli):
    """It concluded x >= 0 from (x**(1/3))**3 == x, which -8 meets."""
    assert json.loads((FOLDER / "cube-root.json").read_text())["conclusion"]["verdict"] == "proved"
    run = cli("replay", FOLDER / "cube-root.json")
    assert run.status == 3 and run.out.startswith("unknown")
    assert "cannot vouch for its own domain" in run.out and "x >= 0" in run.out


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("nested-lemmas", '[">=", ["var", "g"], ["num", "0"]]', '[">=", ["var", "g"], ["num", "-1"]]'),
        ("citations", '"conditional"', '"proved"'),
        ("citations", '"A book: h >= 0"', '"Another book: h >= 0"'),
        ("series", '[">", ["series"', '["<", ["series"'),
        ("root-beside-its-domain", '["num", "1"]', '["num", "-1"]'),
    ],
)
def test_migration_does_not_mend_a_forgery(cli, tmp_path, name, old, new):
    text = json.dumps(json.loads((FOLDER / f"{name}.json").read_text()))
    assert old in text
    (tmp_path / "forged.json").write_text(text.replace(old, new))
    assert cli("replay", tmp_path / "forged.json").out.startswith("unknown")
