"""The templates and their static files. Everything is escaped unless it is `Markup`."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from verify.kernel.verdicts import Scope, Verdict

VERDICTS = {
    Verdict.PROVED: "Holds for every value that meets the hypotheses. The kernel checked the proof.",
    Verdict.CERTIFIED: "Holds for this instance, or a stated finite collection. The kernel checked it.",
    Verdict.CONDITIONAL: "Rests on something that the kernel did not check, such as a cited theorem.",
    Verdict.TESTED: "No failure in a sample. This is not a proof.",
    Verdict.REFUTED: "False. The kernel checked a witness that breaks it.",
    Verdict.UNKNOWN: "Neither shown nor refuted.",
}
SCOPES = {
    Scope.ALL_SIZES: "Sets and arrays of any size.",
    Scope.FIXED_SIZE: "Any numbers, in arrays of the size shown.",
    Scope.FAMILY: "Each member of a finite collection.",
    Scope.INSTANCE: "One model, or one point.",
    Scope.SAMPLE: "A sample.",
}


def _typeset(term: Any) -> Markup:
    from verify.report.mathml import typeset

    return typeset(term)


def _typeset_definition(call: Any) -> Markup:
    from verify.report.mathml import typeset_definition

    return typeset_definition(call)


def _typeset_line(line: Any) -> Markup:
    from verify.report.mathml import typeset_line

    return typeset_line(line)


def _paragraphs(docstring: str) -> list[Markup]:
    """Escaped text, in which only backquotes mean anything."""
    paragraphs = (str(escape(" ".join(text.split()))) for text in re.split(r"\n\s*\n", docstring))
    return [Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", text)) for text in paragraphs if text]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("verify.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(math=_typeset, definition=_typeset_definition, paragraphs=_paragraphs)
    environment.filters.update(proof_line=_typeset_line)
    environment.tests["list"] = lambda value: isinstance(value, list)
    environment.globals.update(VERDICTS=VERDICTS, SCOPES=SCOPES)
    return environment


def fill(template: str, **values: Any) -> str:
    page = _environment().get_template(template).render(values)
    return page.encode(errors="replace").decode()  # A user's text may hold a lone surrogate.


def static(name: str) -> str:
    return (files("verify.report") / "static" / name).read_text(encoding="utf-8")
