"""One of the cohort's transcripts, with its explanation and its grammar."""

import pandas as pd
import streamlit as st

from speechlens.dashboard import links, measure_charts, page
from speechlens.dashboard.explanation import show_explanation
from speechlens.pipeline.results import Run


def show(run: Run) -> None:
    page.begin(run, "Transcripts", "Each sample, with the answer of the model that held it out.")
    model = page.choose_model(pd.Series(run.settings.models))
    samples = run.samples.set_index("sample_id")
    sample_id = links.one_of(st.selectbox, "Sample", samples.index, "sample")
    sample = samples.loc[sample_id]
    repeat = run.manifest.explained_repeats[model]
    answers = page.where(run.predictions, model=model, repeat=repeat, sample_id=sample_id)
    for answer in answers.to_dict("records"):
        page.text(
            f"True label: {answer['label']}. Predicted: {answer['predicted']}, with probability "
            f"{answer['p_' + answer['predicted']]:.2f}."
        )
    if len(answers) and model in run.settings.lime_models:
        _show_weights(run, model, sample_id, sample["text"])
    else:
        page.text(sample["text"], "sl-transcript")
    if "trees" in run.manifest.tables:
        _show_tree(page.where(run.trees, sample_id=sample_id))


def _show_weights(run: Run, model: str, sample_id: str, text: str) -> None:
    explanation = page.where(run.explanations, model=model, sample_id=sample_id).iloc[0]
    predicted = run.classes.index(explanation["predicted"])
    toward = links.one_of(st.selectbox, "Weights toward", run.classes, "toward", predicted)
    show_explanation(
        text,
        page.where(run.words, sample_id=sample_id)["pos"].tolist(),
        page.where(run.weights, model=model, sample_id=sample_id, toward=toward),
        toward=toward,
        classes=run.classes,
        baseline=explanation[f"baseline_{toward}"],
        scale=explanation["scale"],
        fidelity=explanation,
    )


def _show_tree(tokens: pd.DataFrame) -> None:
    if tokens.empty:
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
