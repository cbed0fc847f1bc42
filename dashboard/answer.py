"""A new sample's prediction, at once, and its explanation when that arrives."""

from contextlib import suppress
from html import escape
from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from speechlens.dashboard import charts, links, measure_charts, page, work
from speechlens.dashboard.explanation import show_explanation
from speechlens.dashboard.intake import listened, sample_key
from speechlens.dashboard.visit import Visit
from speechlens.errors import UserError
from speechlens.pipeline.notices import SYNTHETIC
from speechlens.pipeline.profile import profile
from speechlens.pipeline.reports.palette import direction_colours, label_colours
from speechlens.pipeline.reports.worth import baseline_sentence, worth
from speechlens.pipeline.results import Run
from speechlens.records import Transcript
from speechlens.settings import COMBINED, LISTENERS

if TYPE_CHECKING:
    from speechlens.pipeline.prediction import Prediction

_FIRST_FIT = "The first that can take the sample"


def choose_model(run: Run) -> str | None:
    if len(run.models) == 1:
        return None
    chosen = links.one_of(st.selectbox, "Model", [_FIRST_FIT, *run.models], "use", width=320)
    return None if chosen == _FIRST_FIT else chosen


def load_model(visit: Visit, model: str | None) -> None:
    """Loading starts while the user is still pasting."""
    run = visit.run
    with suppress(UserError):  # it is reported when there is something to predict
        work.result(
            visit,
            work.QUICK,
            "load",
            model,
            lambda: run.predictor(model).warm_up(),
            "Loading the model",
        )


def predicted(visit: Visit, model: str | None, transcript: Transcript, slot: str) -> "Prediction":
    run = visit.run
    name = model or run.model_for(transcript)
    if not LISTENERS.isdisjoint(run.models if name == COMBINED else [name]):
        transcript = listened(visit, transcript, f"{slot}-heard")

    def admit() -> None:
        work.spend(visit, transcript)
        visit.audit("predict", model=name, words=len(transcript.words))

    inputs = name, sample_key(transcript), transcript.machine_made
    return work.result(
        visit,
        work.QUICK,
        slot,
        inputs,
        lambda: run.predictor(name).predict(transcript),
        "Predicting",
        admit,
    )


def profiled(visit: Visit, prediction: "Prediction", slot: str) -> pd.DataFrame:
    assert prediction.transcript
    inputs = sample_key(prediction.transcript), prediction.transcript.machine_made
    return work.result(
        visit,
        work.QUICK,
        f"{slot}-profile",
        inputs,
        lambda: profile(visit.run, prediction),
        "Measuring",
    )


def show_verdict(run: Run, prediction: "Prediction", slot: str) -> None:
    for warning in prediction.warnings:
        if warning != SYNTHETIC:  # already at the top of the page
            page.note(warning, "problem" if prediction.status == "refused" else "caution")
    if prediction.predicted is not None:
        page.text(prediction.verdict, "sl-verdict")
        page.text(f"By the {prediction.model} model.", "sl-key")
        figure = charts.probabilities(prediction.probabilities, label_colours(run.classes))
        page.chart(figure, f"{slot}-probabilities", pd.DataFrame([prediction.probabilities]))


def show_worth(run: Run, prediction: "Prediction") -> None:
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in worth(run, prediction))
    st.html(f'<h3 class="sl-section">What this score is worth</h3><ul class="sl-list">{items}</ul>')


def explained(visit: Visit, prediction: "Prediction", slot: str) -> "Prediction":
    """The plain words stand in until their weights arrive."""
    transcript, predictor = prediction.transcript, visit.run.predictor(prediction.model)
    assert transcript
    inputs, waiting = (
        (prediction.model, sample_key(transcript), transcript.machine_made),
        st.empty(),
    )
    with waiting.container():
        status = st.container()
        page.text(transcript.text, "sl-transcript")
    with status:
        done = work.result(
            visit,
            work.SLOW,
            f"{slot}-explained",
            inputs,
            lambda: predictor.explained(prediction),
            "Finding what moved it",
        )
    waiting.empty()
    return done


def show_reasons(run: Run, prediction: "Prediction", slot: str, *, wide: bool) -> int | None:
    """Returns the position of a word that was clicked."""
    label, transcript, baseline = prediction.predicted, prediction.transcript, prediction.baseline
    if label is None or transcript is None or baseline is None:
        page.note(prediction.warnings[-1])
        return None
    if len(prediction.measures):
        rows = prediction.measures.merge(
            run.definitions[["name", "definition"]], left_on="measure", right_on="name"
        )
        figure = measure_charts.contributions(rows, label, direction_colours(label, run.classes))
        page.chart(figure, f"{slot}-measures", prediction.measures)
        page.text(
            baseline_sentence(baseline, "probability", label)
            + " That is the answer at the cohort's medians.",
            "sl-key",
        )
        return None
    return show_explanation(
        transcript.text,
        prediction.tags,
        prediction.weights,
        name=slot,
        toward=label,
        classes=run.classes,
        baseline=baseline,
        scale=str(prediction.scale),
        fidelity=prediction.fidelity,
        wide=wide,
    )
