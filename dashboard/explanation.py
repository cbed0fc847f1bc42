"""An explained transcript, as both the cohort's samples and a pasted one are shown."""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from speechlens.dashboard import charts, page
from speechlens.pipeline.reports.highlight import highlighted
from speechlens.pipeline.reports.palette import direction_colours
from speechlens.pipeline.reports.worth import baseline_sentence


def show_explanation(
    text: str,
    tags: Sequence[str],
    weights: pd.DataFrame,
    *,
    name: str,
    toward: str,
    classes: list[str],
    baseline: float,
    scale: str,
    fidelity: Mapping[str, float],
    wide: bool = True,
) -> int | None:
    """Returns the position of a word that was clicked."""
    words, bars = st.columns([3, 2], gap="large") if wide else (st.container(), st.container())
    with words:
        clicked = page.live(highlighted(text, tags, weights, toward, classes), f"{name}-words")
    with bars:
        figure = charts.strongest_terms(weights, toward, direction_colours(toward, classes))
        page.chart(figure, f"{name}-weights", weights)
    page.text(
        f"{baseline_sentence(baseline, scale, toward)} On masked versions that it had not seen, "
        f"this explanation missed the model by a KL divergence of {fidelity['kl']:.3f}; a constant "
        f"guess missed by {fidelity['constant_kl']:.3f}.",
        "sl-key",
    )
    return clicked if clicked is not None and 0 <= clicked < len(tags) else None
