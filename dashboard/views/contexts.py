"""Chosen words as they were said, a line each."""

import pandas as pd
import streamlit as st

from speechlens.dashboard import filters, links, page
from speechlens.dashboard.notes import show_notes
from speechlens.dashboard.visit import Visit
from speechlens.errors import listed
from speechlens.pipeline.browsing import in_context, leading_words, occurrences
from speechlens.pipeline.reports.palette import label_colours
from speechlens.pipeline.reports.tables import html_table
from speechlens.pipeline.summary import marker_title
from speechlens.words import split_words, term_name

_LINES = 15


def show(visit: Visit) -> None:
    run = visit.run
    page.begin(
        run,
        "Words in context",
        "Each line is one use of a word. Click a sample's name for its whole transcript.",
    )
    model = page.choose_model(run)
    samples = filters.filtered_samples(run, model)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        searched = st.text_input("Search for a word", width=320)
        number = links.number(st.number_input, "Page", "page", most=9999, default=1, width=130)
    everything = run.markers.drop_duplicates("marker")
    chosen = everything[everything["marker"].isin(links.numbers("marker", len(everything)))]
    if searched:
        chosen = everything[everything["word"].isin(split_words(searched))]
    if searched or len(chosen):
        hits = occurrences(run.words, chosen)
        title = listed(map(marker_title, chosen["word"], chosen["pos"])) or "Nobody said that"
    else:
        hits = leading_words(run, model)
        title = "Each sample's " + (
            "weightiest word" if model in run.settings.lime_models else "opening"
        )
    page.text(title, "sl-verdict")
    about = samples.set_index("sample_id")[["number", "label", "participant_id"]]
    hits = hits.join(about, on="sample_id", how="inner")
    # Every speaker's first use comes before anyone's second.
    hits = hits.assign(turn=hits.groupby("participant_id").cumcount()).sort_values(
        "turn", kind="stable"
    )
    for index, (label, colour) in enumerate(label_colours(run.classes).items()):
        if len(own := hits[hits["label"] == label]):
            page.section(
                label, f"{len(own):,} uses by {own['participant_id'].nunique()} participants."
            )
            _show_lines(in_context(run.words, own[(number - 1) * _LINES :][:_LINES]), colour, index)
    if len(chosen) == 1:
        word, tag = chosen.iloc[0][["word", "pos"]]
        show_notes(visit, "marker", term_name(word, tag) if word else tag)


def _show_lines(lines: pd.DataFrame, colour: str, index: int) -> None:
    columns = ["sample_id", "before", "word", "after"]
    table = html_table(lines[columns], index=False, picks=lines["number"].tolist())
    clicked = page.live(
        f'<div class="sl-context" style="--sl-label:{colour}30">{table}</div>', f"lines-{index}"
    )
    if clicked is not None:
        links.go("transcripts", keep=filters.NAMES, sample=clicked)
