"""One of the cohort's samples, with its explanation, recording and grammar."""

import pandas as pd
import streamlit as st

from speechlens.dashboard import filters, links, measure_charts, page
from speechlens.dashboard.explanation import show_explanation
from speechlens.dashboard.notes import show_notes
from speechlens.dashboard.recording import show_recording
from speechlens.dashboard.visit import Visit
from speechlens.pipeline.explain.picks import picks_table
from speechlens.pipeline.notices import MACHINE_MADE
from speechlens.pipeline.results import Run


def show(visit: Visit) -> None:
    run = visit.run
    page.begin(
        run,
        "Transcripts",
        "Each sample, with the answer of the model that held it out. Picks come first: samples "
        "that together show the most of what the model uses.",
    )
    model = page.choose_model(run)
    samples = filters.filtered_samples(run, model)
    if samples.empty:
        page.note("No sample matches these filters.")
        return
    sample = _choose_sample(run, model, samples)
    visit.audit_change("read", sample=sample["sample_id"])
    if pd.notna(predicted := sample["predicted"]):
        page.text(
            f"True label: {sample['label']}. Predicted: {predicted}, with probability "
            f"{sample['p_' + predicted]:.2f}.",
            "sl-summary",
        )
    if sample["machine_made"]:
        page.note(MACHINE_MADE, "caution")
    if pd.notna(predicted) and model in run.settings.lime_models:
        _show_weights(run, model, sample)
    else:
        page.text(sample["text"], "sl-transcript")
    if hearing := run.hearing(sample["sample_id"]):
        show_recording(hearing)
    if run.has("trees"):
        _show_tree(page.where(run.trees, sample_id=sample["sample_id"]))
    show_notes(visit, "sample", sample["sample_id"])


def _choose_sample(run: Run, model: str, samples: pd.DataFrame) -> pd.Series:
    row = st.container(horizontal=True, vertical_alignment="bottom")
    first = row.container(width=420)
    samples = samples.assign(rank=float("nan"))
    if model in run.settings.lime_models:
        budget = links.number(
            row.number_input,
            "Picks for each label",
            "picks",
            most=20,
            default=run.settings.picks,
            width=170,
        )
        errors = links.switch(row.toggle, "Pick among errors", "errors") or links.numbers(
            "outcome", 3
        ) == [2]
        explanations = page.where(run.explanations, model=model).merge(samples["sample_id"])
        picks = picks_table(run.word_map, explanations, budget, among_errors=errors)
        samples["rank"] = samples["sample_id"].map(
            picks.set_index("sample_id")["rank"].astype(float)
        )
    samples = samples.sort_values(["rank", "label", "sample_id"]).set_index("number")
    samples["label"], titles = samples["label"].fillna("no label"), {}
    for item in samples.itertuples():
        pick = f"Pick {item.rank:.0f}: " if item.rank > 0 else ""
        mistake = (
            f", mistaken for {item.called}"
            if pd.notna(item.called) and item.called != item.label
            else ""
        )
        titles[item.Index] = f"{pick}{item.sample_id} ({item.label}{mistake})"
    everyone = range(len(run.samples))
    return samples.loc[
        links.among(
            first.selectbox, "Sample", list(titles), everyone, "sample", format_func=titles.get
        )
    ]


def _show_weights(run: Run, model: str, sample: pd.Series) -> None:
    explanation = page.where(run.explanations, sample_id=sample["sample_id"], model=model).iloc[0]
    toward = explanation["predicted"]
    if len(run.classes) > 2:
        toward = links.one_of(
            st.selectbox,
            "Weights toward",
            run.classes,
            "toward",
            run.classes.index(toward),
            width=240,
        )
    words = page.where(run.words, sample_id=sample["sample_id"])
    clicked = show_explanation(
        sample["text"],
        words["pos"].tolist(),
        page.where(run.weights, sample_id=sample["sample_id"], model=model, toward=toward),
        name="sample",
        toward=toward,
        classes=run.classes,
        baseline=explanation[f"baseline_{toward}"],
        scale=explanation["scale"],
        fidelity=explanation,
    )
    if clicked is not None:
        term = page.where(run.markers, **words.iloc[clicked][["word", "pos"]])
        links.go("context", keep=["model"], marker=int(term["marker"].iloc[0]))


def _show_tree(tokens: pd.DataFrame) -> None:
    opened = links.switch(st.toggle, "Show a sentence's grammar", "grammar")
    if tokens.empty or not opened:
        return
    page.section("Grammar", "An arrow runs from each word to those that depend on it.")
    sentences = tokens.groupby("sentence")["token"].agg(" ".join)
    # The first sentence is often only "okay".
    longer = int((tokens.groupby("sentence").size() >= 5).argmax())
    number = links.one_of(
        st.selectbox,
        "Sentence",
        sentences.index,
        "sentence",
        longer,
        format_func=lambda number: f"{number}. {sentences[number]}",
    )
    own = page.where(tokens, sentence=number)
    page.chart(measure_charts.dependency_tree(own), "tree", own)
