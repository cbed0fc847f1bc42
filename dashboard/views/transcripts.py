"""The cohort's transcripts with their explanations, the picks first."""

import streamlit as st

from speechlens.dashboard import page
from speechlens.dashboard.explanation import show_explanation
from speechlens.pipeline.results import Run


def show(run: Run) -> None:
    page.begin(
        run,
        "Transcripts",
        "Each sample, explained by the model that held it out. The picks come first: correctly "
        "labelled samples that together show the most of what the model uses.",
    )
    model = page.choose_model(run.explanations["model"])
    samples = (
        page.where(run.explanations, model=model)
        .merge(run.picks[["model", "sample_id", "rank"]], how="left")
        .sort_values(["rank", "label", "sample_id"])
        .set_index("sample_id")
    )
    titles = {
        row.Index: f"{f'Pick {row.rank:.0f}: ' if row.rank > 0 else ''}{row.Index} ({row.label}"
        f"{')' if row.predicted == row.label else f', mistaken for {row.predicted})'}"
        for row in samples.itertuples()
    }
    left, right = st.columns([2, 1], gap="large")
    sample_id = left.selectbox("Sample", list(titles), format_func=titles.__getitem__)
    sample = samples.loc[sample_id]
    toward = right.selectbox("Weights toward", run.classes, run.classes.index(sample["predicted"]))
    answers = run.predictions.set_index(["model", "repeat", "sample_id"])
    answer = answers.loc[(model, sample["repeat"], sample_id)]
    page.text(
        f"True label: {sample['label']}. Predicted: {sample['predicted']}, with probability "
        f"{answer['p_' + sample['predicted']]:.2f}."
    )
    show_explanation(
        run.samples.set_index("sample_id").loc[sample_id, "text"],
        page.where(run.words, sample_id=sample_id)["pos"].tolist(),
        page.where(run.weights, model=model, sample_id=sample_id, toward=toward),
        toward=toward,
        classes=run.classes,
        baseline=sample[f"baseline_{toward}"],
        scale=sample["scale"],
        fidelity=sample,
    )
