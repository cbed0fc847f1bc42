"""An explained transcript, as both the cohort's samples and a pasted one are shown."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from speechlens.dashboard import charts, page
from speechlens.dashboard.highlight import highlighted
from speechlens.dashboard.palette import direction_colours


def show_explanation(
    text: str,
    tags: Sequence[str],
    weights: pd.DataFrame,
    *,
    toward: str,
    classes: list[str],
    baseline: float,
    scale: str,
    fidelity: Mapping[str, float],
) -> None:
    words, bars = st.columns([2, 1], gap="large")
    with words:
        st.html(highlighted(text, tags, weights, toward, classes))
    with bars:
        figure = charts.strongest_terms(weights, toward, direction_colours(toward, classes))
        page.chart(figure, "weights", weights)
    page.text(
        f"Weights are in {scale} and add to a baseline of {baseline:+.2f}. On masked versions that "
        f"it had not seen, this explanation missed the model by a KL divergence of "
        f"{fidelity['kl']:.3f}; a constant guess missed by {fidelity['constant_kl']:.3f}.",
        "sl-key",
    )
