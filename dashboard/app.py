"""Navigation. Run as `speechlens dashboard RUN`, or `streamlit run dashboard/app.py -- RUN`."""

import sys
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import streamlit as st

from speechlens.dashboard import gate, page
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


def _navigate() -> None:
    visitor = gate.admitted(sys.argv[1:])
    visit = choose_run(visitor)
    pages = {
        section: [
            st.Page(partial(_open, view, visit), title=view.title, url_path=view.address)
            for view in views
            if view.is_open(visit)
        ]
        for section, views in _SECTIONS.items()
        if visit
    }
    if visitor.workspace:
        pages["A new cohort"] = [
            st.Page(partial(studies.show, visitor), title="Start a study", url_path="studies")
        ]
    if pages := {section: own for section, own in pages.items() if own}:
        st.navigation(pages, expanded=True).run()
    else:
        gate.close("No run is open to this account yet.")


st.set_page_config(page_title="speechlens", layout="wide")
page.apply_style()
with page.problems_shown():
    _navigate()
