"""What really differs between the groups, beside what the model leans on."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from speechlens.dashboard import links, page
from speechlens.dashboard.charts import finish, plain
from speechlens.dashboard.map_chart import has_room
from speechlens.dashboard.visit import Visit
from speechlens.pipeline.markers import HABIT, LEANS
from speechlens.pipeline.reports.palette import NEUTRAL, direction_colours
from speechlens.pipeline.summary import marker_title, markers_grid
from speechlens.words import split_words

_ROWS, _POINTS = 40, 400
_SHOWN = {"All": None, "Differs": None, "Used only": LEANS, "Habits": HABIT}
_KINDS = {"Both": ("term", "tag"), "Terms": ("term",), "Tags": ("tag",)}


def show(visit: Visit) -> None:
    run = visit.run
    page.begin(
        run,
        "Markers",
        "Left and right is how much the groups differ on a word or tag; up and down is how the "
        "model uses it. Only a coloured point is a finding about the speech.",
    )
    explained = run.settings.lime_models
    rows = page.where(run.markers, model=page.choose_model(run, explained) if explained else "")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        label = links.one_of(
            st.selectbox, "For the label", run.classes, "for", len(run.classes) - 1, width=200
        )
        shown = links.one_of(st.segmented_control, "Show", list(_SHOWN), "show", required=True)
        kind = links.one_of(st.segmented_control, "Kind", list(_KINDS), "kind", required=True)
        searched = st.text_input("Search for a word", width=200)
    rows = page.where(rows, label=label)
    tested, found = rows["q"].notna().sum(), rows["differs"].sum()
    page.text(
        f"{found or 'No'} finding{'s' * int(found != 1)} among {tested:,} markers, "
        "at a false-discovery rate of 5%.",
        "sl-summary",
    )
    rows = rows[rows["kind"].isin(_KINDS[kind])]
    if shown != "All":
        rows = rows[rows["differs"] if shown == "Differs" else rows["verdict"] == _SHOWN[shown]]
    if searched:
        rows = rows[rows["word"].isin(split_words(searched))]
    if rows.empty:
        page.note("No marker matches.")
        return
    rows = rows.assign(size=rows["weight"].abs()).sort_values(
        ["q", "p", "size"], ascending=[True, True, False]
    )
    drawn, clicked = rows.dropna(subset="effect").nlargest(_POINTS, "participants"), []
    drawn = rows[rows["differs"] | rows.index.isin(drawn.index)].dropna(subset="effect")
    if len(drawn):
        figure = _scatter(drawn, label, direction_colours(label, run.classes))
        clicked = page.pick(figure, "markers", drawn.drop(columns="size"))
    page.section(
        "The evidence",
        f"The first {min(_ROWS, len(rows))} of {len(rows):,}, surest difference first. "
        "Rates are per 100 words. The weight is the mean out-of-fold push toward the label, with "
        "its 95% interval.",
    )
    top = rows.head(_ROWS)
    picks = top["marker"].tolist() if run.has("words") else []
    grid = markers_grid(top, run.classes).drop(columns="For")
    if (
        row := page.table(
            grid, "marker-table", rows.head(2000).drop(columns="size"), index=False, picks=picks
        )
    ) is not None:
        clicked = [row]
    if clicked and run.has("words"):
        links.go("context", marker=clicked)


def _spread(weights: pd.Series) -> pd.Series:
    """A root scale, or a few large weights would flatten all the rest."""
    return np.sign(weights) * np.sqrt(weights.abs())


def _scatter(rows: pd.DataFrame, label: str, colours: tuple[str, str]) -> go.Figure:
    has_weights = rows["weight"].notna().any()
    names = [word or tag for word, tag in zip(rows["word"], rows["pos"], strict=True)]
    points = rows.assign(
        y=_spread(rows["weight"]) if has_weights else -np.log10(rows["p"]), word=names, size=13
    )
    points = points.assign(title=list(map(marker_title, rows["word"], rows["pos"]))).dropna(
        subset="y"
    )
    is_named = points["differs"] | (np.arange(len(points)) < 10)
    is_named |= points["y"].abs().rank(ascending=False) <= 12
    is_named[is_named] = has_room(points[is_named], "effect", "y", 850, 380)
    figure = go.Figure()
    figure.add_scatter(
        x=points["effect"],
        y=points["y"],
        mode="markers+text",
        text=points["word"].map(plain).where(is_named, ""),
        textposition="top center",
        cliponaxis=False,
        marker={
            "size": 6 + 8 * np.sqrt(points["participants"] / points["participants"].max()),
            "color": np.where(points["differs"], np.where(points["effect"] > 0, *colours), NEUTRAL),
            "opacity": np.where(points["differs"], 0.95, 0.4),
            "symbol": np.where(points["kind"] == "tag", "square", "circle"),
        },
        customdata=list(
            zip(
                points["marker"],
                points["title"].map(plain),
                points["participants"],
                points["q"],
                strict=True,
            )
        ),
        hovertemplate="%{customdata[1]}: %{customdata[2]} speakers, "
        "q = %{customdata[3]:.3f}<extra></extra>",
    )
    figure.update_xaxes(
        title=f"\u2190 rarer in {plain(label)}   ·   effect size (g)   ·   commoner \u2192",
        zeroline=True,
    )
    title = (
        f"Weight toward {plain(label)}, on a root scale"
        if has_weights
        else "Evidence of a difference, -log10 p"
    )
    if has_weights:
        ticks = pd.Series([-9, -4, -1, -0.2, 0, 0.2, 1, 4, 9])
        figure.update_yaxes(tickvals=_spread(ticks), ticktext=ticks.map("{:g}".format))
    return finish(figure.update_yaxes(title=title), 480)
