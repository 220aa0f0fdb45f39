"""Expected LaTeX is written from the usual notation. Every construct also goes through TeX and MathML."""

import shutil
import subprocess
from xml.etree.ElementTree import fromstring

import pytest

import verify
from tests.symbolic.constructs import STATEMENTS, statement
from verify.report.mathml import typeset, typeset_definition
from verify.symbolic import to_latex
from verify.symbolic.latex.formulas import definition, math


def squeezed(latex):
    for mark in (r"\,", r"\;", r"\left", r"\right", " "):
        latex = latex.replace(mark, "")
    return latex


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("norm(T(u) - v, inf) <= g", r"\lVert T(u) - v \rVert_{\infty} \le g"),
        ("E(p, x) <= KL(p, q)", r"\mathbb{E}_{p}[x] \le \operatorname{KL}(p \Vert q)"),
        ("M*N == M @ N", r"M \odot N = M N"),
        ("M @ (M*N) == (M @ M)*N", r"M (M \odot N) = (M M) \odot N"),
        ("M**2 == (M @ N).T", r"M^{\odot 2} = (M N)^{\top}"),
        ("u @ M == M @ v", r"M^{\top} u = M v"),
        ("u @ M @ v == 1", r"u^{\top} M v = 1"),
        ("inv(eye(S) - g*M) @ u == v", r"(\mathrm{Id} - g M)^{-1} u = v"),
        ("sum(C, axis=0) == b", r"C^{\top} \mathbf{1} = b"),
        ("x[:, None] + b <= C", r"\forall i \in I, j \in J: x_{i} + b_{j} \le C_{i,j}"),
        ("M + v >= 0", r"\forall s \in S, s^{\prime} \in S: M_{s,s^{\prime}} + v_{s^{\prime}} \ge 0"),
        ("sum(x)*c == sum(x*c) + c", r"(\sum_{i \in I} x_{i}) c = \sum_{i \in I} x_{i} c + c"),
        ("sum(g**t for t in range(1, n + 1)) > 0", r"\sum_{t = 1}^{n} g^{t} > 0"),
        ("prod(g**t for t in range(n)) > 0", r"\prod_{t = 0}^{n - 1} g^{t} > 0"),
        ("sum(g**t for t in Nat) > 0", r"\sum_{t = 0}^{\infty} g^{t} > 0"),
        ("limit(V[k] for k in Nat) == v", r"\lim_{k \to \infty} V_{k} = v"),
        ("min(t for t in Real if t >= c) > 0", r"\min_{\substack{t \in \mathbb{R} \\ t \ge c}} t > 0"),
        (
            "c == (g if g > 0 else 2)",
            r"c = \begin{cases} g & \text{if} g > 0 \\ 2 & \text{otherwise} \end{cases}",
        ),
        ("any(r > 0 for r in Simplex(I))", r"\exists r \in \Delta(I): r > 0"),
        ("P in Simplex(S, A, S)", r"P \in {\Delta(S)}^{S \times A}"),
        ("sum(x[i] for i in B) <= len(B)", r"\sum_{i \in B} x_{i} \le \lvert B \rvert"),
        ("R[s0, pi[s0]] < v_star[s0]", r"R_{s_{0},\pi(s_{0})} < v^{\star}_{s_{0}}"),
        ("-(c - g)**2 < (-c)**2", r"-(c - g)^{2} < (-c)^{2}"),
    ],
)
def test_a_formula_is_typeset_as_on_paper(text, latex):
    assert squeezed(math(statement(text).goal)) == squeezed(latex)


def test_a_result_shows_its_definitions_and_its_witness():
    result = verify.refute("T(v) == v", "v in Real(S)", let={"T(v)[s]": "v[s]/2"}, at={"v": [0, 3]})
    source = squeezed(to_latex(result))
    assert r"T(v)_{s}:=\frac{v_{s}}{2}\quad(s\inS)" in source and r"v=(0,\allowbreak3)" in source


@pytest.mark.parametrize("text", STATEMENTS)
def test_every_construct_becomes_mathml(text):
    parsed = statement(text)
    for markup in (*map(typeset, parsed.formulas), *map(typeset_definition, parsed.definitions())):
        shown = "".join(fromstring(markup.replace("<wbr>", "")).itertext())
        assert "\\" not in shown and "_" not in shown.replace("step_size", "")


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="TeX is not installed")
def test_every_construct_compiles(tmp_path):
    parsed = list(map(statement, STATEMENTS))
    formulas = {math(x) for each in parsed for x in each.formulas}
    formulas |= {definition(call) for each in parsed for call in each.definitions()}
    results = [verify.prove(f"M @ N == {x}", "M, N in Real(I, I)") for x in ("N @ M", "(N.T @ M.T).T")]
    body = "\n\n".join([*(rf"\({x}\)" for x in sorted(formulas)), *map(to_latex, results)])
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{amsmath,amssymb}}\begin{{document}}{body}\end{{document}}",
        encoding="utf-8",
    )
    run = subprocess.run(["pdflatex", "-halt-on-error", "all.tex"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stdout[-600:]
