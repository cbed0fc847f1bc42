"""The run's models side by side: the pathology paper's table 2 and figure 5."""

import streamlit as st

from speechlens.dashboard import charts, page
from speechlens.pipeline import summary
from speechlens.pipeline.results import Run


def show(run: Run) -> None:
    page.begin(
        run,
        "Compare models",
        "Every model was scored on the same participants in the same folds. Two models differ "
        "only if their McNemar test says so: overlapping intervals settle nothing.",
    )
    models = run.settings.models
    for column, model in zip(st.columns(len(models), gap="large"), models, strict=True):
        with column:
            repeat = run.manifest.explained_repeats[model]
            title = summary.model_title(model, model in run.manifest.optimistic_models)
            page.section(title, f"Participants in repeat {repeat}.")
            counts = page.where(run.confusion, model=model, repeat=repeat)
            page.chart(charts.confusion(counts, run.classes), f"confusion-{model}", counts)
    page.section(
        "F1 for each label",
        "With 95% intervals, and Fisher's exact test of that label against the rest in repeat 1.",
    )
    page.table(summary.f1_table(run.metrics, run.fisher))
    page.section(
        "Does one beat another?",
        "Exact McNemar tests in repeat 1. Only participants on whom two models disagree count.",
    )
    page.table(summary.comparison_table(run.mcnemar), index=False)
