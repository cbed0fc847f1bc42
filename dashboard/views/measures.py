"""Which measures a model leans on, and how each is spread over the groups."""

import pandas as pd
import streamlit as st

from speechlens.dashboard import links, measure_charts, page
from speechlens.dashboard.visit import Visit
from speechlens.pipeline.reports.palette import group_colours, label_colours
from speechlens.pipeline.results import Run

_STRONGEST = 20
_VIEWS = [f"The {_STRONGEST} strongest", "All measures", "Whole groups"]
_MEANING = {
    "participants": "A filled point is a finding at a false-discovery rate of 5%. Intervals "
    "resample participants, and F1 counts each by their probability.",
    "shuffles": "A filled point is significant by the paper's rule, which resamples shuffles and "
    "not participants, and so also flags many measures that are pure noise.",
}


def show(visit: Visit) -> None:
    run = visit.run
    page.begin(
        run,
        "Measures",
        "Familiar measures of each sample. Groups differ on a measure where their boxes lie apart.",
    )
    definitions = run.definitions
    if run.has("importance"):
        _show_importance(run, definitions)
    page.section(
        "A measure by label",
        "Click a point to open its transcript."
        if run.has("measures")
        else "Each group's mean and SD.",
    )
    titles = dict(
        zip(definitions["name"], definitions["title"] + " · " + definitions["group"], strict=True)
    )
    name = links.one_of(st.selectbox, "Measure", list(titles), "measure", format_func=titles.get)
    measure = definitions.set_index("name").loc[name]
    page.text(measure["definition"], "sl-key")
    if not run.has("measures"):
        page.table(page.where(run.norms, name=name).drop(columns="name"), "norms", index=False)
        return
    samples = run.samples.reset_index(names="number")[["number", "sample_id", "label"]]
    points = samples.merge(run.measures[["sample_id", name]]).rename(columns={name: "value"})
    figure = measure_charts.distribution(points, measure["title"], label_colours(run.classes))
    if clicked := page.pick(figure, "distribution", points.drop(columns="number")):
        links.go("transcripts", sample=clicked[0])
    if missing := points["value"].isna().sum():
        page.text(f"It is undefined for {missing} samples, which are not drawn.", "sl-key")


def _show_importance(run: Run, definitions: pd.DataFrame) -> None:
    page.section(
        "What the model leans on",
        "Each label's F1 when one measure is shuffled among participants; the line is its F1 with "
        "nothing shuffled. Measures that say the same thing cover for each other, so see whole "
        "groups too. Click a measure to see its values below.",
    )
    model = page.choose_model(run, run.importance["model"].unique().tolist())
    view = links.one_of(st.segmented_control, "Show", _VIEWS, "show", required=True)
    rows = page.where(run.importance, model=model, kind="group" if view == _VIEWS[2] else "measure")
    colours = group_colours(rows["group"])
    if view == _VIEWS[0]:
        rows = rows.set_index("name").loc[
            rows.groupby("name")["drop"].max().nlargest(_STRONGEST).index
        ]
        rows = rows.reset_index()
    drawn = rows.merge(
        definitions.reset_index(names="number")[["name", "number", "definition"]], how="left"
    )
    drawn = drawn.fillna({"number": -1, "definition": "All of its measures, shuffled together."})
    drawn["tooltip"] = list(map(measure_charts.tooltip, drawn["title"], drawn["definition"]))
    figure = measure_charts.importance(drawn, run.classes, colours)
    figure.update_layout(showlegend=view != _VIEWS[2])
    clicked = page.pick(figure, "importance", rows)
    if clicked and clicked[0] >= 0:
        links.put("measure", clicked[0])
    page.text(_MEANING[run.settings.importance_interval], "sl-key")
