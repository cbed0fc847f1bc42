"""Two runs side by side."""

import pandas as pd
import streamlit as st

from speechlens.dashboard import charts, links, page
from speechlens.dashboard.visit import Visit, granted_run
from speechlens.pipeline import summary
from speechlens.pipeline.results import Run

_MARKERS = 12


def show(visit: Visit) -> None:
    page.begin(
        visit.run,
        "Compare runs",
        "Two studies' scores and findings. A finding that recurs in another cohort is worth far "
        "more than one that does not.",
    )
    name = links.one_of(st.selectbox, "The other run", visit.other_runs, "other", width=320)
    visit.audit_change("compare", other=name)
    runs = {visit.name: visit.run, name: granted_run(visit.visitor.grants[name])}
    for number, (column, (title, run)) in enumerate(
        zip(st.columns(2, gap="large"), runs.items(), strict=True)
    ):
        with column:
            page.section(
                title, " ".join([summary.design_sentence(run), *summary.caveats(run.manifest)])
            )
            st.session_state["is-synthetic"] = run.manifest.synthetic
            _show_run(run, f"run-{number}")
    settings = pd.DataFrame({title: run.settings.model_dump() for title, run in runs.items()})
    settings = settings.map(
        lambda value: ", ".join(value) if isinstance(value, tuple) else str(value)
    )
    if len(different := settings[settings.nunique(axis=1) > 1]):
        page.section("Settings that differ", "All others are the same.")
        page.table(different, "settings")


def _show_run(run: Run, name: str) -> None:
    scores = summary.with_titles(page.where(run.metrics, metric="balanced_accuracy"))
    page.chart(charts.intervals(scores, run.models, 1 / len(run.classes)), name, scores)
    if run.has("markers"):
        found = (
            run.markers.query("differs and effect > 0")
            .sort_values(["q", "p"])
            .drop_duplicates("marker")
        )
        page.text(f"Markers that differ between the groups: {len(found)}.", "sl-key")
        if len(found):
            grid = summary.markers_grid(found.head(_MARKERS), run.classes)
            page.table(
                grid[["Marker", "For", "Effect (g)", "q"]], f"{name}-markers", found, index=False
            )
