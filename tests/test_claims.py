"""Users' scripts, under `verify run`, `verify explain` and pytest."""

import subprocess
import sys

import pytest

import verify

SCRIPT = '''
import verify

print("a script may print")

@verify.claim("mine.square")
def square():
    """Squares are nonnegative."""
    return verify.prove("x*x >= 0")

@verify.claim("mine.cube", expect="{expect}", corrected_by="mine.square")
def cube():
    """Cubes are not."""
    return {body}
'''
SOLVERS = "{'sympy', 'cvxpy', 'pysat', 'ot', 'z3', 'scipy', 'highspy', 'matplotlib'}"


def write(folder, expect="refuted", body='verify.prove("x**3 >= 0")', name="mine.py"):
    (folder / name).write_text(SCRIPT.format(expect=expect, body=body))


def test_run_exits_0_when_each_claim_is_as_declared(cli, tmp_path):
    write(tmp_path)
    run = cli("run", "mine.py", "--json")
    rows = [(c["id"], c["expected"], c["verdict"], c["scope"]) for c in run.json["claims"]]
    assert rows == [
        ("mine.square", "proved", "proved", "all-sizes"),
        ("mine.cube", "refuted", "refuted", "instance"),
    ]
    assert run.status == cli("run", ".").status == 0


def test_run_shows_a_surprise(cli, tmp_path):
    write(tmp_path, expect="proved")
    run = cli("run", "mine.py")
    assert run.status == 1 and "refuted, expected proved" in run.out and "witness: x = -1" in run.out


@pytest.mark.parametrize(
    ("body", "words"),
    [("1/0", "mine.py:14: ZeroDivisionError"), ("True", "must return a result"), ("exit(0)", "SystemExit")],
)
def test_a_claim_that_crashes_costs_its_own_row(cli, tmp_path, body, words):
    write(tmp_path, expect="unknown", body=body)
    run = cli("run", "mine.py", "--json")
    assert run.status == 1 and [c["verdict"] for c in run.json["claims"]] == ["proved", "unknown"]
    assert words in run.json["claims"][1]["notes"][0]


@pytest.mark.parametrize(
    ("source", "words"), [("x = (", "SyntaxError"), ("\nimport nothing_here", "mine.py:2"), ("", "no claims")]
)
def test_a_broken_script_is_bad_input(cli, tmp_path, source, words):
    (tmp_path / "mine.py").write_text(source)
    run = cli("run", "mine.py")
    assert run.status == 2 and words in run.err


def test_one_id_names_one_claim(cli, tmp_path):
    write(tmp_path)
    write(tmp_path, name="other.py")
    assert "already used" in cli("run", "mine.py", "other.py").err
    assert cli("run", "mine.py", "mine.py").status == 0


def test_unknown_targets_get_a_hint(cli):
    assert "did you mean bellman" in cli("run", "belman").err
    assert "bellman.contraction" in cli("explain", "bellman.contracton").err
    assert "no such file" in cli("run", "absent.py").err


def test_explain(cli, tmp_path):
    write(tmp_path)
    run = cli("explain", "mine.cube", "--script", "mine.py")
    assert "Cubes are not." in run.out and "mine.square" in run.out and "witness" in run.out


def test_a_claim_is_declared_with_an_id_and_a_verdict():
    for arguments in ({"id": "../x"}, {"id": len}, {"id": "x", "expect": "true"}):
        with pytest.raises(verify.InputError):
            verify.claim(**arguments)


def test_pytest_collects_claims(tmp_path):
    write(tmp_path, expect="proved")
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "mine.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert "1 failed, 1 passed" in run.stdout and "expected proved, but got refuted" in run.stdout


def test_importing_and_asking_for_help_load_no_solver():
    code = (
        "import sys, verify, verify.testing, verify.pytest_plugin, verify.cli\n"
        "verify.cli.app(['--help'], standalone_mode=False)\n"
        f"sys.exit(sorted(({SOLVERS} | {{'numpy'}}) & sys.modules.keys()) or None)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")


def test_a_fault_of_ours_exits_4_without_a_traceback(cli, monkeypatch):
    monkeypatch.setattr("verify.results.replay", lambda path: 1 / 0)
    run = cli("replay", "c.json")
    assert run.status == 4 and "Traceback" not in run.err


@pytest.mark.parametrize("module", ["verify", "verify.testing", "verify.symbolic"])
def test_every_public_name_exists_and_is_documented(module):
    package = __import__(module, fromlist=["*"])
    assert all(getattr(package, name).__doc__ for name in package.__all__)
