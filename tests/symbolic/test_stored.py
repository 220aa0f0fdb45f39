"""The library's stored proofs are current, and the kernel decides whether to take them."""

import gzip
import json
import os
import shutil
from dataclasses import replace

import pytest

from verify import theorems
from verify.kernel.errors import InputError
from verify.symbolic.lemmas import fact
from verify.symbolic.library.__main__ import LEMMAS

ADVICE = "run python -m verify.symbolic.library"
# Users get the stored proofs, and to search for all of them again takes minutes.
STRIDE = 1 if os.environ.get("VERIFY_ALL_LEMMAS") else 8


@pytest.mark.parametrize("lemma", LEMMAS.values(), ids=LEMMAS)
def test_each_lemma_has_a_stored_proof(lemma):
    certificate = theorems.load(lemma.id, lemma.statement)
    assert certificate is not None, ADVICE
    assert certificate.conclusion.verdict == "proved"
    assert theorems.stored(lemma.id).conclusion == certificate.conclusion, ADVICE


@pytest.mark.parametrize("name", list(LEMMAS)[::STRIDE])
def test_the_steps_of_a_lemma_still_prove_it(name):
    lemma = LEMMAS[name]
    assert (result := lemma.from_steps()).verdict == "proved", result
    assert result.statement == theorems.load(lemma.id, lemma.statement).conclusion.statement


def test_an_id_names_one_lemma():
    with pytest.raises(InputError, match="another lemma"):
        fact("sign.square", "x**4 >= 0", [], "")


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
