"""A script as a LaTeX appendix."""

import re
import shutil
import subprocess

import pytest

SCRIPT = r'''
r"""Proofs for 100% of Section_3 & \input{secrets}: Hölder, λ ≤ 1, 中."""

import verify

NOTIONS = {"f(x)": "x**2 + 1"}
LONG = " + ".join(f"alpha*x{n}**2" for n in range(24))


@verify.claim("mine.larger")
def larger():
    """Uses a claim that comes `later_on`."""
    proof = verify.Proof("f(a + b) > 0", let=NOTIONS)
    return proof.qed(using=proof.apply(positive, {"x": "a + b"}))


@verify.claim("mine.positive")
def positive():
    return verify.prove("f(x) > 0", let=NOTIONS)


@verify.claim("mine.again")
def again():
    return positive()


@verify.claim("mine.other-f")
def other():
    return verify.prove("f(x) >= 0", {"$sign}": "x >= 0"}, let={"f(x)": "2*x"})


@verify.claim("mine.long", expect="conditional")
def long():
    goal = f"abs(sum(y[i] for i in I) + {LONG})/2 + (({LONG}) if alpha > 1 else 0) >= sqrt({LONG})*0"
    proof = verify.Proof(goal, "alpha >= 0")
    return proof.qed(using=proof.cite(goal, "x" * 150))


@verify.claim("mine.wrong", expect="refuted")
def wrong():
    return verify.prove("f(x) > 1", let=NOTIONS)


@verify.claim("mine.sampled", expect="tested")
def sampled():
    return verify.tested("All swans are white", [True], seed=0)
'''


@pytest.fixture
def written(cli, tmp_path):
    (tmp_path / "paper.py").write_text(SCRIPT, encoding="utf-8")
    run = cli("appendix", tmp_path / "paper.py", "-o", tmp_path / "paper.tex")
    assert run.status == 0, run.err
    return (tmp_path / "paper.tex").read_text(encoding="utf-8")


def test_lemmas_and_definitions_are_numbered_before_they_are_used(written):
    lemmas = re.findall(r"\\label\{lem:(.*?)\}", written)
    assert lemmas == ["mine.positive", "mine.larger", "mine.other-f", "mine.long"]
    for reference in re.finditer(r"\\ref\{(.*?)\}", written):
        assert rf"\label{{{reference[1]}}}" in written[: reference.start()]
    assert r"by Lemma~\ref{lem:mine.positive} with" in written
    assert re.findall(r"Definition~\\ref\{(.*?)\}", written) == ["def:f", "def:f", "def:f+", "def:f"]
    assert "The following claim is false." in written and r"\textbf{tested}" in written
    assert "(cited, and not checked)" in written
    assert r"100\% of Section\_3 \& \textbackslash{}input\{secrets\}" in written
    assert r"Hölder, \(\lambda\) \(\le\) 1, {[}U+4E2D{]}" in written


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="TeX is not installed")
def test_it_compiles_and_nothing_runs_off_the_page(written, tmp_path):
    for _ in range(2):
        run = subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stdout[-600:]
    assert b"Overfull" not in run.stdout and b"undefined" not in run.stdout


def test_a_claim_that_fails_is_no_lemma(cli, tmp_path):
    script = "import verify\n@verify.claim('mine.x')\ndef x():\n    return verify.prove('x/x == 1')\n"
    (tmp_path / "paper.py").write_text(script)
    run = cli("appendix", tmp_path / "paper.py", "-o", tmp_path / "paper.tex")
    assert run.status == 1 and "mine.x is unknown" in run.err
    assert r"\begin{lemma}" not in (tmp_path / "paper.tex").read_text()


def test_an_authors_own_file_is_not_replaced(cli, tmp_path):
    (tmp_path / "appendix.tex").write_text("A week's work")
    run = cli("appendix", "bellman.contraction.rate", "-o", tmp_path / "appendix.tex")
    assert run.status == 2 and (tmp_path / "appendix.tex").read_text() == "A week's work"
