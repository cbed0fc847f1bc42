"""Figures of measures: their importance, their spread, and the tree behind them."""

import textwrap

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from speechlens.dashboard.charts import error_bars, finish, plain
from speechlens.pipeline.reports.palette import ACCENT, NEUTRAL, weight_colours


def tooltip(title: str, definition: str) -> str:
    return f"<b>{plain(title)}</b><br>" + "<br>".join(map(plain, textwrap.wrap(definition, 55)))


def importance(rows: pd.DataFrame, classes: list[str], colours: dict[str, str]) -> go.Figure:
    """The pathology paper's figure 6. `rows` are in order, each with a `number` and `tooltip`."""
    rows = rows.assign(
        value=rows["f1"] - rows["drop"],
        low=rows["f1"] - rows["high"],
        high=rows["f1"] - rows["low"],
    )
    titles = list(map(plain, rows["title"].unique()))
    figure = go.Figure()
    for panel, label in enumerate(classes):
        axis = f"x{panel + 1 if panel else ''}"
        own = rows[rows["class"] == label]
        figure.add_shape(
            type="line", xref=axis, yref="paper", x0=own["f1"].iloc[0], x1=own["f1"].iloc[0],
            y0=0, y1=1, line={"color": NEUTRAL, "width": 1.5},
        )  # fmt: skip
        for group, members in own.groupby("group", sort=False):
            symbols = np.where(members["significant"], "circle", "circle-open").tolist()
            figure.add_scatter(
                x=members["value"],
                y=members["title"].map(plain),
                xaxis=axis,
                mode="markers",
                name=plain(group),
                legendgroup=group,
                showlegend=not panel,
                marker={"size": 10, "color": colours[group], "symbol": symbols},
                error_x=error_bars(members, "value") | {"thickness": 1.5},
                customdata=members[["number", "tooltip"]].to_numpy().tolist(),
                hovertemplate="%{customdata[1]}<br>F1 when shuffled: %{x:.3f}<extra></extra>",
            )
        figure.layout[f"xaxis{panel + 1}"] = {
            "domain": [panel / len(classes) + 0.015, (panel + 1) / len(classes) - 0.015],
            "title": f"F1 for {plain(label)}",
            "nticks": 5,
        }
    figure.update_yaxes(categoryarray=titles[::-1], type="category", dtick=1, showgrid=True)
    return finish(figure, 190 + 23 * len(titles), legend=True)


def distribution(points: pd.DataFrame, title: str, colours: dict[str, str]) -> go.Figure:
    """`points` have a `label`, a `value`, a `sample_id` and its `number`."""
    figure, rng = go.Figure(), np.random.default_rng(0)
    for row, (label, colour) in enumerate(colours.items()):
        own = points[points["label"] == label].dropna(subset="value")
        figure.add_box(
            x=own["value"], y0=row, width=0.6, boxpoints=False, hoverinfo="skip",
            line={"color": colour, "width": 1}, fillcolor="rgba(0,0,0,0)",
        )  # fmt: skip
        figure.add_scatter(
            x=own["value"],
            y=row + rng.uniform(-0.22, 0.22, len(own)),
            mode="markers",
            marker={"size": 9, "color": colour, "opacity": 0.7},
            customdata=list(zip(own["number"], own["sample_id"].map(plain), strict=True)),
            hovertemplate="%{customdata[1]}: %{x:.3g}<extra></extra>",
        )
    figure.update_yaxes(
        tickvals=list(range(len(colours))), ticktext=list(map(plain, colours)),
        autorange="reversed", showgrid=False, zeroline=False,
    )  # fmt: skip
    return finish(figure.update_xaxes(title=plain(title)), 110 + 80 * len(colours))


def contributions(rows: pd.DataFrame, toward: str, colours: tuple[str, str]) -> go.Figure:
    """`rows` are strongest first. A weight within its error is grey."""
    top = rows.head(12)[::-1]
    bars = go.Bar(
        x=top["weight"],
        y=top["title"].map(plain),
        orientation="h",
        marker_color=weight_colours(top, colours),
        error_x={"array": 1.96 * top["stderr"], "width": 0, "color": NEUTRAL},
        hovertext=[
            f"{tooltip(row.title, row.definition)}<br>"
            f"This sample: {row.value:.3g}; the cohort's median: {row.typical:.3g}"
            for row in top.itertuples()
        ],
        hoverinfo="text",
    )
    figure = go.Figure(bars).update_yaxes(type="category")
    figure.update_xaxes(title=f"Change in the probability of {plain(toward)}", tickformat="+.0%")
    return finish(figure, 120 + 26 * len(top))


def dependency_tree(tokens: pd.DataFrame) -> go.Figure:
    """An arc from each head to its dependent, drawn above the arcs that it spans."""
    widths = np.maximum(tokens["token"].str.len().to_numpy(), 6) + 2
    places = widths.cumsum() - widths / 2
    arcs = [(row.position - 1, row.head - 1, row.relation) for row in tokens.itertuples()]
    heights, turn = np.zeros(len(tokens)), np.linspace(0, np.pi, 24)
    x, y, sizes, labels = [], [], [], []
    for own, head, relation in sorted(arcs, key=lambda arc: abs(arc[0] - arc[1])):
        if own != head:
            between = slice(min(own, head), max(own, head))
            heights[between] = top = heights[between].max() + 1
            x += [*np.interp(np.cos(turn), [-1, 1], [places[own], places[head]]), None]
            y += [*(top * np.abs(np.sin(turn)) ** 0.5), None]
            sizes += [0] * (len(turn) - 1) + [9, 0]
            labels.append(((places[own] + places[head]) / 2, top, relation))
    arrows = {"size": sizes, "symbol": "triangle-down", "opacity": 1, "line_width": 0}
    line = {"color": ACCENT, "width": 1.3}
    figure = go.Figure(go.Scatter(x=x, y=y, mode="lines+markers", line=line, marker=arrows))
    for across, up, relation in labels:
        figure.add_annotation(x=across, y=up, text=relation, showarrow=False, yshift=8)
    names = [f"<b>{plain(row.token)}</b><br>{row.pos}" for row in tokens.itertuples()]
    figure.update_xaxes(tickvals=places, ticktext=names, range=[0, widths.sum()], zeroline=False)
    figure.update_yaxes(visible=False, range=[-0.15, heights.max() + 0.6])
    return finish(figure.update_traces(hoverinfo="skip"), 130 + 34 * int(heights.max()))
