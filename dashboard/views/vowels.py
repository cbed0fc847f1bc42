"""Where each group's vowels lie."""

import streamlit as st

from speechlens.dashboard import links, page
from speechlens.dashboard.recording import vowel_space
from speechlens.dashboard.visit import Visit
from speechlens.pipeline.browsing import vowel_means
from speechlens.pipeline.reports.palette import label_colours

_COMMONEST = 12


def show(visit: Visit) -> None:
    run = visit.run
    page.begin(
        run,
        "Vowels",
        "A letter is a group's typical vowel and a dot is one sample's; click a dot to hear it. "
        "Shorter vocal tracts raise both formants, so sex and age move a whole group.",
    )
    points = vowel_means(run)
    names = points["vowel"].value_counts().index
    chosen = links.some_of(
        st.multiselect, "Vowels", names, "vowel", placeholder=f"The {_COMMONEST} commonest"
    )
    points = points[points["vowel"].isin(chosen or names[:_COMMONEST])]
    if clicked := page.pick(
        vowel_space(points, label_colours(run.classes)), "vowels", points.drop(columns="number")
    ):
        links.go("transcripts", sample=clicked[0])
    totals = run.unmeasured.drop(columns="sample_id").sum()
    lacking = totals.drop("vowels")[lambda counts: counts > 0]
    with st.expander(f"What could not be measured, in {totals['vowels']:,} vowels"):
        titles = run.definitions.set_index("name")["title"]
        page.table(lacking.rename(titles).to_frame("Vowels without it"), "unmeasured")
