"""Which parts of speech the model leans on."""

import streamlit as st

from speechlens.dashboard import charts, links, page
from speechlens.dashboard.visit import Visit
from speechlens.pipeline.reports.palette import label_colours
from speechlens.pipeline.summary import tag_title

_RANKINGS = {"S = sum \u00d7 mean": "s", "Sum": "sum", "Mean": "mean"}
_BASES = {"All its occurrences": "", "One occurrence": "coefficient_"}


def show(visit: Visit) -> None:
    run = visit.run
    page.begin(
        run,
        "Parts of speech",
        "How much each kind of word moves the model, in either direction, in each group's "
        "samples. S and the sum grow with a group's size, so compare groups by the mean.",
    )
    scores = page.where(run.pos_scores, model=page.choose_model(run, run.settings.lime_models))
    with st.container(horizontal=True):
        ranking = links.one_of(
            st.segmented_control, "Rank by", list(_RANKINGS), "rank", required=True
        )
        basis = _BASES[
            links.one_of(
                st.segmented_control, "Weigh a term by", list(_BASES), "basis", required=True
            )
        ]
    drawn = scores.assign(pos=scores["pos"].map(tag_title)).reset_index(names="number")
    figure = charts.tag_ranking(drawn, basis + _RANKINGS[ranking], label_colours(run.classes))
    if (clicked := page.pick(figure, "tags", scores)) and run.has("words"):
        bars = scores.loc[scores.index.intersection(clicked)]
        tags = page.where(run.markers, kind="tag").merge(bars["pos"])["marker"].unique()
        labels = list(map(run.classes.index, bars["label"].unique()))
        links.go("context", keep=["model"], marker=tags.tolist(), label=labels)
    with st.expander("The numbers"):
        columns = ["label", "pos", "n", *(basis + name for name in _RANKINGS.values())]
        page.table(drawn[columns], "tag-table", index=False)
