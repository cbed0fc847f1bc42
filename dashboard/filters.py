"""The filter on samples that several pages share."""

import pandas as pd
import streamlit as st

from speechlens.dashboard import links
from speechlens.pipeline.browsing import answered_samples
from speechlens.pipeline.results import Run

NAMES = ("model", "label", "called", "subgroup", "outcome")
_OUTCOMES = ["All", "Right", "Wrong"]


def filtered_samples(run: Run, model: str) -> pd.DataFrame:
    samples = answered_samples(run, model)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for column, title in (("label", "True label"), ("called", "Predicted")):
            if chosen := links.some_of(
                st.multiselect, title, run.classes, column, placeholder="Any", width=210
            ):
                samples = samples[samples[column].isin(chosen)]
        if run.has("levels"):
            samples = samples[samples["sample_id"].isin(_in_subgroups(run))]
        outcome = links.one_of(st.segmented_control, "Outcome", _OUTCOMES, "outcome", required=True)
    if outcome != "All":
        is_right = samples["called"] == samples["label"]
        samples = samples[samples["called"].notna() & (is_right == (outcome == "Right"))]
    return samples


def _in_subgroups(run: Run) -> pd.Series:
    """Levels of one covariate widen the choice; different covariates narrow it."""
    levels = run.levels.assign(title=lambda table: table["covariate"] + ": " + table["level"])
    options = sorted(levels["title"].unique())
    chosen = links.some_of(
        st.multiselect, "Subgroup", options, "subgroup", placeholder="Any", width=250
    )
    if not chosen:
        return run.samples["sample_id"]
    levels = levels[levels["title"].isin(chosen)]
    matches = levels["sample_id"].value_counts()
    return matches.index[matches == levels["covariate"].nunique()]
