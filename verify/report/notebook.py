"""A result as a fragment of HTML, for Jupyter. It runs no script and no search."""

from base64 import b64encode
from contextlib import suppress

from markupsafe import Markup

from verify.kernel.errors import InputError
from verify.report.assets import Figure
from verify.report.pages import fill, static
from verify.report.plots import charts_of
from verify.report.plots.chart import render
from verify.report.view import View
from verify.results import Result


def to_html(result: Result) -> str:
    figures = []
    for chart in charts_of(result):
        if not chart.searches:
            with suppress(InputError):
                image = b64encode(render([chart], "png", dpi=110)).decode()
                figures.append(Figure(chart.title, chart.caption, f"data:image/png;base64,{image}"))
    return fill("notebook.html", view=View.of(result), figures=figures, style=Markup(static("result.css")))
