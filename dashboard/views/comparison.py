"""The run's models side by side: the pathology paper's table 2 and figure 5."""

import streamlit as st

from speechlens.dashboard import page
from speechlens.dashboard.views.results import show_confusion
from speechlens.dashboard.visit import Visit
from speechlens.pipeline import summary


def show(visit: Visit) -> None:
    run = visit.run
    page.begin(
        run,
        "Compare models",
        "Every model was scored on the same participants in the same folds. Two models differ "
        "only if their McNemar test says so: overlapping intervals settle nothing.",
    )

    for first in range(0, len(run.models), 3):
        for column, model in zip(st.columns(3, gap="medium"), run.models[first:], strict=False):
            with column:
                title = summary.model_title(model, model in run.manifest.optimistic_models)
                show_confusion(run, model, title)
    page.section(
        "F1 for each label",
        "With 95% intervals, and Fisher's exact test of that label against the rest in repeat 1.",
    )
    page.table(summary.f1_table(run.metrics, run.fisher), "f1")
    page.section(
        "Does one beat another?",
        "Exact McNemar tests in repeat 1. Only participants on whom two models disagree count.",
    )
    page.table(summary.comparison_table(run.mcnemar), "mcnemar", run.mcnemar, index=False)
