"""The examples in the README and the docs, each page in an empty folder of its own.

A `python` block runs, and so does any test that it defines. A `pycon` block is a doctest. In a `console`
block each `$ verify ...` line runs, and `...` in its output matches anything. A block with a `title="NAME"`,
or a first line `# file: NAME`, is written to that file.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page):
    return re.findall(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```$', page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_examples(page, cli, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "example"}
    for language, title, body in blocks(page):
        if title := title or "".join(re.findall(r"\A# file: (\S+)", body)):
            (tmp_path / title).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / title).write_text(body)
        elif language == "python":
            exec(compile(body, page.name, "exec"), names)
            for name in [name for name in names if name.startswith("test_")]:
                names.pop(name)()
        elif language == "pycon":
            run_doctest(body, names, page)
        elif language == "console":
            run_commands(body, cli)


def run_doctest(body, names, page):
    test, report = doctest.DocTestParser().get_doctest(body, names, page.name, str(page), 0), []
    outcome = doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
    assert not outcome.failed, "".join(report)
    names.update(test.globs)


def run_commands(body, cli):
    for session in re.split(r"^\$ ", body.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, _, expected = session.partition("\n")
        program, *arguments = shlex.split(command, comments=True)
        assert program == "verify", f"only verify commands can be checked: {command}"
        run = cli(*arguments)
        output = run.out + (run.err if run.status in (2, 4) else "")
        assert doctest.OutputChecker().check_output(expected, output, FLAGS), f"$ {command}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], anchor
