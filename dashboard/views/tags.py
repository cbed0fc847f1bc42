"""Which parts of speech the model leans on."""

import streamlit as st

from speechlens.dashboard import charts, page
from speechlens.dashboard.palette import label_colours
from speechlens.pipeline.results import Run
from speechlens.pipeline.summary import tag_title

_RANKINGS = {"s": "S = sum \u00d7 mean", "sum": "Sum", "mean": "Mean"}
_BASES = {"": "All its occurrences", "coefficient_": "One occurrence"}


def show(run: Run) -> None:
    page.begin(
        run,
        "Parts of speech",
        "How much each kind of word moves the model, in either direction, in each group's "
        "samples. S and the sum grow with a group's size, so compare groups by the mean.",
    )
    model = page.choose_model(run.pos_scores["model"])
    scores = page.where(run.pos_scores, model=model)
    scores = scores.assign(pos=scores["pos"].map(tag_title))
    left, right = st.columns(2)
    ranking = left.radio(
        "Rank by", list(_RANKINGS), format_func=_RANKINGS.__getitem__, horizontal=True
    )
    basis = right.radio(
        "Weigh a term by", list(_BASES), format_func=_BASES.__getitem__, horizontal=True
    )
    page.chart(
        charts.tag_ranking(scores, basis + ranking, label_colours(run.classes)), "tags", scores
    )
    with st.expander("The numbers"):
        page.table(
            scores[["label", "pos", "n", *(basis + name for name in _RANKINGS)]], index=False
        )
