"""The static site: an index, a page for each claim, the figures, and the reduction to play with."""

import inspect
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from verify.claims.declare import Claim
from verify.claims.find import find
from verify.claims.run import Outcome, run
from verify.kernel.errors import InputError
from verify.progress import progress
from verify.report import playground
from verify.report.assets import Assets, Figure, file_stem
from verify.report.folder import Folder
from verify.report.necessity import without_each
from verify.report.pages import fill, static
from verify.report.plots import charts_of
from verify.report.plots.gallery import EXHIBITS, Exhibit
from verify.report.view import View
from verify.workers import mapped

INDEX, FIGURES = "index.html", "figures.html"
_STATIC = ("site.css", "result.css", "index.js", "gadget.js", "reduction.js")

Files = dict[str, str]
T = TypeVar("T")


def write_report(targets: Sequence[str], out: Path) -> list[Outcome]:
    """Check the claims that the targets name, and write their pages into a folder."""
    folder = Folder(out)
    claims = _with_corrections(find(targets))
    folder.require_room([INDEX, *(page_of(claim.id) for claim in claims)])
    outcomes = run(claims)
    folder.write(Site(outcomes).files())
    return outcomes


def page_of(id: str) -> str:
    return f"claims/{file_stem(id)}.html"


def _topic(claim: Claim) -> str:
    return claim.id.partition(".")[0]


def _in_catalog(claim: Claim) -> bool:
    return claim.check.__module__.startswith(f"proofs.{_topic(claim)}.")


def _with_corrections(claims: list[Claim]) -> list[Claim]:
    """A wrong statement of the catalog brings its correction, even if no target names that."""
    by_id = {claim.id: claim for claim in claims}
    for claim in filter(_in_catalog, claims):
        if claim.corrected_by is not None and claim.corrected_by not in by_id:
            with suppress(InputError):
                by_id |= {c.id: c for c in find([claim.corrected_by]) if c.id == claim.corrected_by}
    return list(by_id.values())


def _each(task: str, function: Callable[[Any], T], items: Sequence[Any]) -> Iterable[T]:
    with progress(task) as report:
        for done, answer in enumerate(mapped(function, items, None), 1):
            report(f"{done} of {len(items)}")
            yield answer


def _exhibit(exhibit: Exhibit) -> tuple[Figure, Files]:
    assets = Assets()
    return assets.figures([exhibit.chart()])[0], assets.files


class Site:
    def __init__(self, outcomes: Sequence[Outcome]) -> None:
        self.outcomes = {outcome.claim.id: outcome for outcome in outcomes}
        self.topics = {_topic(o.claim) for o in outcomes if _in_catalog(o.claim)}
        self.exhibits = [exhibit for exhibit in EXHIBITS if exhibit.topic in self.topics]
        self.playable = "variance" in self.topics or any(map(self._is_about_the_gadget, outcomes))
        self._fill = partial(fill, page_of=page_of, has_figures=bool(self.exhibits), playable=self.playable)

    @staticmethod
    def _is_about_the_gadget(outcome: Outcome) -> bool:
        return "'sat-to-zero-variance" in outcome.result.statement

    def files(self) -> Files:
        files = {f"static/{name}": static(name) for name in _STATIC}
        gallery = []
        for exhibit, (figure, image) in zip(
            self.exhibits, _each("Drawing", _exhibit, self.exhibits), strict=True
        ):
            gallery.append((exhibit, figure))
            files |= image
        for written in _each("Writing pages", partial(self._claim, gallery), list(self.outcomes.values())):
            files |= written
        if gallery:
            related = [(x.topic, figure, list(filter(x.illustrates, self.outcomes))) for x, figure in gallery]
            files[FIGURES] = self._fill(FIGURES, gallery=related)
        if self.playable:
            files |= playground.playground(self._fill)
        return files | {INDEX: self._index()}

    def _index(self) -> str:
        groups = defaultdict(list)
        for outcome in self.outcomes.values():
            groups[_topic(outcome.claim) if "." in outcome.claim.id else ""].append(outcome)
        return self._fill(
            INDEX,
            groups=groups,
            introductions={
                topic: inspect.getdoc(sys.modules[f"proofs.{topic}"]) or "" for topic in self.topics
            },
            counts=Counter(outcome.result.verdict for outcome in self.outcomes.values()),
            surprises=[outcome for outcome in self.outcomes.values() if not outcome.as_expected],
        )

    def _claim(self, gallery: list[tuple[Exhibit, Figure]], outcome: Outcome) -> Files:
        claim, assets, ids = outcome.claim, Assets(), list(self.outcomes)
        correction = self.outcomes.get(claim.corrected_by or "")
        position = ids.index(claim.id)
        page = self._fill(
            "claim.html",
            outcome=outcome,
            view=View.of(outcome.result),
            correction=correction and (correction, View.of(correction.result)),
            mistakes=[
                (o, View.of(o.result)) for o in self.outcomes.values() if o.claim.corrected_by == claim.id
            ],
            figures=assets.figures(charts_of(outcome.result)),
            examples=[
                figure for exhibit, figure in gallery if _in_catalog(claim) and exhibit.illustrates(claim.id)
            ],
            download=assets.certificate(outcome.result, file_stem(claim.id)),
            dropping=partial(without_each, assets),
            about_gadget=self._is_about_the_gadget(outcome),
            previous=ids[position - 1] if position else None,
            following=ids[position + 1] if position + 1 < len(ids) else None,
        )
        return {**assets.files, page_of(claim.id): page}
