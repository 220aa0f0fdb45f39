"""The library's stored proofs are current, and the kernel decides whether to take them."""

import gzip
import json
import shutil
from dataclasses import replace

import pytest

from verify import theorems
from verify.symbolic.library.__main__ import LEMMAS

ADVICE = "run python -m verify.symbolic.library"


@pytest.mark.parametrize("lemma", LEMMAS.values(), ids=LEMMAS)
def test_each_lemma_has_a_stored_proof_and_steps_that_prove_it(lemma):
    certificate = theorems.load(lemma.id, lemma.statement)
    assert certificate is not None, ADVICE
    assert certificate.conclusion.verdict == "proved"
    assert theorems.stored(lemma.id).conclusion == certificate.conclusion, ADVICE
    assert (result := lemma.from_steps()).verdict == "proved", result
    assert result.statement == certificate.conclusion.statement


def test_no_proof_is_stored_without_a_lemma():
    assert {path.name.removesuffix(theorems.SUFFIX) for path in theorems.FOLDER.iterdir()} == set(LEMMAS), (
        ADVICE
    )


def test_using_a_lemma_runs_none_of_its_steps():
    result = replace(LEMMAS["hoeffding"], steps=lambda proof: pytest.fail("searched"))()
    assert result.verdict == "proved"
    assert "hoeffding.coin" in "\n".join(result.explanation)


def test_a_stored_proof_does_not_vouch_for_another_statement():
    assert theorems.load("gibbs", replace(LEMMAS["gibbs"], goal="KL(p, q) <= 0").statement) is None


def test_a_damaged_proof_of_a_lemma_that_it_uses_is_refused(tmp_path, monkeypatch, request):
    monkeypatch.setattr(theorems, "FOLDER", shutil.copytree(theorems.FOLDER, tmp_path / "stored"))
    path = theorems.FOLDER / f"limit.order{theorems.SUFFIX}"
    document = json.loads(gzip.decompress(path.read_bytes()))
    del document["proof"]["steps"][1:]
    path.write_bytes(gzip.compress(json.dumps(document).encode()))
    theorems._read.cache_clear()
    request.addfinalizer(theorems._read.cache_clear)
    assert theorems.load("limit.value", LEMMAS["limit.value"].statement) is None
    assert theorems.load("gibbs", LEMMAS["gibbs"].statement) is not None
