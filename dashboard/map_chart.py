"""The word map: the amyloid paper's figures 2 and 3."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from speechlens.dashboard.charts import finish, plain
from speechlens.pipeline.summary import tag_title

# About how large the plot is drawn, in pixels, for judging which labels would overlap.
_WIDTH, _HEIGHT, _PANEL_HEIGHT = 900, 600, 340
_MOST_LABELS = 250


def has_room(points: pd.DataFrame, x: str, y: str, width: float, height: float) -> Any:
    """Which of these points, heaviest first, can be written without covering another."""
    if points.empty:
        return []
    places = points[[x, y]].to_numpy()
    places = (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9) * (width, height)
    reaches = np.column_stack(
        [0.34 * points["size"] * points["word"].str.len(), 0.55 * points["size"]]
    )
    is_free, is_written = np.ones(len(points), dtype=bool), np.zeros(len(points), dtype=bool)
    while is_free.any() and is_written.sum() < _MOST_LABELS:
        index = is_free.argmax()
        is_written[index] = True
        is_free &= (np.abs(places - places[index]) >= reaches + reaches[index]).any(axis=1)
    return is_written


def _sized(points: pd.DataFrame) -> pd.DataFrame:
    points = points.sort_values("weight", ascending=False)
    names = points["word"] + "/" + points["pos"] + " in " + points["sample_id"]
    return points.assign(
        size=11 + 17 * np.sqrt(points["weight"] / points["weight"].max()),
        tooltip=names.map(plain) + points["weight"].map(": {:+.2f}".format),
    )


def word_space(points: pd.DataFrame, colours: dict[str, str]) -> go.Figure:
    """The first three components, with each of the heaviest words written once."""
    points, figure = _sized(points), go.Figure()
    is_written = points.index.isin(points.drop_duplicates("word").index[:40])
    points = points.assign(text=points["word"].map(plain).where(is_written, ""))
    for label, colour in colours.items():
        own = points[points["label"] == label]
        figure.add_scatter3d(
            x=own["svd1"], y=own["svd2"], z=own["svd3"], name=plain(label), mode="markers+text",
            text=own["text"], textfont={"color": colour},
            hovertext=own["tooltip"], hoverinfo="text",
            marker={"size": own["size"] / 3, "color": colour, "opacity": 0.6, "line_width": 0},
        )  # fmt: skip
    axes = {
        f"{axis}axis": {"title": f"Component {n}", "showticklabels": False}
        for n, axis in enumerate("xyz", 1)
    }
    return finish(figure.update_layout(scene=axes), _HEIGHT + 60, legend=True)


def word_map(
    points: pd.DataFrame, axes: dict[str, str], colours: dict[str, str], by_tag: bool
) -> go.Figure:
    """`axes` maps two columns to their titles. A word with no room to be written is a dot."""
    (x, x_title), (y, y_title) = axes.items()
    points = _sized(points)
    panels = dict(list(points.groupby("pos", sort=False))) if by_tag else {"": points}
    columns = min(2, len(panels))
    rows = -(-len(panels) // columns)
    height = _HEIGHT if rows == 1 else _PANEL_HEIGHT
    figure = make_subplots(
        rows,
        columns,
        subplot_titles=list(map(tag_title, panels)),
        vertical_spacing=0.2 / rows,
        x_title=x_title,
        y_title=y_title,
    )
    for number, panel in enumerate(panels.values()):
        panel = panel.assign(written=has_room(panel, x, y, 0.85 * _WIDTH / columns, 0.8 * height))
        for is_written in (False, True):
            for label, colour in colours.items():
                own = panel[(panel["label"] == label) & (panel["written"] == is_written)]
                figure.add_scatter(
                    x=own[x],
                    y=own[y],
                    mode="markers+text" if is_written else "markers",
                    text=own["word"].map(plain) if is_written else None,
                    textfont={"size": own["size"], "color": colour} if is_written else None,
                    marker={
                        "size": own["size"] if is_written else 5,
                        "color": colour,
                        "opacity": 0 if is_written else 0.25,
                    },
                    customdata=own[["marker"]].to_numpy().tolist(),
                    hovertext=own["tooltip"],
                    hoverinfo="text",
                    legendgroup=label,
                    showlegend=False,
                    row=number // columns + 1,
                    col=number % columns + 1,
                )
    for label, colour in colours.items():
        marker = {"color": colour}
        figure.add_scatter(
            x=[None], y=[None], mode="markers", marker=marker, name=plain(label), legendgroup=label
        )
    bare = {
        "showgrid": False,
        "zeroline": False,
        "showticklabels": False,
        "showline": True,
        "mirror": True,
    }
    finish(figure.update_xaxes(**bare).update_yaxes(**bare), height * rows + 60, legend=True)
    figure.update_annotations(selector=lambda note: note.text not in axes.values(), yshift=4)
    return figure.update_layout(margin={"l": 70, "b": 60})
