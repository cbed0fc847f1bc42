"""How well the models tell the groups apart, beside the baselines."""

import streamlit as st

from speechlens.dashboard import charts, links, page
from speechlens.dashboard.visit import Visit
from speechlens.pipeline import summary
from speechlens.pipeline.reports.palette import label_colours
from speechlens.pipeline.results import Run


def show(visit: Visit) -> None:
    run = visit.run
    page.begin(
        run,
        "Results",
        "How well each model labels participants it was not trained on. A model has found "
        "something in the speech only as far as it beats the baselines.",
    )
    page.text(summary.design_sentence(run))
    if run.manifest.warnings:
        with st.expander(f"Warnings about this cohort ({len(run.manifest.warnings)})"):
            for warning in run.manifest.warnings:
                page.note(warning, "caution")
    metrics = summary.with_titles(run.metrics)
    balanced = metrics[metrics["metric"] == "balanced_accuracy"]
    page.chart(
        charts.intervals(balanced, run.models, 1 / len(run.classes)),
        "scores",
        balanced,
    )
    page.table(summary.headline_table(run.metrics), "metrics", run.metrics)
    page.text(
        "Higher is better, except for the Brier score: the error of the probabilities.", "sl-key"
    )

    model = page.choose_model(run)
    _show_errors(run, model)
    if model in run.settings.lime_models:
        page.section(
            "How faithful the explanations are",
            "Each explanation is a simple stand-in for the model, tested on masked texts that it "
            "was not fitted to. It should beat a constant guess.",
        )
        page.table(summary.fidelity_table(run.fidelity, model), "fidelity")
    if run.has("unlabelled"):
        page.section(
            "Samples without a label", "Predicted by the final model, fitted on all the rest."
        )
        page.table(run.unlabelled, "unlabelled", index=False)


def show_confusion(run: Run, model: str, title: str) -> None:
    repeat, can_open = (
        run.manifest.explained_repeats[model],
        run.has("words") and run.has("markers"),
    )
    page.section(
        title, f"Participants in repeat {repeat}." + " Click a cell for their words." * can_open
    )
    counts = page.where(run.confusion, model=model, repeat=repeat)
    if (
        clicked := page.pick(charts.confusion(counts, run.classes), f"confusion-{model}", counts)
    ) and can_open:
        label, called = divmod(clicked[0], len(run.classes))
        links.go("context", model=run.models.index(model), label=label, called=called)


def _show_errors(run: Run, model: str) -> None:
    repeat = run.manifest.explained_repeats[model]
    left, right = st.columns(2, gap="large")
    with left:
        show_confusion(run, model, "Who is mistaken for whom")
    with right:
        page.section("What a probability is worth", "Honest probabilities lie on the dotted line.")
        # With two labels, one curve is the other mirrored.
        labels = run.classes[1:] if len(run.classes) == 2 else run.classes
        rows = page.where(run.reliability[run.reliability["label"].isin(labels)], model=model)
        page.chart(charts.reliability(rows, label_colours(run.classes)), "reliability", rows)
    page.text(summary.chance_sentence(run.chance, model, repeat))
    page.table(summary.class_table(run.metrics, model), "by-label")
    page.text("A label's recall is the sensitivity for it.", "sl-key")
