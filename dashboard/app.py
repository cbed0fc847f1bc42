"""Navigation. Run as `speechlens dashboard RUN`, or `streamlit run dashboard/app.py -- RUN`."""

import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import streamlit as st

from speechlens.dashboard import gate, links, page
from speechlens.dashboard.views import (
    cohort,
    comparison,
    contexts,
    markers,
    measures,
    predict,
    report,
    results,
    runs,
    studies,
    tags,
    transcripts,
    visits,
    vowels,
    word_map,
)
from speechlens.dashboard.visit import Visit, choose_run


class _View(NamedTuple):
    title: str
    address: str
    show: Callable[[Visit], None]
    is_open: Callable[[Visit], bool]


def _with(table: str) -> Callable[[Visit], bool]:
    """A visit's run holds only the tables that its visitor may see."""
    return lambda visit: visit.may_browse and visit.run.has(table)


_SECTIONS = {
    "The study": [
        _View("Results", "results", results.show, _with("metrics")),
        _View("Cohort", "cohort", cohort.show, _with("table_one")),
        _View("Compare models", "models", comparison.show, _with("mcnemar")),
        _View("Compare runs", "runs", runs.show, lambda v: v.may_browse and bool(v.other_runs)),
        _View("Report", "report", report.show, _with("metrics")),
    ],
    "The speech": [
        _View("Markers", "markers", markers.show, _with("markers")),
        _View(
            "Words in context",
            "context",
            contexts.show,
            lambda v: _with("words")(v) and v.run.has("markers"),
        ),
        _View("Word map", "word-map", word_map.show, _with("word_map")),
        _View("Parts of speech", "parts-of-speech", tags.show, _with("pos_scores")),
        _View("Measures", "measures", measures.show, _with("norms")),
        _View("Vowels", "vowels", vowels.show, _with("vowels")),
        _View("Transcripts", "transcripts", transcripts.show, _with("samples")),
    ],
    "A new patient": [
        _View("Predict", "predict", predict.show, lambda visit: visit.may_predict),
        _View("Two visits", "visits", visits.show, lambda visit: visit.may_predict),
    ],
}


def _open(view: _View, visit: Visit) -> None:
    visit.audit_change("open", page=view.address)
    view.show(visit)


def _offered() -> dict[str, Callable[[], None]]:
    """The pages open to this visitor, by address."""
    visitor = gate.admitted(sys.argv[1:])
    visit = choose_run(visitor)
    views = (view for section in _SECTIONS.values() for view in section)
    offered: dict[str, Callable[[], None]] = {
        view.address: partial(_open, view, visit) for view in views if visit and view.is_open(visit)
    }
    if visitor.workspace:
        offered["studies"] = partial(studies.show, visitor)
    if not offered:
        raise gate.Closed("No run is open to this account yet.")
    return offered


def _navigate() -> None:
    """Every address exists for everyone, so that a link to a closed page gets a reason."""
    try:
        offered = _offered()
        closed = gate.Closed("This run has no such page, or it is not open to you.")
    except gate.Closed as reason:
        offered, closed = {}, reason
    titles = {name: {view.address: view.title for view in own} for name, own in _SECTIONS.items()}
    titles["A new cohort"] = {"studies": "Start a study"}
    pages = {
        section: [
            st.Page(
                offered.get(address) or partial(gate.show_closed, closed),
                title=title,
                url_path=address,
                visibility="visible" if address in offered else "hidden",
            )
            for address, title in own.items()
        ]
        for section, own in titles.items()
    }
    home = partial(links.go, next(iter(offered))) if offered else partial(gate.show_closed, closed)
    pages[""] = [st.Page(home, title="speechlens", default=True, visibility="hidden")]
    st.navigation(pages, expanded=True).run()


st.set_page_config(page_title="speechlens", layout="wide", initial_sidebar_state=220)
page.apply_style()
with page.problems_shown():
    _navigate()
