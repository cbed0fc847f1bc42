"""How well the models tell the groups apart, beside the baselines."""

import pandas as pd
import streamlit as st

from speechlens.dashboard import charts, page
from speechlens.dashboard.palette import label_colours
from speechlens.pipeline import summary
from speechlens.pipeline.results import Run


def show(run: Run) -> None:
    page.begin(
        run,
        "Results",
        "How well each model labels participants it was not trained on. A model has found "
        "something in the speech only as far as it beats the baselines.",
    )
    page.text(summary.design_sentence(run.manifest, run.samples))
    if run.manifest.warnings:
        with st.expander(f"Warnings about this cohort ({len(run.manifest.warnings)})"):
            for warning in run.manifest.warnings:
                page.note(warning, "caution")
    metrics = summary.with_titles(run.metrics)
    balanced = metrics[metrics["metric"] == "balanced_accuracy"]
    title = "Balanced accuracy, with its 95% interval"
    page.chart(
        charts.intervals(balanced, run.settings.models, title, 1 / len(run.classes)),
        "scores",
        run.metrics,
    )
    page.table(summary.headline_table(run.metrics))
    page.text(
        "Higher is better, except for the Brier score: the error of the probabilities.", "sl-key"
    )

    model = page.choose_model(pd.Series(run.settings.models))
    _show_errors(run, model)
    if model in run.settings.lime_models:
        page.section(
            "How faithful the explanations are",
            "Each explanation is a simple stand-in for the model, tested on masked texts that it "
            "was not fitted to. It should beat a constant guess.",
        )
        page.table(summary.fidelity_table(run.fidelity, model))
    if "unlabelled" in run.manifest.tables:
        page.section("Samples without a label", "Predicted by the model fitted on everyone else.")
        page.table(run.unlabelled, index=False)


def _show_errors(run: Run, model: str) -> None:
    repeat = run.manifest.explained_repeats[model]
    left, right = st.columns(2, gap="large")
    with left:
        page.section("Who is mistaken for whom", f"Participants in repeat {repeat}.")
        counts = page.where(run.confusion, model=model, repeat=repeat)
        page.chart(charts.confusion(counts, run.classes), "confusion", counts)
    with right:
        page.section("What a probability is worth", "Honest probabilities lie on the dotted line.")
        # With two labels, one curve is the other mirrored.
        labels = run.classes[1:] if len(run.classes) == 2 else run.classes
        rows = page.where(run.reliability[run.reliability["label"].isin(labels)], model=model)
        page.chart(charts.reliability(rows, label_colours(run.classes)), "reliability", rows)
    page.text(summary.chance_sentence(run.chance, model, repeat))
    page.table(summary.class_table(run.metrics, model))
    if run.settings.positive and len(run.classes) == 2:
        negative, positive = run.classes
        page.text(f"Sensitivity is the recall of {positive}; specificity, of {negative}.", "sl-key")
