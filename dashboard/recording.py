"""A recording's waveform and pitch with its words and pauses, and the vowel space."""

from base64 import b64encode
from html import escape

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from speechlens.dashboard import links, page
from speechlens.dashboard.charts import finish, plain
from speechlens.pipeline.audio.timing import pauses
from speechlens.pipeline.reports.palette import ACCENT, NEUTRAL
from speechlens.records import WAVEFORM_STEP, Hearing, Span

_SECONDS_SHOWN = 15


def show_recording(hearing: Hearing, name: str = "recording") -> None:
    page.section(
        "The recording",
        "Grey is loudness, dots are pitch, and shading is a pause. Click a word to play from it.",
    )
    starts = range(0, int(hearing.duration) or 1, _SECONDS_SHOWN)
    start = 0
    if len(starts) > 1:
        start = links.one_of(
            st.select_slider,
            "From",
            starts,
            f"{name}-part",
            format_func=lambda at: f"{at // 60}:{at % 60:02}",
        )
    end = min(start + _SECONDS_SHOWN, hearing.duration)
    spans = sorted([*hearing.alignment.words, *pauses(hearing.alignment)])
    shown = [span for span in spans if span.end > start and span.start < end]
    numbers = pd.DataFrame(shown, columns=["start", "end", "word"])
    page.chart(_waveform(hearing, shown, start, end), name, numbers)
    words = " ".join(
        f'<span data-seek="{span.start}">{escape(span.label)}</span>'
        if span.label
        else f'<span class="sl-pause">({span.end - span.start:.1f} s)</span>'
        for span in shown
    )
    source = f"data:audio/mpeg;base64,{b64encode(hearing.playable).decode()}"
    audio = f'<audio controls src="{source}"></audio>'
    page.live(f'{audio}<p class="sl-transcript">{words}</p>', f"{name}-player")


def _waveform(hearing: Hearing, spans: list[Span], start: float, end: float) -> go.Figure:
    steps = np.arange(
        int(start / WAVEFORM_STEP), min(int(end / WAVEFORM_STEP), len(hearing.waveform))
    )
    times, peaks = steps * WAVEFORM_STEP, hearing.waveform[steps]
    figure = go.Figure()
    figure.add_scatter(
        x=np.concatenate([times, times[::-1]]), y=np.concatenate([peaks, -peaks[::-1]]), yaxis="y2",
        fill="toself", fillcolor="rgba(138,143,152,0.35)", mode="none", hoverinfo="skip",
    )  # fmt: skip
    pitch = hearing.pitch[(hearing.pitch[:, 0] >= start) & (hearing.pitch[:, 0] <= end)]
    figure.add_scatter(
        x=pitch[:, 0], y=pitch[:, 1], mode="markers", marker={"size": 4, "color": ACCENT},
        hovertemplate="%{x:.2f} s: %{y:.0f} Hz<extra></extra>",
    )  # fmt: skip
    words = [span for span in spans if span.label]
    figure.add_scatter(
        x=[(word.start + word.end) / 2 for word in words], yaxis="y2", mode="text",
        y=[-1.1 - 0.22 * (number % 3) for number in range(len(words))], hoverinfo="skip",
        text=[plain(word.label) for word in words],
    )  # fmt: skip
    shade = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "line_width": 0, "opacity": 0.12}
    figure.update_layout(
        shapes=[
            shade | {"x0": s.start, "x1": s.end, "fillcolor": NEUTRAL} for s in spans if not s.label
        ],
        xaxis={"title": "Seconds", "range": [start, end], "anchor": "y2"},
        yaxis={"title": "Pitch, Hz", "domain": [0.6, 1]},
        yaxis2={"visible": False, "domain": [0, 0.58], "range": [-1.7, 1]},
    )
    return finish(figure, 400)


def vowel_space(points: pd.DataFrame, colours: dict[str, str]) -> go.Figure:
    figure = go.Figure()
    for label, colour in colours.items():
        own = points[points["label"] == label]
        names = (own["vowel"] + " in " + own["sample_id"]).map(plain)
        figure.add_scatter(
            x=own["f2_50"], y=own["f1_50"], mode="markers", name=plain(label), legendgroup=label,
            marker={"size": 6, "color": colour, "opacity": 0.3},
            customdata=list(zip(own["number"], names, strict=True)),
            hovertemplate="%{customdata[1]}: F1 %{y:.0f}, F2 %{x:.0f}<extra></extra>",
        )  # fmt: skip
    for label, colour in colours.items():
        centres = points[points["label"] == label].groupby("vowel")[["f1_50", "f2_50"]].median()
        figure.add_scatter(
            x=centres["f2_50"], y=centres["f1_50"], text=centres.index.map(plain), mode="text",
            textfont={"size": 17, "color": colour, "weight": "bold"}, hoverinfo="skip",
            legendgroup=label, showlegend=False,
        )  # fmt: skip
    figure.update_xaxes(title="F2, Hz (front to back)", autorange="reversed")
    figure.update_yaxes(title="F1, Hz (close to open)", autorange="reversed")
    return finish(figure, 600, legend=True)
