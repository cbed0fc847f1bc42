"""Plotly figures of a run's tables."""

from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from speechlens.pipeline.reports.palette import ACCENT, NEUTRAL, weight_colours
from speechlens.words import term_name


def plain(text: str) -> str:
    """Plotly reads tags and entities in every string it draws."""
    return escape(text, quote=False)


def finish(figure: go.Figure, height: int, legend: bool = False) -> go.Figure:
    return figure.update_layout(
        height=height,
        margin={"l": 10, "r": 10, "t": 36, "b": 10},
        showlegend=legend,
        legend={"orientation": "h", "y": 1.02, "yanchor": "bottom", "itemsizing": "constant"},
    )


def error_bars(rows: pd.DataFrame, centre: str) -> dict[str, object]:
    return {
        "array": rows["high"] - rows[centre],
        "arrayminus": rows[centre] - rows["low"],
        "width": 0,
    }


def intervals(rows: pd.DataFrame, models: list[str], chance: float) -> go.Figure:
    figure = go.Figure()
    for is_model, group in rows.groupby(rows["model"].isin(models), sort=False):
        figure.add_scatter(
            x=group["value"],
            y=group["title"].map(plain),
            mode="markers",
            marker={"size": 12, "color": ACCENT if is_model else NEUTRAL},
            error_x=error_bars(group, "value"),
            hovertemplate="%{y}: %{x:.2f}<extra></extra>",
        )
    figure.add_vline(
        chance,
        line={"dash": "dot", "color": NEUTRAL},
        annotation_text="chance",
        annotation_position="top",
    )
    figure.update_xaxes(range=[0, 1.02], title="Balanced accuracy, with its 95% interval")
    figure.update_yaxes(type="category", categoryarray=rows["title"].map(plain)[::-1])
    return finish(figure, 110 + 36 * len(rows))


def confusion(counts: pd.DataFrame, classes: list[str]) -> go.Figure:
    matrix = counts.pivot(index="label", columns="predicted", values="participants")
    names = list(map(plain, classes))
    heatmap = go.Heatmap(
        z=matrix.loc[classes, classes],
        x=names,
        y=names,
        zmin=0,
        colorscale=[[0, "rgba(43,138,148,0.07)"], [1, "rgba(43,138,148,0.6)"]],
        showscale=False,
        xgap=3,
        ygap=3,
        hoverinfo="skip",
    )
    # A heatmap's cells cannot be selected, so an unseen marker lies on each.
    cells = go.Scatter(
        x=names * len(names),
        y=[name for name in names for _ in names],
        text=matrix.loc[classes, classes].to_numpy().ravel().astype(str),
        customdata=[[cell] for cell in range(len(names) ** 2)],
        mode="markers+text",
        textfont={"size": 18},
        marker={"size": 150 / len(names), "symbol": "square", "opacity": 0},
        hovertemplate="%{text} with label %{y}, predicted %{x}<extra></extra>",
    )
    figure = go.Figure([heatmap, cells]).update_xaxes(
        title="Predicted", type="category", range=[-0.5, len(names) - 0.5]
    )
    return finish(
        figure.update_yaxes(
            title="True label", type="category", range=[len(names) - 0.5, -0.5], showgrid=False
        ),
        330,
    )


def reliability(rows: pd.DataFrame, colours: dict[str, str]) -> go.Figure:
    figure = go.Figure()
    figure.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line={"dash": "dot", "color": NEUTRAL})
    for label, group in rows.groupby("label", sort=False):
        figure.add_scatter(
            x=group["predicted"],
            y=group["observed"],
            name=plain(label),
            mode="lines+markers",
            marker={"size": 9, "color": colours[label]},
            error_y=error_bars(group, "observed") | {"thickness": 1},
            customdata=group["participants"],
            hovertemplate="%{customdata:.0f} scored about %{x:.0%}; %{y:.0%} had it<extra></extra>",
        )
    axis = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    figure.update_xaxes(title="Probability given", **axis)
    return finish(figure.update_yaxes(title="Share who had the label", **axis), 330, legend=True)


def tag_ranking(rows: pd.DataFrame, column: str, colours: dict[str, str]) -> go.Figure:
    """The amyloid paper's figure 1: a panel for each label, on one scale."""
    titles = list(map(plain, colours))
    figure = make_subplots(
        cols=len(colours), subplot_titles=titles, horizontal_spacing=0.04, shared_yaxes=True
    )
    for panel, (label, colour) in enumerate(colours.items(), start=1):
        own = rows[rows["label"] == label].sort_values(column)
        figure.add_bar(
            x=own[column],
            y=own["pos"],
            orientation="h",
            marker_color=colour,
            customdata=own[["number", "n"]].to_numpy().tolist(),
            hovertemplate="%{y}: %{x:.3g}, from %{customdata[1]} weights<extra></extra>",
            row=1,
            col=panel,
        )
    figure.update_xaxes(matches="x")
    order = rows.groupby("pos")[column].sum().sort_values().index
    figure.update_yaxes(dtick=1, categoryorder="array", categoryarray=order)
    return finish(figure, 110 + 24 * rows["pos"].nunique())


def scree(rows: pd.DataFrame) -> go.Figure:
    figure = go.Figure(go.Bar(x=rows["component"], y=rows["variance_share"], marker_color=ACCENT))
    figure.update_xaxes(title="Component").update_yaxes(title="Share of variance", tickformat=".0%")
    return finish(figure, 260)


def probabilities(shares: dict[str, float], colours: dict[str, str]) -> go.Figure:
    bars = go.Bar(
        x=list(shares.values()),
        y=list(map(plain, shares)),
        orientation="h",
        marker_color=[colours[label] for label in shares],
        texttemplate="%{x:.0%}",
        hoverinfo="skip",
    )
    figure = go.Figure(bars).update_xaxes(range=[0, 1], visible=False)
    finish(figure.update_yaxes(type="category"), 40 + 36 * len(shares))
    return figure.update_layout(margin_t=18)


def strongest_terms(weights: pd.DataFrame, toward: str, colours: tuple[str, str]) -> go.Figure:
    """`colours` are for weights toward the label, and against it."""
    top = weights.sort_values("weight", key=abs).tail(12).sort_values("weight")
    bars = go.Bar(
        x=top["weight"],
        y=list(map(plain, map(term_name, top["word"], top["pos"]))),
        orientation="h",
        marker_color=weight_colours(top, colours),
        error_x={"array": 1.96 * top["stderr"], "width": 0, "color": NEUTRAL},
        hovertemplate="%{y}: %{x:+.2f}<extra></extra>",
    )
    figure = go.Figure(bars).update_xaxes(title=f"Weight toward {plain(toward)}")
    return finish(figure.update_yaxes(type="category"), 120 + 24 * len(top))
